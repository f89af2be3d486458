// The arithmetic of each kernel for reduced products.
//
// As in micro_kernels.cc, an instruction beyond the set being compiled is written in assembly.
#pragma once

#include <bit>
#include <cstdint>

#include "kernels/simd/product/reduced_packing.h"

namespace runnel::simd {

// Tall, narrow tiles suit layers with few outputs, and read the weights slowly enough for those to
// stream from the second-level cache.
inline constexpr int kWidth = 2 * kLanes;
inline constexpr int kMostRows = kRegisters / 2 - 2;

// In each Arithmetic below, MulAdd adds to `sum` the products of one vector of the weights' words
// and as many channels of a row, which start at `left`.
//
// One has MulAddTwoLines instead, and a LeastStep for PackLevelsColumn.
//
// Some also have MulAddSquare, for the product of two rows and two columns. Each of its operands
// holds two words of the first and then two of the second, and its sums are in the order of rows.

struct WidenedWeights {
  static constexpr Reduction kReduction = Reduction::kBFloat16Weights;
  static constexpr int kRows = 4;
  static constexpr int kDepth = 2;
  static constexpr int kChunkWords = 16;

  RUNNEL_INLINE static Vec Convert(Vec x) { return x; }
  static constexpr auto kPackRows = PackConverted<float, Convert>;

  RUNNEL_INLINE static Vec MulAdd(const float* left, Vec right, Vec sum) {
    const auto pairs = std::bit_cast<BitsVec>(right);
    sum = simd::MulAdd(Splat(left[0]), std::bit_cast<Vec>(pairs << 16), sum);
    return simd::MulAdd(Splat(left[1]), std::bit_cast<Vec>(pairs & kBFloat16Bits), sum);
  }
};

#ifdef __AVX512F__
struct BFloat16Dots {
  static constexpr Reduction kReduction = Reduction::kBFloat16;
  static constexpr int kRows = kMostRows;
  static constexpr int kDepth = 2;
  static constexpr int kChunkWords = 8;

  RUNNEL_INLINE static Lanes<uint16_t> Convert(Vec x) {
    Lanes<uint16_t> rounded;
    asm("vcvtneps2bf16 %1, %0" : "=v"(rounded) : "v"(x));
    return rounded;
  }
  static constexpr auto kPackRows = PackConverted<uint16_t, Convert>;

  RUNNEL_INLINE static Vec MulAdd(const float* left, Vec right, Vec sum) {
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(Splat(*left)), "v"(right));
    return sum;
  }
};
#endif

#ifdef __AVX2__
// The instruction wants unsigned bytes on the left.
struct ByteDots {
  static constexpr Reduction kReduction = Reduction::kInt8;
  static constexpr int kRows = kMostRows;
  static constexpr int kDepth = 4;
  static constexpr int kChunkWords = 4;
  static constexpr int32_t kLevelOffset = 128;

  RUNNEL_INLINE static Lanes<uint8_t> Convert(Lanes<uint8_t> levels) { return levels; }
  static constexpr auto kPackRows = PackLevels<kLevelOffset, uint8_t, Convert>;

  RUNNEL_INLINE static Vec MulAdd(const float* left, Vec right, Vec sum) {
#ifdef __AVX512F__
    asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(Splat(*left)), "v"(right));
#else
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(Splat(*left)), "x"(right));
#endif
    return sum;
  }
};
#endif

#if defined(__AVX2__) && !defined(__AVX512F__)
// Without VNNI, products are summed in 16 bits, which saturates for bytes with an offset. So the
// weights give their signs to the left bytes. Four products, from two lines, are summed that way
// before they are widened, which saves a quarter of the multiplications.
struct SignedByteDots {
  static constexpr Reduction kReduction = Reduction::kInt8;
  static constexpr int kRows = 4;
  static constexpr int kDepth = 4;
  static constexpr int kChunkWords = 4;

  RUNNEL_INLINE static Lanes<uint8_t> Convert(Lanes<uint8_t> levels) { return levels; }
  static constexpr auto kPackRows = PackLevels<0, uint8_t, Convert>;

  // The step of a column's levels at which each four that meet in a sum have magnitudes of 258 or
  // less together, after rounding. Then 127 times that fits. Mixed weights seldom exceed it anyway.
  static float LeastStep(const float* values, int64_t count) {
    Vec largest = {};
    for (int64_t i = 0; i < count; i += kLanes) {
      Vec sums = Abs(Load(values + i));
      sums += __builtin_shufflevector(sums, sums, 1, 0, 3, 2, 5, 4, 7, 6);
      largest = Max(largest, sums + __builtin_shufflevector(sums, sums, 4, 5, 6, 7, 0, 1, 2, 3));
    }
    return MaxOfLanes(largest) / 256;
  }

  // As MulAdd, for the weights at `line` and those of the next line.
  RUNNEL_INLINE static Vec MulAddTwoLines(const float* left, const float* line, Vec sum) {
    static constexpr Lanes<int16_t, 2 * kLanes> kOnes = Lanes<int16_t, 2 * kLanes>{} + 1;
    const auto& first = *reinterpret_cast<const __m256i_u*>(line);
    const auto& second = *reinterpret_cast<const __m256i_u*>(line + kWidth);
    // One statement keeps the compiler from computing products ahead, and spilling them.
    Vec low;
    Vec high;
    asm("vpsignb %5, %3, %1; vpsignb %6, %4, %2; vpmaddubsw %1, %7, %1; vpmaddubsw %2, %8, %2;"
        "vpaddw %2, %1, %1; vpmaddwd %9, %1, %1; vpaddd %1, %0, %0"
        : "+x"(sum), "=&x"(low), "=&x"(high)
        : "x"(Splat(left[0])), "x"(Splat(left[1])), "m"(first), "m"(second),
          "x"(_mm256_abs_epi8(first)), "x"(_mm256_abs_epi8(second)), "m"(kOnes));
    return sum;
  }
};
#endif

#ifdef __aarch64__
struct ByteDots {
  static constexpr Reduction kReduction = Reduction::kInt8;
  static constexpr int kRows = 12;
  static constexpr int kDepth = 4;
  static constexpr int kChunkWords = 4;

  RUNNEL_INLINE static Lanes<uint8_t> Convert(Lanes<uint8_t> levels) { return levels; }
  static constexpr auto kPackRows = PackLevels<0, uint8_t, Convert>;

  RUNNEL_INLINE static Vec MulAdd(const float* left, Vec right, Vec sum) {
    asm(RUNNEL_ARM_EXTENSIONS "sdot %0.4s, %2.16b, %1.4b[0]" : "+w"(sum) : "w"(*left), "w"(right));
    return sum;
  }
};

struct ByteSquares : ByteDots {
  RUNNEL_INLINE static Vec MulAddSquare(Vec rows, Vec columns, Vec sums) {
    asm(RUNNEL_ARM_EXTENSIONS "smmla %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(rows), "w"(columns));
    return sums;
  }
};

struct BFloat16Squares {
  static constexpr Reduction kReduction = Reduction::kBFloat16;
  static constexpr int kRows = 12;
  static constexpr int kDepth = 2;
  static constexpr int kChunkWords = 8;

  RUNNEL_INLINE static Lanes<uint16_t> Convert(Vec x) {
    Lanes<uint16_t> rounded;
    asm(RUNNEL_ARM_EXTENSIONS "bfcvtn %0.4h, %1.4s" : "=w"(rounded) : "w"(x));
    return rounded;
  }
  static constexpr auto kPackRows = PackConverted<uint16_t, Convert>;

  RUNNEL_INLINE static Vec MulAdd(const float* left, Vec right, Vec sum) {
    asm(RUNNEL_ARM_EXTENSIONS "bfdot %0.4s, %2.8h, %1.2h[0]" : "+w"(sum) : "w"(*left), "w"(right));
    return sum;
  }
  RUNNEL_INLINE static Vec MulAddSquare(Vec rows, Vec columns, Vec sums) {
    asm(RUNNEL_ARM_EXTENSIONS "bfmmla %0.4s, %1.8h, %2.8h" : "+w"(sums) : "w"(rows), "w"(columns));
    return sums;
  }
};
#endif

}  // namespace runnel::simd
