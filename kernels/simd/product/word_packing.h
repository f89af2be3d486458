// Packs the operands of micro-kernels, converting the elements on the way.
//
// A Format says how elements of its type Source become the words that one micro-kernel reads:
//   kDepth                    is the number of elements in a word;
//   Along(from, available)    makes a vector of words from consecutive elements;
//   Across(from, available)   puts one element in the low bits of each lane.
// Both read no more than `available` elements, and take zeros for the rest.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "kernels/simd/narrow_vector.h"
#include "kernels/simd/product/epilogue.h"
#include "kernels/simd/product/micro_kernel.h"

namespace runnel::simd {

// Half or BFloat16, as floats.
template <typename T>
struct WidenedFormat {
  using Source = uint16_t;
  static constexpr int64_t kDepth = 1;

  RUNNEL_INLINE static Vec Along(const Source* from, int64_t available) {
    return LoadWidened<T>(from, available);
  }
  RUNNEL_INLINE static BitsVec Across(const Source* from, int64_t available) {
    return std::bit_cast<BitsVec>(Along(from, available));
  }
};

// Integers, or the bits of bfloat16, as elements of type Packed. The bits in kFlip are inverted.
template <typename T, typename Packed, uint32_t kFlip = 0>
struct GroupedFormat {
  using Source = T;
  static constexpr int64_t kDepth = sizeof(float) / sizeof(Packed);

  RUNNEL_INLINE static Vec Along(const Source* from, int64_t available) {
    const auto elements = LoadElements<Lanes<T, kDepth * kLanes>>(from, available);
    const auto words = __builtin_convertvector(elements, Lanes<Packed, kDepth * kLanes>);
    return std::bit_cast<Vec>(std::bit_cast<BitsVec>(words) ^ (kFlip * 0x01010101U));
  }
  RUNNEL_INLINE static BitsVec Across(const Source* from, int64_t available) {
    const IntVec lanes = Extended<T>(LoadElements<Lanes<T>>(from, available));
    return (std::bit_cast<BitsVec>(lanes) ^ kFlip) & (UINT32_MAX >> (32 - 8 * sizeof(Packed)));
  }
};

// Elements that are `step` apart, of which `available` exist.
template <typename Format>
RUNNEL_INLINE Vec WordsAlong(const typename Format::Source* from, int64_t step, int64_t available) {
  if (step == 1) return Format::Along(from, available);
  typename Format::Source gathered[Format::kDepth * kLanes] = {};
  for (int64_t i = 0; i < std::min(available, std::ssize(gathered)); ++i) {
    gathered[i] = from[i * step];
  }
  return Format::Along(gathered, std::ssize(gathered));
}

// Interleaves up to one word's depth of `lines`, which are `stride` apart.
template <typename Format>
RUNNEL_INLINE Vec WordsAcross(const typename Format::Source* from, int64_t stride, int64_t lines,
                              int64_t available) {
  BitsVec words = {};
  RUNNEL_UNROLL
  for (int i = 0; i < Format::kDepth; ++i) {
    if (i < lines) words |= Format::Across(from + i * stride, available) << i * 32 / Format::kDepth;
  }
  return std::bit_cast<Vec>(words);
}

// For a transposed matrix, whose packed form is transposed too.
template <typename Format>
LeftOperand PackLeftColumns(const typename Format::Source* from, int64_t step,
                            const LeftBlock& block, float* words) {
  // An odd number of cache lines spreads a strip's words over the cache's sets.
  const int64_t stride = ((block.rows + 15) / 16 | 1) * 16;
  int64_t word = 0;
  for (int64_t k = 0; k < block.columns; k += Format::kDepth, ++word) {
    ForEachVector(block.rows, [&](int64_t i, int64_t available) {
      Store(words + word * stride + i,
            WordsAcross<Format>(from + k * step + i, step, block.columns - k, available));
    });
  }
  return {.data = words, .row_stride = 1, .run_length = word, .step = stride};
}

// MicroKernel::pack_left.
template <typename Format>
[[gnu::flatten]] LeftOperand PackLeft(const LeftOperandOf<void>& left, const LeftBlock& block,
                                      float* words) {
  const auto* data = static_cast<const Format::Source*>(left.data);
  const int64_t step = left.step;
  if (step != 1 && left.row_stride == 1 && !left.row_offsets && left.run_offsets.size() == 1) {
    data += left.run_offsets[0] + block.first_row + block.first_column * step;
    return PackLeftColumns<Format>(data, step, block, words);
  }
  constexpr int64_t kPackedSize = sizeof(float) / Format::kDepth;
  const int64_t depth = (block.columns + Format::kDepth - 1) / Format::kDepth;
  const int64_t stride = ((depth + kLanes - 1) / kLanes | 1) * kLanes;
  const int64_t first_run = block.first_column / left.run_length;
  const int64_t first_skip = block.first_column % left.run_length;
  for (int64_t i = 0; i < block.rows; ++i) {
    const auto* row = data + left.RowOffset(block.first_row + i);
    // Whole vectors are written, and what one writes too much the next one overwrites.
    auto* to = reinterpret_cast<char*>(words + i * stride);
    for (int64_t run = first_run, skip = first_skip, rest = block.columns; rest > 0; ++run) {
      const int64_t count = std::min(rest, left.run_length - skip);
      const auto* from = row + left.run_offsets[run] + skip * step;
      ForEachVector<Format::kDepth * kLanes>(count, [&](int64_t k, int64_t available) {
        const Vec packed = WordsAlong<Format>(from + k * step, step, available);
        std::memcpy(to + k * kPackedSize, &packed, sizeof(packed));
      });
      to += count * kPackedSize;
      rest -= count;
      skip = 0;
    }
    std::memset(to, 0, sizeof(float));  // The rest of the last word.
  }
  return {.data = words, .row_stride = stride, .run_length = depth};
}

// MicroKernel::pack_right.
template <typename Format>
[[gnu::flatten]] void PackRight(const MatrixOf<void>& matrix, float* panels) {
  const auto [data, rows, columns, row_stride, column_stride] = matrix;
  const int64_t depth = (rows + Format::kDepth - 1) / Format::kDepth;
  // A square of words at a time, so that each line and page of the source is fetched once.
  for (int64_t word = 0; word < depth; word += kLanes) {
    const int64_t row = word * Format::kDepth;
    const int64_t words = std::min(kLanes, depth - word);
    const auto* band = static_cast<const Format::Source*>(data) + row * row_stride;
    for (int64_t column = 0; column < columns; column += kLanes) {
      const int64_t lane = column % kPanelWidth;
      float* to = panels + (column - lane) * depth + word * kPanelWidth + lane;
      if (column_stride == 1) {
        for (int64_t i = 0, k = 0; i < words; ++i, k += Format::kDepth) {
          Store(to + i * kPanelWidth,
                WordsAcross<Format>(band + k * row_stride + column, row_stride, rows - row - k,
                                    columns - column));
        }
      } else {
        Eigen::internal::PacketBlock<Vec, kLanes> square;
        for (int64_t i = 0; i < kLanes; ++i) {
          square.packet[i] =
              column + i < columns
                  ? WordsAlong<Format>(band + (column + i) * column_stride, row_stride, rows - row)
                  : Vec{};
        }
        Eigen::internal::ptranspose(square);
        for (int64_t i = 0; i < words; ++i) Store(to + i * kPanelWidth, square.packet[i]);
      }
    }
  }
}

}  // namespace runnel::simd
