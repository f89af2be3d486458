// The few types in which products and convolutions of all the others are computed.
#pragma once

#include <cstdint>

#include "core/tensor/dtype.h"
#include "core/tensor/tensor.h"

namespace runnel {

// Integers of every size wrap around just as the low bits of a uint64_t do.
constexpr DType WorkingType(DType type) {
  if (kHalfTypes.contains(type)) return DType::kFloat;
  return kIntegerTypes.contains(type) ? DType::kUInt64 : type;
}

inline constexpr DTypeSet kWorkingTypes =
    kFloatAndDouble | kComplexTypes | DTypeSet{DType::kUInt64};

// What Converted gives, by vector instructions between float and half or bfloat16.
Tensor ConvertedQuickly(const Tensor& tensor, DType type);

// Converts `count` elements of half or bfloat16, from the flat index `begin` on.
void WidenElements(const Tensor& narrow, int64_t begin, int64_t count, float* to);

}  // namespace runnel
