// The few types in which products and convolutions of all the others are computed.
#pragma once

#include "core/tensor/dtype.h"

namespace runnel {

// Integers of every size wrap around just as the low bits of a uint64_t do.
constexpr DType WorkingType(DType type) {
  if (kHalfTypes.contains(type)) return DType::kFloat;
  return kIntegerTypes.contains(type) ? DType::kUInt64 : type;
}

inline constexpr DTypeSet kWorkingTypes =
    kFloatAndDouble | kComplexTypes | DTypeSet{DType::kUInt64};

}  // namespace runnel
