// Copies between two layouts of the same elements.
#pragma once

#include "core/tensor/tensor.h"

namespace runnel {

// Strides count elements, and may be zero in `from`. Both tensors have one plain type.
void CopyStrided(const Shape& shape, const Tensor& from, const Shape& from_strides, Tensor& to,
                 const Shape& to_strides);

}  // namespace runnel
