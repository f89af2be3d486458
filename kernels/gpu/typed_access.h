// For functors: elements and combiners that are chosen at run time. All threads choose alike, so
// the choice costs little, and one kernel serves in place of many.
#pragma once

#include "kernels/array/combiner.h"
#include "kernels/common/scalar/combiners.h"
#include "kernels/gpu/arrays.h"
#include "kernels/gpu/elements.h"

namespace runnel::gpu {

// The type in which functors compute with T: float or int64_t.
template <typename T>
using ValueOf = std::conditional_t<std::is_integral_v<T>, int64_t, float>;

// Element i of an array of float, half or bfloat16.
RN_DEVICE inline float LoadFloat(const void* data, DType type, int64_t i) {
  if (type == DType::kFloat) return static_cast<const float*>(data)[i];
  return type == DType::kHalf ? Convert<float>(static_cast<const Half*>(data)[i])
                              : Convert<float>(static_cast<const BFloat16*>(data)[i]);
}

// Sets element i of an array of float, half or bfloat16...
RN_DEVICE inline void Store(const Output& to, int64_t i, float value) {
  if (to.type == DType::kFloat) {
    static_cast<float*>(to.data)[i] = value;
  } else if (to.type == DType::kHalf) {
    static_cast<Half*>(to.data)[i] = Convert<Half>(value);
  } else {
    static_cast<BFloat16*>(to.data)[i] = Convert<BFloat16>(value);
  }
}

// ...or of int64, int32 or bool.
RN_DEVICE inline void Store(const Output& to, int64_t i, int64_t value) {
  if (to.type == DType::kInt64) {
    static_cast<int64_t*>(to.data)[i] = value;
  } else if (to.type == DType::kInt32) {
    static_cast<int32_t*>(to.data)[i] = static_cast<int32_t>(value);
  } else {
    static_cast<bool*>(to.data)[i] = value > 0;  // The maximum of nothing is negative, and false.
  }
}

// Calls body(function, identity) for kAdd, kMul, kMin or kMax.
template <typename Value, typename Body>
RN_DEVICE void WithAssociative(Combiner combiner, const Body& body) {
  if (combiner == Combiner::kAdd) {
    body(scalar::Plus(), Value{scalar::Plus::kIdentity<Value>});
  } else if (combiner == Combiner::kMul) {
    body(scalar::Times(), Value{scalar::Times::kIdentity<Value>});
  } else if (combiner == Combiner::kMin) {
    body(scalar::Smaller(), Value{scalar::Smaller::kIdentity<Value>});
  } else {
    body(scalar::Larger(), Value{scalar::Larger::kIdentity<Value>});
  }
}

// On the host, calls body<T>() for float, half, bfloat16 or int64.
template <typename Body>
void WithNumberType(DType type, const Body& body) {
  if (type == DType::kInt64) {
    body.template operator()<int64_t>();
  } else {
    WithFloatType(type, body);
  }
}

}  // namespace runnel::gpu
