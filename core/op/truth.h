// What If, While and ToBool take for true.
#pragma once

#include "core/tensor/tensor.h"

namespace runnel {

// A scalar is true unless it is zero or an empty string; any other tensor unless it is empty.
inline bool IsTrue(const Tensor& value) {
  if (!value.has_value()) return false;
  if (value.rank() != 0) return value.num_elements() > 0;
  if (value.dtype() == DType::kBool) [[likely]]
    return value.scalar<uint8_t>() != 0;
  if (value.dtype() == DType::kString) return !value.scalar<TString>().empty();
  return Converted(value, DType::kBool).scalar<bool>();
}

}  // namespace runnel
