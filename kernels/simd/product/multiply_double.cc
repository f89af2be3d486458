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
// A product with no more rows or depth than this would not repay its packing.
constexpr int64_t kMaxThinSide = 12;

using Panel = Doubles[kBlockDepth][kVectors];

// `block` is within the panel's size. Its last column stands in for those that are missing.
void Pack(const AddedProduct<double>& block, Panel& panel) {
  const auto [data, row_stride, column_stride] = block.right;
  const int64_t depth = block.depth;
  if (column_stride == 1 && block.columns == kWidth) {
    for (int64_t k = 0; k < depth; ++k) {
      __builtin_memcpy(panel[k], data + k * row_stride, sizeof(panel[k]));
    }
    return;
  }
  for (int v = 0; v < kVectors; ++v) {
    const double* columns[kDoubleLanes];
    for (int lane = 0; lane < kDoubleLanes; ++lane) {
      columns[lane] = data + std::min(v * kDoubleLanes + lane, block.columns - 1) * column_stride;
    }
    for (int64_t k = 0; k < depth; ++k) {
      Doubles vector = {};
      RUNNEL_UNROLL
      for (int lane = 0; lane < kDoubleLanes; ++lane) vector[lane] = columns[lane][k * row_stride];
      panel[k][v] = vector;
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

// Adds kDepth rows of the right operand, from row `k` on, to each row of the sums.
template <int kDepth>
void AddRowsInPlace(const AddedProduct<double>& given, int64_t k) {
  const auto [rows, depth, columns, left, right, sums] = given;
  const double* terms = right.data + k * right.row_stride;
  for (int64_t i = 0; i < rows; ++i) {
    double factors[kDepth];
    RUNNEL_UNROLL
    for (int d = 0; d < kDepth; ++d) {
      factors[d] = left.data[i * left.row_stride + (k + d) * left.column_stride];
    }
    double* row = sums.data + i * sums.row_stride;
    const auto add = [&]<typename Lanes>(int64_t j, Lanes sum) {
      __builtin_memcpy(&sum, row + j, sizeof(sum));
      RUNNEL_UNROLL
      for (int d = 0; d < kDepth; ++d) {
        Lanes term;
        __builtin_memcpy(&term, terms + d * right.row_stride + j, sizeof(term));
        sum += factors[d] * term;
      }
      __builtin_memcpy(row + j, &sum, sizeof(sum));
    };
    int64_t j = 0;
    for (; j + kDoubleLanes <= columns; j += kDoubleLanes) add(j, Doubles{});
    for (; j < columns; ++j) add(j, 0.0);
  }
}

// Reads the right operand where it is, whose rows must be contiguous.
void AddThinProduct(const AddedProduct<double>& product) {
  for (int64_t row = 0; row < product.rows; row += kMaxThinSide) {
    AddedProduct<double> band = product;
    band.rows = std::min(kMaxThinSide, product.rows - row);
    band.left.data += row * band.left.row_stride;
    band.sums.data += row * band.sums.row_stride;
    int64_t k = 0;
    for (; k + 8 <= band.depth; k += 8) AddRowsInPlace<8>(band, k);
    for (; k + 2 <= band.depth; k += 2) AddRowsInPlace<2>(band, k);
    if (k < band.depth) AddRowsInPlace<1>(band, k);
  }
}

void AddProduct(const AddedProduct<double>& product) {
  if (product.right.column_stride == 1 && std::min(product.rows, product.depth) <= kMaxThinSide) {
    return AddThinProduct(product);
  }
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
