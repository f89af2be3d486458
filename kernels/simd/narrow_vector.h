// Moves vectors between registers, where each lane has 32 bits, and arrays of narrower elements.
// Only for the sources of a simd_library.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/tensor/half.h"
#include "kernels/simd/vector.h"

namespace runnel::simd {

template <typename T, int64_t kCount = kLanes>
struct LanesOf {
  using Type [[gnu::vector_size(kCount * sizeof(T))]] = T;
};

// A vector of kCount integers.
template <typename T, int64_t kCount = kLanes>
using Lanes = LanesOf<T, kCount>::Type;

// Reads as much of a vector as there are `available` elements. The rest is zero.
template <typename Vector, typename T>
RUNNEL_INLINE Vector LoadElements(const T* from, int64_t available) {
  const auto bytes = static_cast<size_t>(available) * sizeof(T);
  Vector v = {};
  if (bytes >= sizeof(v)) {
    std::memcpy(&v, from, sizeof(v));
    return v;
  }
#ifdef __AVX512BW__
  const __m512i whole = _mm512_maskz_loadu_epi8((uint64_t{1} << bytes) - 1, from);
  std::memcpy(&v, &whole, sizeof(v));
#else
  Vector part = {};
  std::memcpy(&part, from, bytes);
  v = part;
#endif
  return v;
}

// Writes as much of a vector as there are `available` elements.
template <typename Vector, typename T>
RUNNEL_INLINE void StoreElements(T* to, Vector v, int64_t available) {
  const auto bytes = static_cast<size_t>(available) * sizeof(T);
  if (bytes >= sizeof(v)) {
    std::memcpy(static_cast<void*>(to), &v, sizeof(v));
    return;
  }
#ifdef __AVX512BW__
  __m512i whole = {};
  std::memcpy(&whole, &v, sizeof(v));
  _mm512_mask_storeu_epi8(to, (uint64_t{1} << bytes) - 1, whole);
#else
  const Vector part = v;
  std::memcpy(static_cast<void*>(to), &part, bytes);
#endif
}

// Extends each lane to 32 bits, with its sign if T has one.
template <typename T>
RUNNEL_INLINE IntVec Extended(Lanes<T> v) {
  // GCC splits the portable form into halves.
#if defined(__AVX512F__)
  if constexpr (std::is_same_v<T, uint16_t>) {
    return std::bit_cast<IntVec>(_mm512_cvtepu16_epi32(std::bit_cast<__m256i>(v)));
  } else if constexpr (std::is_same_v<T, int8_t>) {
    return std::bit_cast<IntVec>(_mm512_cvtepi8_epi32(std::bit_cast<__m128i>(v)));
  }
#elif defined(__AVX2__)
  if constexpr (std::is_same_v<T, uint16_t>) {
    return std::bit_cast<IntVec>(_mm256_cvtepu16_epi32(std::bit_cast<__m128i>(v)));
  }
#endif
  using Middle = std::conditional_t<std::is_signed_v<T>, int16_t, uint16_t>;
  return __builtin_convertvector(__builtin_convertvector(v, Lanes<Middle>), IntVec);
}

// Keeps the low bits of each lane.
template <typename T>
RUNNEL_INLINE Lanes<T> Shortened(IntVec v) {
  if constexpr (sizeof(T) == sizeof(int32_t)) {
    return std::bit_cast<Lanes<T>>(v);
  } else {
#if defined(__AVX2__) && !defined(__AVX512F__)
    // GCC would move the lanes one by one, or across the register, which is slow on some
    // processors.
    const auto low_bits = std::bit_cast<__m256i>(v & ((1 << 8 * sizeof(T)) - 1));
    __m128i packed =
        _mm_packus_epi32(_mm256_castsi256_si128(low_bits), _mm256_extracti128_si256(low_bits, 1));
    if constexpr (sizeof(T) == 1) packed = _mm_packus_epi16(packed, packed);
    Lanes<T> lanes;
    std::memcpy(&lanes, &packed, sizeof(lanes));
    return lanes;
#elif defined(__AVX512F__)
    return __builtin_convertvector(v, Lanes<T>);
#else
    return __builtin_convertvector(__builtin_convertvector(v, Lanes<int16_t>), Lanes<T>);
#endif
  }
}

inline constexpr uint32_t kBFloat16Bits = 0xffff0000U;

// The floats with these bits of half or BFloat16.
template <typename T>
RUNNEL_INLINE Vec Widen(Lanes<uint16_t> bits) {
  if constexpr (std::is_same_v<T, BFloat16>) {
    return std::bit_cast<Vec>(std::bit_cast<BitsVec>(Extended<uint16_t>(bits)) << 16);
  } else {
#if defined(__AVX512F__)
    return _mm512_cvtph_ps(std::bit_cast<__m256i>(bits));
#elif defined(__F16C__)
    return _mm256_cvtph_ps(std::bit_cast<__m128i>(bits));
#elif defined(__aarch64__)
    return vcvt_f32_f16(std::bit_cast<float16x4_t>(bits));
#else
    Vec v = {};
    for (int lane = 0; lane < kLanes; ++lane) v[lane] = std::bit_cast<Half>(uint16_t{bits[lane]});
    return v;
#endif
  }
}

// The upper half of each lane is the nearest BFloat16. The processor's own conversion would flush
// denormals.
RUNNEL_INLINE BitsVec CarriedToBFloat16(Vec v) {
  constexpr uint32_t kQuiet = 0x400000U;
  const auto bits = std::bit_cast<BitsVec>(v);
  const auto is_nan = std::bit_cast<IntVec>(bits & 0x7fffffffU) > 0x7f800000;
  return is_nan ? bits | kQuiet : bits + 0x7fffU + ((bits >> 16) & 1U);
}

// The bits of the nearest half or BFloat16, with ties to even.
template <typename T>
RUNNEL_INLINE Lanes<uint16_t> Narrow(Vec v) {
  using Bits = Lanes<uint16_t>;
  if constexpr (std::is_same_v<T, BFloat16>) {
    return Shortened<uint16_t>(std::bit_cast<IntVec>(CarriedToBFloat16(v) >> 16));
  } else {
#if defined(__AVX512F__)
    return std::bit_cast<Bits>(_mm512_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT));
#elif defined(__F16C__)
    return std::bit_cast<Bits>(_mm256_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT));
#elif defined(__aarch64__)
    return std::bit_cast<Bits>(vcvt_f16_f32(v));
#else
    Bits bits = {};
    for (int lane = 0; lane < kLanes; ++lane) bits[lane] = Half(v[lane]).bits;
    return bits;
#endif
  }
}

// The nearest floats that half or BFloat16 can hold.
template <typename T>
RUNNEL_INLINE Vec RoundedTo(Vec v) {
  if constexpr (std::is_same_v<T, BFloat16>) {
    return std::bit_cast<Vec>(CarriedToBFloat16(v) & kBFloat16Bits);
  } else {
    return Widen<T>(Narrow<T>(v));
  }
}

// LoadUpTo and StoreUpTo, for arrays of half or BFloat16.
template <typename T>
RUNNEL_INLINE Vec LoadWidened(const void* from, int64_t available) {
  return Widen<T>(LoadElements<Lanes<uint16_t>>(static_cast<const uint16_t*>(from), available));
}
template <typename T>
RUNNEL_INLINE void StoreNarrowed(void* to, Vec v, int64_t available) {
  StoreElements(static_cast<uint16_t*>(to), Narrow<T>(v), available);
}

// Calls visit(i, available) for each kStep elements of `count`. For all but the last few, the
// compiler knows that a whole step is available.
template <int64_t kStep = kLanes, typename Visit>
RUNNEL_INLINE void ForEachVector(int64_t count, Visit visit) {
  int64_t i = 0;
  for (; i + kStep <= count; i += kStep) visit(i, kStep);
  if (i < count) visit(i, count - i);
}

}  // namespace runnel::simd
