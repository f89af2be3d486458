// The usual method: a tile of sums stays in registers, while a panel of the right operand goes by.
//
// A complex product is a real one of twice the depth and width. The real part of a left element
// meets a row of the right operand, and its imaginary part meets that row times i.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "kernels/simd/plain_product/parts.h"

namespace runnel::simd {

inline constexpr int kTileHeight = 6;
inline constexpr int kTileVectors = kRegisters / 8;

// Without masks that cost nothing, a panel that ends within a vector is packed, to be read whole.
inline constexpr bool kMasksLoads = kThisInstructionSet == InstructionSet::kAvx512;

// The product of some rows with a panel, in real numbers.
template <typename T>
struct PanelProduct {
  int64_t depth;
  int64_t columns;
  const T* left;
  int64_t left_row_stride;
  int64_t left_steps[2];  // Along a row, by turns.
  const T* panel;
  int64_t panel_stride;
  T* sums;
  int64_t sums_stride;
  Update update;
};

// For rows [begin, end), which are a whole number of tiles.
template <typename T, int kRows, int kVectors>
[[gnu::noinline]] void MultiplyTileRows(const PanelProduct<T>& given, int64_t begin, int64_t end) {
  constexpr int64_t kWidth = kLanesOf<T>;
  constexpr int kLast = kVectors - 1;
  const PanelProduct<T> product = given;
  const int64_t last_count = product.columns - kLast * kWidth;
  for (int64_t row = begin; row < end; row += kRows) {
    VectorOf<T> tile[kRows][kVectors] = {};
    const T* left = product.left + row * product.left_row_stride;
    const T* panel = product.panel;
    int64_t step = product.left_steps[0];
    for (int64_t k = product.depth; k > 0; --k) {
      VectorOf<T> right[kVectors];
      RUNNEL_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        right[v] = kMasksLoads && v == kLast ? LoadLanes(panel + v * kWidth, last_count)
                                             : LoadLanes(panel + v * kWidth);
      }
      RUNNEL_UNROLL
      for (int i = 0; i < kRows; ++i) {
        const T factor = left[i * product.left_row_stride];
        RUNNEL_UNROLL
        for (int v = 0; v < kVectors; ++v) tile[i][v] += factor * right[v];
      }
      panel += product.panel_stride;
      left += step;
      step ^= product.left_steps[0] ^ product.left_steps[1];
    }

    T* sums = product.sums + row * product.sums_stride;
    RUNNEL_UNROLL
    for (int i = 0; i < kRows; ++i, sums += product.sums_stride) {
      const auto write = [&](int v, auto count) __attribute__((always_inline)) {
        T* at = sums + v * kWidth;
        if (product.update != Update::kSet) {
          tile[i][v] = Updated<T>(LoadLanes(at, count), tile[i][v], product.update);
        }
        StoreLanes(at, tile[i][v], count);
      };
      RUNNEL_UNROLL
      for (int v = 0; v < kLast; ++v) write(v, AllLanes());
      last_count == kWidth ? write(kLast, AllLanes()) : write(kLast, last_count);
    }
  }
}

template <typename T, int kVectors = kTileVectors>
void MultiplyPanel(const PanelProduct<T>& product, int64_t rows) {
  if constexpr (kVectors > 1) {
    if (product.columns <= (kVectors - 1) * kLanesOf<T>) {
      return MultiplyPanel<T, kVectors - 1>(product, rows);
    }
  }
  // The rows that are left over go in tiles of four, two and one.
  int64_t done = rows - rows % kTileHeight;
  if (done > 0) MultiplyTileRows<T, kTileHeight, kVectors>(product, 0, done);
  if (rows - done >= 4) {
    MultiplyTileRows<T, 4, kVectors>(product, done, done + 4);
    done += 4;
  } else if (rows - done >= 2) {
    MultiplyTileRows<T, 2, kVectors>(product, done, done + 2);
    done += 2;
  }
  if (done < rows) MultiplyTileRows<T, 1, kVectors>(product, done, rows);
}

// Copies a block of `right`, from `from` on, to rows that are `stride` numbers apart. Each is
// filled out to a whole vector.
template <typename T, int kParts>
void PackPanel(const PlainOperand& right, const T* from, int64_t depth, int64_t columns, T* panel,
               int64_t stride) {
  constexpr size_t kElementSize = kParts * sizeof(T);
  if (right.column_stride == 1) {
    for (int64_t k = 0; k < depth; ++k, from += kParts * right.row_stride, panel += stride) {
      ForEachLanes<T>(kParts * columns, [&](int64_t j, auto count) {
        StoreLanes(panel + j, LoadLanes(from + j, count));
      });
    }
    return;
  }
  if constexpr (kElementSize <= sizeof(double)) {
    using Word = std::conditional_t<kElementSize == sizeof(float), float, double>;
    if (right.row_stride == 1) {
      return Transpose(reinterpret_cast<const Word*>(from), right.column_stride, columns, depth,
                       reinterpret_cast<Word*>(panel), stride / kParts, RowEnds::kFilledWithZeros);
    }
  }
  for (int64_t k = 0; k < depth; ++k, from += kParts * right.row_stride, panel += stride) {
    StoreLanes(panel + (kParts * columns - 1) / kLanesOf<T> * kLanesOf<T>, VectorOf<T>{});
    for (int64_t j = 0; j < columns; ++j) {
      __builtin_memcpy(panel + kParts * j, from + kParts * j * right.column_stride, kElementSize);
    }
  }
}

// Given the rows that real parts meet, makes the rows between them, which imaginary parts meet.
template <typename T>
void AddTurnedRows(const PlainProduct& product, int64_t depth, int64_t width, T* panel,
                   int64_t stride) {
  const VectorOf<T> signs = Alternating<T>(1, product.right.is_conjugated ? -1 : 1);
  const T left_sign = product.left.is_conjugated ? -1 : 1;
  for (int64_t k = 0; k < depth; ++k, panel += 2 * stride) {
    for (int64_t j = 0; j < width; j += kLanesOf<T>) {
      const VectorOf<T> numbers = LoadLanes(panel + j) * signs;
      StoreLanes(panel + j, numbers);
      StoreLanes(panel + stride + j, TimesI<T>(numbers) * left_sign);
    }
  }
}

template <typename T, int kParts>
void MultiplyByTiles(const PlainProduct& product) {
  constexpr int64_t kPanelWidth = kTileVectors * kLanesOf<T>;
  // A panel stays in the first-level cache, and a band of the left operand in the second.
  constexpr int64_t kPanelDepth = 128;
  constexpr int64_t kBandHeight = (sizeof(T) > 4 ? 32 : 64) * kTileHeight;
  const PlainOperand& left = product.left;
  const PlainOperand& right = product.right;
  // Packing pays where a panel is read often, and its rows lie far apart.
  const bool is_spread = right.row_stride > 2 * kPanelWidth;
  const bool reads_in_place =
      kParts == 1 && right.column_stride == 1 &&
      (product.rows <= 4 * kTileHeight || product.depth <= 16 || !is_spread);
  // The processor fetches ahead in only so many rows at once.
  const bool is_streamed = reads_in_place && is_spread && product.columns > 8 * kPanelWidth;
  const int64_t block_depth = is_streamed ? 32 : kPanelDepth / kParts;

  // A single row has registers for a wider panel, which it reads in the order of memory.
  constexpr int kRowVectors = 8;
  constexpr int64_t kRowWidth = kRowVectors * kLanesOf<T>;
  const bool has_wide_panels = std::is_floating_point_v<T> && reads_in_place && product.rows == 1;

  alignas(Vec) T packed[kPanelDepth * kPanelWidth];
  for (int64_t row = 0; row < product.rows; row += kBandHeight) {
    for (int64_t k = 0; k < product.depth; k += block_depth) {
      const int64_t depth = std::min(block_depth, product.depth - k);
      for (int64_t column = 0, columns = 0; column < product.columns; column += columns) {
        const bool is_wide = has_wide_panels && product.columns - column >= kRowWidth;
        columns = is_wide ? kRowWidth : std::min(kPanelWidth / kParts, product.columns - column);
        PanelProduct<T> block = {.depth = kParts * depth,
                                 .columns = kParts * columns,
                                 .left = ElementOf<T, kParts>(left, row, k),
                                 .left_row_stride = kParts * left.row_stride,
                                 .left_steps = {kParts == 1 ? left.column_stride : 1,
                                                kParts * left.column_stride - (kParts - 1)},
                                 .panel = ElementOf<T, kParts>(right, k, column),
                                 .panel_stride = right.row_stride,
                                 .sums = static_cast<T*>(product.sums.data) +
                                         kParts * (row * product.sums.row_stride + column),
                                 .sums_stride = kParts * product.sums.row_stride,
                                 .update = UpdateAt(product.update, k)};
        if (is_wide) {
          MultiplyTileRows<T, 1, kRowVectors>(block, 0, 1);
          continue;
        }
        if (!reads_in_place || (!kMasksLoads && columns % kLanesOf<T> != 0)) {
          PackPanel<T, kParts>(right, block.panel, depth, columns, packed, kParts * kPanelWidth);
          if constexpr (kParts == 2) {
            AddTurnedRows(product, depth, block.columns, packed, kPanelWidth);
          }
          block.panel = packed;
          block.panel_stride = kPanelWidth;
        }
        MultiplyPanel(block, std::min(kBandHeight, product.rows - row));
      }
    }
  }
}

}  // namespace runnel::simd
