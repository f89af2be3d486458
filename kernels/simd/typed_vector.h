// Vectors of every number type, as wide as the registers of the instruction set being compiled.
// Only for the sources of a simd_library.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "core/tensor/half.h"
#include "kernels/simd/narrow_vector.h"
#include "kernels/simd/vector.h"
#include "kernels/simd/vectorize.h"

namespace runnel::simd {

using DoubleVec = Eigen::internal::packet_traits<double>::type;

// Complex numbers, with their parts apart.
template <typename V>
struct ComplexVector {
  V real;
  V imag;
};

template <typename T>
inline constexpr bool kIsNarrowFloat = std::is_same_v<T, Half> || std::is_same_v<T, BFloat16>;

template <typename V>
concept HasParts = requires(V v) { v.imag; };

template <typename T>
struct VectorType {
  using Type = Lanes<T, sizeof(Vec) / sizeof(T)>;
};
template <typename T>
  requires(std::is_same_v<T, float> || kIsNarrowFloat<T>)
struct VectorType<T> {
  using Type = Vec;
};
template <>
struct VectorType<double> {
  using Type = DoubleVec;
};
template <typename T>
struct VectorType<std::complex<T>> {
  using Type = ComplexVector<typename VectorType<T>::Type>;
};

// The vector in which elements of type T are computed.
template <typename T>
using VectorOf = VectorType<T>::Type;

template <typename V>
using LaneOf = std::remove_cvref_t<decltype(std::declval<V>()[0])>;

// What comparing two vectors gives: all bits set in each lane for which the comparison holds.
template <typename V>
using MaskOf = decltype(V() < V());

template <typename V>
inline constexpr int64_t kLanesIn = sizeof(V) / sizeof(LaneOf<V>);
template <typename V>
inline constexpr int64_t kLanesIn<ComplexVector<V>> = kLanesIn<V>;

// Subtracting zero, unlike adding it, keeps the sign of a zero.
template <typename V>
RUNNEL_INLINE V Filled(LaneOf<V> x) {
  return x - V();
}

// Lane i holds i.
template <typename V>
RUNNEL_INLINE V LaneNumbers() {
  return []<size_t... kLane>(std::index_sequence<kLane...>) {
    return V{kLane...};
  }(std::make_index_sequence<kLanesIn<V>>());
}

// The first `count` lanes of `v`, and then those of `rest`.
template <typename V>
RUNNEL_INLINE V FirstLanesOr(V v, int64_t count, V rest) {
  if (count >= kLanesIn<V>) return v;
  return LaneNumbers<MaskOf<V>>() < static_cast<LaneOf<MaskOf<V>>>(count) ? v : rest;
}

// Bit i tells whether lane i of a mask is set. Lanes have 32 or 64 bits.
template <typename Mask>
RUNNEL_INLINE uint32_t LaneBits(Mask mask) {
  [[maybe_unused]] constexpr bool kIsWide = sizeof(LaneOf<Mask>) == sizeof(double);
#if defined(__AVX512F__)
  const auto bits = std::bit_cast<__m512i>(mask);
  return kIsWide ? _mm512_movepi64_mask(bits) : _mm512_movepi32_mask(bits);
#elif defined(__AVX2__)
  return kIsWide ? _mm256_movemask_pd(std::bit_cast<__m256d>(mask))
                 : _mm256_movemask_ps(std::bit_cast<__m256>(mask));
#else
  uint32_t bits = 0;
  RUNNEL_UNROLL
  for (int lane = 0; lane < kLanesIn<Mask>; ++lane) bits |= mask[lane] & (1U << lane);
  return bits;
#endif
}

// Lane i of the result is lane kSource(i, lanes in a vector) of `a` followed by `b`.
template <auto kSource, typename V>
RUNNEL_INLINE V Shuffled(V a, V b) {
  return [&]<int... kLane>(std::integer_sequence<int, kLane...>) -> V {
    return __builtin_shufflevector(a, b, kSource(kLane, sizeof...(kLane))...);
  }(std::make_integer_sequence<int, kLanesIn<V>>());
}

// Sources for Shuffled. The last two take lanes of the two vectors in turn.
constexpr int EvenLanes(int lane, int /*lanes*/) { return 2 * lane; }
constexpr int OddLanes(int lane, int /*lanes*/) { return 2 * lane + 1; }
constexpr int LowHalvesZipped(int lane, int lanes) { return lane / 2 + lane % 2 * lanes; }
constexpr int HighHalvesZipped(int lane, int lanes) {
  return LowHalvesZipped(lane, lanes) + lanes / 2;
}

// Sources for Shuffled that serve complex numbers, whose parts alternate.
constexpr int PairsSwapped(int lane, int /*lanes*/) { return lane ^ 1; }
constexpr int EvenLanesTwice(int lane, int /*lanes*/) { return lane & ~1; }
constexpr int OddLanesTwice(int lane, int /*lanes*/) { return lane | 1; }
constexpr int EvenOfFirstOddOfSecond(int lane, int lanes) { return lane + lane % 2 * lanes; }

// AVX2 shuffles within each half of a register in one step, but across the halves in up to eight.
// So its loops put the halves in their places as they load and store them.
#if defined(__AVX2__) && !defined(__AVX512F__)
#define RUNNEL_SHUFFLES_BY_HALVES

// A source for Shuffled that applies kSource to the lower halves, and to the upper ones.
template <auto kSource>
constexpr int InEachHalf(int lane, int lanes) {
  const int half = lanes / 2;
  const int source = kSource(lane % half, half);
  return source / half * lanes + lane / half * half + source % half;
}

template <typename V>
RUNNEL_INLINE V LoadHalves(const void* lower, const void* upper) {
  return std::bit_cast<V>(
      _mm256_loadu2_m128(static_cast<const float*>(upper), static_cast<const float*>(lower)));
}

template <typename V>
RUNNEL_INLINE void StoreHalves(void* lower, void* upper, V v) {
  _mm256_storeu2_m128(static_cast<float*>(upper), static_cast<float*>(lower),
                      std::bit_cast<Vec>(v));
}
#endif

// Keeps a product from being fused into a sum, where results must not depend on the processor.
template <typename V>
RUNNEL_INLINE V Rounded(V product) {
  EIGEN_OPTIMIZATION_BARRIER(product)
  return product;
}

// Correctly rounded, which Eigen's are not.
template <typename V>
RUNNEL_INLINE V Sqrt(V v) {
  for (int lane = 0; lane < kLanesIn<V>; ++lane) v[lane] = std::sqrt(v[lane]);
  return v;
}

// Reads a vector, or as much of one as there are `available` elements, and converts each element
// to the type of a lane. The other lanes are zero.
template <typename V, typename T>
RUNNEL_INLINE V Read(const T* from, int64_t available) {
  if constexpr (HasParts<V>) {
    using Part = decltype(V::real);
    constexpr int64_t kParts = kLanesIn<Part>;
    const auto* parts = reinterpret_cast<const T::value_type*>(from);
#ifdef RUNNEL_SHUFFLES_BY_HALVES
    if (std::is_same_v<typename T::value_type, LaneOf<Part>> && available >= kParts) {
      const auto first = LoadHalves<Part>(parts, parts + kParts);
      const auto second = LoadHalves<Part>(parts + kParts / 2, parts + 3 * kParts / 2);
      return {Shuffled<InEachHalf<EvenLanes>>(first, second),
              Shuffled<InEachHalf<OddLanes>>(first, second)};
    }
#endif
    const auto low = Read<Part>(parts, 2 * available);
    const auto high =
        2 * available > kParts ? Read<Part>(parts + kParts, 2 * available - kParts) : Part();
    return {Shuffled<EvenLanes>(low, high), Shuffled<OddLanes>(low, high)};
  } else if constexpr (kIsNarrowFloat<T>) {
    return LoadWidened<T>(from, available);
  } else if constexpr (!std::is_same_v<T, LaneOf<V>>) {
    return __builtin_convertvector(LoadElements<Lanes<T, kLanesIn<V>>>(from, available), V);
  } else {
    if constexpr (std::is_same_v<T, float>) return LoadUpTo(from, available);
#ifdef __AVX2__
    if (sizeof(T) >= sizeof(float) && available < kLanesIn<V>) {
      const auto words = static_cast<int64_t>(available * sizeof(T) / sizeof(float));
      return std::bit_cast<V>(LoadPartial(reinterpret_cast<const float*>(from), words));
    }
#endif
    return LoadElements<V>(from, available);
  }
}

// Undoes Read. Each lane must hold a value that converts to T.
template <typename V, typename T>
RUNNEL_INLINE void Write(T* to, V v, int64_t available) {
  if constexpr (HasParts<V>) {
    constexpr int64_t kParts = kLanesIn<V>;
    auto* parts = reinterpret_cast<T::value_type*>(to);
#ifdef RUNNEL_SHUFFLES_BY_HALVES
    if (std::is_same_v<typename T::value_type, LaneOf<decltype(v.real)>> && available >= kParts) {
      StoreHalves(parts, parts + kParts, Shuffled<InEachHalf<LowHalvesZipped>>(v.real, v.imag));
      StoreHalves(parts + kParts / 2, parts + 3 * kParts / 2,
                  Shuffled<InEachHalf<HighHalvesZipped>>(v.real, v.imag));
      return;
    }
#endif
    Write(parts, Shuffled<LowHalvesZipped>(v.real, v.imag), 2 * available);
    if (2 * available > kParts) {
      Write(parts + kParts, Shuffled<HighHalvesZipped>(v.real, v.imag), 2 * available - kParts);
    }
  } else if constexpr (kIsNarrowFloat<T>) {
    StoreNarrowed<T>(to, v, available);
  } else if constexpr (std::is_same_v<T, float> && std::is_same_v<LaneOf<V>, float>) {
    StoreUpTo(to, v, available);
  } else {
    StoreElements(to, __builtin_convertvector(v, Lanes<T, kLanesIn<V>>), available);
  }
}

// As for floats in vector.h, a NaN in `x` comes through. These serve scalars too.
template <typename V>
RUNNEL_INLINE V Max(V x, V bound) {
  return x < bound ? bound : x;
}
template <typename V>
RUNNEL_INLINE V Min(V x, V bound) {
  return bound < x ? bound : x;
}

RUNNEL_INLINE DoubleVec Abs(DoubleVec x) { return Eigen::internal::pabs(x); }

// Folds the lanes of a vector into one with `combine`, which takes vectors of any length.
template <typename V, typename Combine>
RUNNEL_INLINE LaneOf<V> FoldLanes(V v, Combine combine) {
  if constexpr (kLanesIn<V> == 2) {
    return combine(LaneOf<V>{v[0]}, LaneOf<V>{v[1]});
  } else {
    return [&]<size_t... kLane>(std::index_sequence<kLane...>) {
      return FoldLanes(combine(__builtin_shufflevector(v, v, kLane...),
                               __builtin_shufflevector(v, v, (kLane + sizeof...(kLane))...)),
                       combine);
    }(std::make_index_sequence<kLanesIn<V> / 2>());
  }
}

}  // namespace runnel::simd
