// How functors read and write numbers. Half is for storage: arithmetic happens in float.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/tensor/dtype.h"
#include "core/tensor/half.h"
#include "kernels/gpu/portable.h"

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

namespace runnel::gpu {

// static_cast, by the GPU's own instructions where Half is involved.
template <typename To, typename From>
RN_DEVICE To Convert(From x) {
#ifdef __CUDACC__
  if constexpr (std::is_same_v<To, From>) {
    return x;
  } else if constexpr (std::is_same_v<From, Half>) {
    return static_cast<To>(__half2float(__ushort_as_half(x.bits)));
  } else if constexpr (std::is_same_v<To, Half>) {
    Half narrow;
    narrow.bits = __half_as_ushort(__float2half_rn(static_cast<float>(x)));
    return narrow;
  } else {
    return static_cast<To>(x);
  }
#else
  return static_cast<To>(x);
#endif
}

// Consecutive elements that move in one instruction. They must be aligned to their whole size.
template <typename T, int kCount>
struct alignas(kCount * sizeof(T)) Pack {
  T lanes[kCount];
};

// Calls body<float>() or body<Half>(). `type` must be one of the two.
template <typename Body>
void WithFloatType(DType type, const Body& body) {
  if (type == DType::kHalf) {
    body.template operator()<Half>();
  } else {
    body.template operator()<float>();
  }
}

}  // namespace runnel::gpu
