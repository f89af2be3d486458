// How functors read and write numbers. The 16-bit floats are for storage: arithmetic happens in
// float.
#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include "core/tensor/dtype.h"
#include "core/tensor/half.h"
#include "kernels/common/device/portable.h"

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

// Calls body<float>(), body<Half>() or body<BFloat16>(). `type` must be one of the three.
template <typename Body>
void WithFloatType(DType type, const Body& body) {
  if (type == DType::kHalf) {
    body.template operator()<Half>();
  } else if (type == DType::kBFloat16) {
    body.template operator()<BFloat16>();
  } else {
    body.template operator()<float>();
  }
}

// Rows are read in packs of this many elements where their length and alignment allow.
inline constexpr int kWidePack = 4;

// Calls body<T, kWidth>() with T as WithFloatType gives it, and with the widest pack that suits
// rows of `length` elements in all of `arrays`. A null array suits any.
template <typename Body>
void WithFloatPacks(DType type, int64_t length, std::initializer_list<const void*> arrays,
                    const Body& body) {
  WithFloatType(type, [&]<typename T>() {
    uintptr_t bits = static_cast<uintptr_t>(length) * sizeof(T);
    for (const void* array : arrays) bits |= reinterpret_cast<uintptr_t>(array);
    if (bits % (kWidePack * sizeof(T)) == 0) {
      body.template operator()<T, kWidePack>();
    } else {
      body.template operator()<T, 1>();
    }
  });
}

// Pack number `index` of an array of T, as floats.
template <typename T, int kWidth>
RN_DEVICE Pack<float, kWidth> LoadFloats(const void* array, int64_t index) {
  const Pack<T, kWidth> stored = static_cast<const Pack<T, kWidth>*>(array)[index];
  Pack<float, kWidth> values;
  RN_UNROLL
  for (int i = 0; i < kWidth; ++i) values.lanes[i] = Convert<float>(stored.lanes[i]);
  return values;
}

// Sets pack number `index` of an array of T to value(lane) in each lane.
template <typename T, int kWidth, typename Function>
RN_DEVICE void StoreFloats(void* array, int64_t index, const Function& value) {
  Pack<T, kWidth> stored;
  RN_UNROLL
  for (int i = 0; i < kWidth; ++i) stored.lanes[i] = Convert<T>(value(i));
  StorePack(static_cast<Pack<T, kWidth>*>(array) + index, stored);
}

}  // namespace runnel::gpu
