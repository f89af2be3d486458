// The few types in which windows of all real types are compared and added.
#pragma once

#include "core/tensor/tensor.h"

namespace runnel {

inline constexpr DTypeSet kWindowTypes = kFloatAndDouble | DTypeSet{DType::kInt64, DType::kUInt64};

// The one of kWindowTypes that holds all values of a real type.
constexpr DType WindowType(DType type) {
  if (kWindowTypes.contains(type)) return type;
  return kHalfTypes.contains(type) ? DType::kFloat : DType::kInt64;
}

inline Tensor Widened(const Tensor& tensor) {
  return Converted(tensor, WindowType(tensor.dtype()));
}

}  // namespace runnel
