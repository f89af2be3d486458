// Adding one tensor to another in place.
#pragma once

#include "core/tensor/tensor.h"

namespace runnel {

// `total` must be writable, and have the number type and the size of `term`. Integers wrap around.
Status AddTo(Tensor& total, const Tensor& term);
Status SubtractFrom(Tensor& total, const Tensor& term);

}  // namespace runnel
