// A simple tiled product of doubles, which packs the right operand on the stack as it goes.
#include <algorithm>
#include <cstdint>

#include "kernels/simd/product/loops.h"
#include "kernels/simd/vector.h"

namespace runnel::simd {
namespace {

using Doubles [[gnu::vector_size(sizeof(Vec))]] = double;

constexpr int kVectors = 2;
constexpr int64_t kDoubleLanes = kLanes / 2;
constexpr int64_t kWidth = kVectors * kDoubleLanes;
constexpr int64_t kBlockDepth = 128;
constexpr int64_t kBandHeight = 32 * kTileRows;

using Panel = Doubles[kBlockDepth][kVectors];

// `block` is within the panel's size.
void Pack(const AddedProduct<double>& block, Panel& panel) {
  const auto [data, row_stride, column_stride] = block.right;
  for (int64_t k = 0; k < block.depth; ++k) {
    const double* row = data + k * row_stride;
    if (column_stride == 1 && block.columns == kWidth) {
      __builtin_memcpy(panel[k], row, sizeof(panel[k]));
      continue;
    }
    for (Doubles& vector : panel[k]) vector = Doubles{};
    for (int64_t j = 0; j < block.columns; ++j) {
      __builtin_memcpy(reinterpret_cast<double*>(panel[k]) + j, row + j * column_stride,
                       sizeof(double));
    }
  }
}

RUNNEL_INLINE void AddUpTo(double* to, Doubles terms, int64_t available) {
  if (available >= kDoubleLanes) {
    Doubles sums;
    __builtin_memcpy(&sums, to, sizeof(sums));
    sums += terms;
    __builtin_memcpy(to, &sums, sizeof(sums));
    return;
  }
  RUNNEL_UNROLL
  for (int lane = 0; lane + 1 < kDoubleLanes; ++lane) {
    if (lane < available) to[lane] += terms[lane];
  }
}

// A tile that overhangs the last row computes that row again, and drops the result.
template <int kUsedVectors>
void AddTile(const AddedProduct<double>& block, const Panel& panel, int64_t first_row) {
  const double* rows[kTileRows];
  RUNNEL_UNROLL
  for (int i = 0; i < kTileRows; ++i) {
    rows[i] = block.left.data + std::min(first_row + i, block.rows - 1) * block.left.row_stride;
  }
  Doubles sums[kTileRows][kUsedVectors] = {};
  for (int64_t k = 0, at = 0; k < block.depth; ++k, at += block.left.column_stride) {
    RUNNEL_UNROLL
    for (int i = 0; i < kTileRows; ++i) {
      RUNNEL_UNROLL
      for (int v = 0; v < kUsedVectors; ++v) sums[i][v] += rows[i][at] * panel[k][v];
    }
  }
  RUNNEL_UNROLL
  for (int i = 0; i < kTileRows; ++i) {
    if (first_row + i >= block.rows) break;
    double* row = block.sums.data + (first_row + i) * block.sums.row_stride;
    RUNNEL_UNROLL
    for (int v = 0; v < kUsedVectors; ++v) {
      AddUpTo(row + v * kDoubleLanes, sums[i][v], block.columns - v * kDoubleLanes);
    }
  }
}

void AddProduct(const AddedProduct<double>& product) {
  Panel panel;
  for (int64_t row = 0; row < product.rows; row += kBandHeight) {
    for (int64_t k = 0; k < product.depth; k += kBlockDepth) {
      for (int64_t column = 0; column < product.columns; column += kWidth) {
        AddedProduct<double> block = product;
        block.rows = std::min(kBandHeight, product.rows - row);
        block.depth = std::min(kBlockDepth, product.depth - k);
        block.columns = std::min(kWidth, product.columns - column);
        block.left.data += row * block.left.row_stride + k * block.left.column_stride;
        block.right.data += k * block.right.row_stride + column * block.right.column_stride;
        block.sums.data += row * block.sums.row_stride + column;
        Pack(block, panel);
        const auto add_tile = block.columns > kDoubleLanes ? AddTile<kVectors> : AddTile<1>;
        for (int64_t i = 0; i < block.rows; i += kTileRows) add_tile(block, panel, i);
      }
    }
  }
}

}  // namespace

template <>
constinit const DoubleLoops kLoops<DoubleLoops, kThisInstructionSet> = {.add_product = AddProduct};

}  // namespace runnel::simd
