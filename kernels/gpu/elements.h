// How functors read and write numbers. Half is for storage: arithmetic happens in float.
#pragma once

#include <bit>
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

// *to = pack, in the device's main memory. nvcc splits a plain assignment up where a neighbouring
// branch stores the same elements one by one.
template <typename T, int kCount>
RN_DEVICE void StorePack(Pack<T, kCount>* to, const Pack<T, kCount>& pack) {
#ifdef __CUDACC__
  if constexpr (sizeof(pack) == sizeof(uint4)) {
    __stwb(reinterpret_cast<uint4*>(to), std::bit_cast<uint4>(pack));
  } else if constexpr (sizeof(pack) == sizeof(uint2)) {
    __stwb(reinterpret_cast<uint2*>(to), std::bit_cast<uint2>(pack));
  } else {
    *to = pack;
  }
#else
  *to = pack;
#endif
}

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
