// Loads, stores and transposes of vectors of numbers of 4 or 8 bytes, for loops that are written
// for their type. Only for the sources of a simd_library.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "kernels/simd/typed_vector.h"

namespace runnel::simd {

template <typename T>
inline constexpr int64_t kLanesOf = sizeof(Vec) / sizeof(T);

// The floats that a T is as large as.
template <typename T>
inline constexpr int64_t kWordsOf = kLanes / kLanesOf<T>;

template <typename T>
RUNNEL_INLINE VectorOf<T> SplatLanes(T x) {
  return Filled<VectorOf<T>>(x);
}

template <typename T>
RUNNEL_INLINE VectorOf<T> LoadLanes(const T* from) {
  VectorOf<T> v;
  __builtin_memcpy(&v, from, sizeof(v));
  return v;
}

template <typename T>
RUNNEL_INLINE void StoreLanes(T* to, VectorOf<T> v) {
  __builtin_memcpy(to, &v, sizeof(v));
}

// These two touch only `count` numbers, from 0 to kLanesOf<T>. Lanes that are not read are zero.
template <typename T>
RUNNEL_INLINE VectorOf<T> LoadLanes(const T* from, int64_t count) {
  return std::bit_cast<VectorOf<T>>(
      LoadPartial(reinterpret_cast<const float*>(from), count * kWordsOf<T>));
}

template <typename T>
RUNNEL_INLINE void StoreLanes(T* to, VectorOf<T> v, int64_t count) {
  StorePartial(reinterpret_cast<float*>(to), std::bit_cast<Vec>(v), count * kWordsOf<T>);
}

// The `count` of a whole vector, which spares the mask.
struct AllLanes {};

template <typename T>
RUNNEL_INLINE VectorOf<T> LoadLanes(const T* from, AllLanes /*count*/) {
  return LoadLanes(from);
}

template <typename T>
RUNNEL_INLINE void StoreLanes(T* to, VectorOf<T> v, AllLanes /*count*/) {
  StoreLanes(to, v);
}

// Calls body(index, count) for the vectors that cover `size` numbers. `count` is for the functions
// above.
template <typename T, typename Body>
RUNNEL_INLINE void ForEachLanes(int64_t size, const Body& body) {
  int64_t i = 0;
  for (; i + kLanesOf<T> <= size; i += kLanesOf<T>) body(i, AllLanes());
  if (i < size) body(i, size - i);
}

// `even` and `odd` by turns.
template <typename T>
RUNNEL_INLINE VectorOf<T> Alternating(T even, T odd) {
  return Shuffled<EvenOfFirstOddOfSecond>(SplatLanes(even), SplatLanes(odd));
}

// Complex numbers times i.
template <typename T>
RUNNEL_INLINE VectorOf<T> TimesI(VectorOf<T> v) {
  return Shuffled<PairsSwapped>(v, v) * Alternating<T>(-1, 1);
}

// Word i of the result is word indices[i] of `v`. Slow without AVX2.
template <typename V>
RUNNEL_INLINE V PermutedWords(V v, IntVec indices) {
  const auto words = std::bit_cast<IntVec>(v);
#ifdef __clang__
  IntVec permuted = {};
  for (int lane = 0; lane < kLanes; ++lane) permuted[lane] = words[indices[lane]];
  return std::bit_cast<V>(permuted);
#else
  return std::bit_cast<V>(__builtin_shuffle(words, indices));
#endif
}

template <typename V>
RUNNEL_INLINE auto Total(V v) {
  return FoldLanes(v, [](auto a, auto b) { return a + b; });
}

template <typename T>
RUNNEL_INLINE VectorOf<T> Magnitudes(VectorOf<T> v) {
  const auto sign = std::bit_cast<BitsVec>(SplatLanes(-T{0}));
  return std::bit_cast<VectorOf<T>>(std::bit_cast<BitsVec>(v) & ~sign);
}

// The greatest powers of two within the magnitudes, or zero for a denormal.
template <typename T>
RUNNEL_INLINE VectorOf<T> LeadingPowers(VectorOf<T> v) {
  const auto exponent = std::bit_cast<BitsVec>(SplatLanes(std::numeric_limits<T>::infinity()));
  return std::bit_cast<VectorOf<T>>(std::bit_cast<BitsVec>(v) & exponent);
}

template <int kBlock>
constexpr int LowerBlocks(int lane, int lanes) {
  return (lane & kBlock) != 0 ? lanes + lane - kBlock : lane;
}

template <int kBlock>
constexpr int UpperBlocks(int lane, int lanes) {
  return LowerBlocks<kBlock>(lane, lanes) + kBlock;
}

template <typename T, int kBlock = kLanesOf<T> / 2>
RUNNEL_INLINE void TransposeRegisters(VectorOf<T>* rows) {
  RUNNEL_UNROLL
  for (int i = 0; i < kLanesOf<T>; ++i) {
    if ((i & kBlock) != 0) continue;
    const VectorOf<T> first = rows[i];
    rows[i] = Shuffled<LowerBlocks<kBlock>>(first, rows[i + kBlock]);
    rows[i + kBlock] = Shuffled<UpperBlocks<kBlock>>(first, rows[i + kBlock]);
  }
  if constexpr (kBlock > 1) TransposeRegisters<T, kBlock / 2>(rows);
}

// Of kLanesOf<T> rows and columns. `to` may be `from`.
template <typename T>
RUNNEL_INLINE void TransposeSquare(const T* from, int64_t from_stride, T* to, int64_t to_stride) {
  VectorOf<T> rows[kLanesOf<T>];
#ifdef RUNNEL_SHUFFLES_BY_HALVES
  constexpr int kHalf = kLanesOf<T> / 2;
  RUNNEL_UNROLL
  for (int i = 0; i < kLanesOf<T>; ++i) {
    const T* lower = from + i % kHalf * from_stride + i / kHalf * kHalf;
    rows[i] = LoadHalves<VectorOf<T>>(lower, lower + kHalf * from_stride);
  }
  TransposeRegisters<T, kHalf / 2>(rows);
#else
  RUNNEL_UNROLL
  for (int i = 0; i < kLanesOf<T>; ++i) rows[i] = LoadLanes(from + i * from_stride);
  TransposeRegisters<T>(rows);
#endif
  RUNNEL_UNROLL
  for (int i = 0; i < kLanesOf<T>; ++i) StoreLanes(to + i * to_stride, rows[i]);
}

// Of `squares` squares, which are `from_step` and `to_step` apart.
template <typename T>
[[gnu::noinline, gnu::flatten]] void TransposeSquares(const T* from, int64_t from_stride,
                                                      int64_t from_step, T* to, int64_t to_stride,
                                                      int64_t to_step, int64_t squares) {
  for (; squares > 0; --squares, from += from_step, to += to_step)
    TransposeSquare(from, from_stride, to, to_stride);
}

// What a transpose does where a row of its result ends within a vector.
enum class RowEnds : uint8_t { kExact, kFilledWithZeros };

// to[j * to_stride + i] = from[i * from_stride + j], for i below `rows` and j below `columns`.
template <typename T>
[[gnu::noinline]] void Transpose(const T* from, int64_t from_stride, int64_t rows, int64_t columns,
                                 T* to, int64_t to_stride, RowEnds ends = RowEnds::kExact) {
  constexpr int64_t kSide = kLanesOf<T>;
  const int64_t down = rows / kSide;
  const int64_t across = columns / kSide;
  if (across == 1)
    TransposeSquares(from, from_stride, kSide * from_stride, to, to_stride, kSide, down);
  for (int64_t row = 0; row < down * kSide && across > 1; row += kSide) {
    TransposeSquares(from + row * from_stride, from_stride, kSide, to + row, to_stride,
                     kSide * to_stride, across);
  }
  for (int64_t row = across * kSide == columns ? down * kSide : 0; row < rows; row += kSide) {
    const int64_t height = std::min(kSide, rows - row);
    for (int64_t column = height == kSide ? across * kSide : 0; column < columns; column += kSide) {
      const int64_t width = std::min(kSide, columns - column);
      const T* source = from + row * from_stride + column;
      T* target = to + column * to_stride + row;
      alignas(Vec) T square[kSide * kSide];
      for (int64_t i = 0; i < kSide; ++i) {
        StoreLanes(square + i * kSide,
                   i < height ? LoadLanes(source + i * from_stride, width) : VectorOf<T>{});
      }
      TransposeSquares(square, kSide, 0, square, kSide, 0, 1);
      for (int64_t j = 0; j < width; ++j) {
        StoreLanes(target + j * to_stride, LoadLanes(square + j * kSide),
                   ends == RowEnds::kExact ? height : kSide);
      }
    }
  }
}

}  // namespace runnel::simd
