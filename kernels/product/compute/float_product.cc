// Cuts a float product into parts for the threads, and those into blocks for the caches.
#include "kernels/product/compute/float_product.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "core/base/arithmetic.h"
#include "core/tensor/tensor.h"

namespace runnel {
namespace {

using simd::kTileRows;

// A block of the right operand, in floats. It shares the second-level cache with the next block,
// which is being fetched, and with the rows that stream past.
constexpr int64_t kBlockSize = int64_t{32} * 1024;
// A band of the left operand, which stays in the last-level cache while the blocks go by.
constexpr int64_t kBandSize = int64_t{512} * 1024;

// The depth of a block. Deep blocks spare passes over the output. One that is packed on the way
// has to be wide as well, and one read in place is few enough rows for the processor to prefetch.
constexpr int64_t kPrepackedDepth = 2048;
constexpr int64_t kPackedDepth = 256;
constexpr int64_t kInPlaceDepth = 32;

// A part smaller than this many cycles is not worth a thread.
constexpr double kMinPartCost = 20'000;
// A thread's part may be cut into this many pieces of at least this many cycles.
constexpr double kMaxPieces = 8;
constexpr double kMinPieceCost = 100'000;

struct Range {
  int64_t begin;
  int64_t end;

  int64_t size() const { return end - begin; }
};

// Rows and columns of the output. The columns begin at a panel.
struct Part {
  Range rows;
  Range columns;
};

// Part `index` of `count` nearly equal ones into which [0, size) is cut at multiples of `unit`.
Range Share(int64_t size, int64_t unit, int64_t index, int64_t count) {
  const int64_t units = CeilDiv(size, unit);
  return {units * index / count * unit, std::min(size, units * (index + 1) / count * unit)};
}

// The size, a multiple of `unit`, of equal blocks that cover `size` and are within about `limit`.
int64_t BlockLength(int64_t size, int64_t limit, int64_t unit) {
  if (size <= limit) return size;
  return RoundUp(CeilDiv(size, CeilDiv(size, std::max(limit, unit))), unit);
}

// The product of some of the left operand's columns with as many rows of the right one. The first
// slice adds the bias and the residual, the others what is there, and the last one activates.
simd::Product Slice(const FloatProduct& product, const Part& part, Range depth) {
  const int64_t offset = part.rows.begin * product.output_stride + part.columns.begin;
  simd::Product slice = {.rows = part.rows.size(),
                         .columns = part.columns.size(),
                         .left = product.left.From(part.rows.begin),
                         .output = product.output + offset,
                         .output_stride = product.output_stride,
                         .epilogue = product.epilogue.At(offset, part.columns.begin)};
  simd::LeftOperand& left = slice.left;
  if (left.run_offsets.size() == 1) {
    left.data += depth.begin * left.step;
    left.run_length = depth.size();
  } else {
    left.run_offsets =
        left.run_offsets.subspan(depth.begin / left.run_length, depth.size() / left.run_length);
  }
  if (depth.begin > 0) {
    slice.epilogue.bias = nullptr;
    slice.epilogue.residual = slice.output;
  }
  if (depth.end < product.right.rows) slice.epilogue.activation = simd::Activation::kNone;
  return slice;
}

// How deep the blocks are: whole runs, if the left operand has several.
int64_t BlockDepth(const FloatProduct& product, int64_t limit) {
  const simd::LeftOperand& left = product.left;
  return BlockLength(product.right.rows, limit, left.run_offsets.size() == 1 ? 1 : left.run_length);
}

// Calls body(block, depth) for the blocks of `part`.
template <typename Body>
void ForEachBlock(const FloatProduct& product, const Part& part, int64_t block_depth,
                  int64_t block_width, const Body& body) {
  const int64_t depth = product.right.rows;
  const int64_t band_height =
      block_width >= part.columns.size() && block_depth == depth
          ? part.rows.size()
          : BlockLength(part.rows.size(), std::max<int64_t>(kBandSize / block_depth, 256),
                        kTileRows);
  for (int64_t row = part.rows.begin; row < part.rows.end; row += band_height) {
    for (int64_t column = part.columns.begin; column < part.columns.end; column += block_width) {
      const Part block = {{row, std::min(row + band_height, part.rows.end)},
                          {column, std::min(column + block_width, part.columns.end)}};
      for (int64_t k = 0; k < depth; k += block_depth) {
        body(block, Range{k, std::min(k + block_depth, depth)});
      }
    }
  }
}

void MultiplyPrepacked(const FloatProduct& product, const Part& part) {
  const simd::MultiplyLoops& loops = MultiplyLoops();
  const int64_t width = loops.panel_width;
  const int64_t depth = product.right.rows;
  const int64_t block_depth = BlockDepth(product, kPrepackedDepth);
  // Blocks only help where several strips of rows pass over them.
  const bool is_one_block =
      part.rows.size() <= kTileRows || depth * part.columns.size() <= 2 * kBlockSize;
  const int64_t block_width =
      is_one_block ? part.columns.size()
                   : BlockLength(part.columns.size(), kBlockSize / block_depth, width);
  ForEachBlock(product, part, block_depth, block_width, [&](const Part& block, Range slice_depth) {
    simd::Product slice = Slice(product, block, slice_depth);
    const float* panels = product.packed_right + block.columns.begin * depth;
    slice.right = {panels + slice_depth.begin * width, width, depth * width};
    if (block.columns.end < product.right.columns) {
      // Each slice of this block fetches its share of the next one, which may be in the next part.
      const int64_t next_width = std::min(block_width, product.right.columns - block.columns.end);
      slice.upcoming =
          std::span(panels + block.columns.size() * depth + slice_depth.begin * next_width,
                    slice_depth.size() * next_width);
    }
    loops.multiply(slice);
  });
}

const float* Element(const simd::Matrix& matrix, int64_t row, int64_t column) {
  return matrix.data + row * matrix.row_stride + column * matrix.column_stride;
}

void MultiplyPacking(const FloatProduct& product, const Part& part) {
  const simd::MultiplyLoops& loops = MultiplyLoops();
  const int64_t width = loops.panel_width;
  const simd::Matrix& right = product.right;
  const int64_t block_depth = BlockDepth(product, kPackedDepth);
  const int64_t block_width = BlockLength(part.columns.size(), kBlockSize / block_depth, width);
  Tensor panels(DType::kFloat, {PackedSize(block_depth, block_width)});
  ForEachBlock(product, part, block_depth, block_width, [&](const Part& block, Range depth) {
    loops.pack({Element(right, depth.begin, block.columns.begin), depth.size(),
                block.columns.size(), right.row_stride, right.column_stride},
               nullptr, panels.data<float>());
    simd::Product slice = Slice(product, block, depth);
    slice.right = {panels.data<float>(), width, depth.size() * width};
    loops.multiply(slice);
  });
}

// For so few rows that packing would cost more than it saves. The columns fill whole panels.
void MultiplyInPlace(const FloatProduct& product, const Part& part) {
  const simd::MultiplyLoops& loops = MultiplyLoops();
  const simd::Matrix& right = product.right;
  const int64_t limit = std::max(kInPlaceDepth, kBlockSize / 8 / part.columns.size());
  ForEachBlock(product, part, BlockDepth(product, limit), part.columns.size(),
               [&](const Part& block, Range depth) {
                 simd::Product slice = Slice(product, block, depth);
                 slice.right = {Element(right, depth.begin, block.columns.begin), right.row_stride,
                                loops.panel_width};
                 loops.multiply(slice);
               });
}

void Finish(const FloatProduct& product, const Part& part) {
  const int64_t offset = part.rows.begin * product.output_stride + part.columns.begin;
  MultiplyLoops().finish(product.epilogue.At(offset, part.columns.begin), product.output + offset,
                         part.rows.size(), part.columns.size(), product.output_stride);
}

// Dot products of all the rows with one column after another.
void MultiplyNarrow(const FloatProduct& product, const Part& part) {
  constexpr int64_t kBandHeight = 32;
  for (int64_t row = part.rows.begin; row < part.rows.end; row += kBandHeight) {
    const Part band = {{row, std::min(row + kBandHeight, part.rows.end)}, part.columns};
    for (int64_t column = part.columns.begin; column < part.columns.end; ++column) {
      MultiplyLoops().dot_rows(
          product.left.From(row), band.rows.size(), Element(product.right, 0, column),
          product.output + row * product.output_stride + column, product.output_stride);
    }
    Finish(product, band);
  }
}

// Dot products of all the columns with one row after another.
void MultiplyFlat(const FloatProduct& product, const Part& part) {
  const simd::LeftOperand columns = {.data = Element(product.right, 0, part.columns.begin),
                                     .row_stride = product.right.column_stride,
                                     .run_length = product.right.rows};
  const simd::LeftOperand& left = product.left;
  for (int64_t row = part.rows.begin; row < part.rows.end; ++row) {
    MultiplyLoops().dot_rows(columns, part.columns.size(),
                             left.data + left.RowOffset(row) + left.run_offsets[0],
                             product.output + row * product.output_stride + part.columns.begin, 1);
  }
  Finish(product, part);
}

void MultiplyPart(const FloatProduct& product, const Part& part) {
  if (part.rows.size() == 0 || part.columns.size() == 0) return;
  if (product.packed_right != nullptr) return MultiplyPrepacked(product, part);
  const simd::LeftOperand& left = product.left;
  const simd::Matrix& right = product.right;
  if (right.row_stride == 1) {
    if (PrefersColumns(left, right.columns)) return MultiplyNarrow(product, part);
    if (product.rows <= 2 && left.step == 1 && left.run_offsets.size() == 1) {
      return MultiplyFlat(product, part);
    }
  }
  Part rest = part;
  if (right.column_stride == 1 && part.rows.size() <= 2 * kTileRows) {
    rest.columns.begin = part.columns.end - part.columns.size() % MultiplyLoops().panel_width;
    const Part whole_panels = {part.rows, {part.columns.begin, rest.columns.begin}};
    if (whole_panels.columns.size() > 0) MultiplyInPlace(product, whole_panels);
  }
  if (rest.columns.size() > 0) MultiplyPacking(product, rest);
}

// Of `parts` in all, how many lie side by side. The slowest decides, and each pays for the
// operands that it reads as well as for its arithmetic. Rows cost more, since the last op's threads
// wrote them and the next op's will read them, each its own.
int64_t ChooseColumnParts(int64_t rows, int64_t columns, int64_t parts) {
  constexpr int64_t kRowCost = 128;
  constexpr int64_t kColumnCost = 16;
  int64_t best = 1;
  int64_t best_cost = std::numeric_limits<int64_t>::max();
  for (int64_t across = 1; across <= parts; ++across) {
    if (parts % across != 0) continue;
    const int64_t height = CeilDiv(rows, parts / across);
    const int64_t width = RoundUp(CeilDiv(columns, across), MultiplyLoops().panel_width);
    const int64_t cost = height * width + kRowCost * height + kColumnCost * width;
    if (cost < best_cost) {
      best = across;
      best_cost = cost;
    }
  }
  return best;
}

}  // namespace

int64_t PackedSize(int64_t rows, int64_t columns) {
  return rows * RoundUp(columns, MultiplyLoops().panel_width);
}

bool PrefersColumns(const simd::LeftOperand& left, int64_t columns) {
  return left.step == 1 && columns <= kMaxNarrowColumns && left.run_length >= 4 * columns &&
         left.depth() >= 16 * columns;
}

double ProductCost(int64_t rows, int64_t depth, int64_t columns) {
  // Reading the right operand takes about as long as one more row, however narrow that is.
  constexpr double kMultiplyAddsPerCycle = 16;
  return static_cast<double>(rows + 1) * static_cast<double>(depth) *
         static_cast<double>(RoundUp(columns, 8)) / kMultiplyAddsPerCycle;
}

void Multiply(const FloatProduct& product, ThreadPool& pool) {
  const int64_t rows = product.rows;
  const int64_t columns = product.right.columns;
  const Part whole = {{0, rows}, {0, columns}};
  if (product.right.rows == 0) {
    for (int64_t row = 0; row < rows; ++row) {
      std::fill_n(product.output + row * product.output_stride, columns, 0.0F);
    }
    return Finish(product, whole);
  }
  const int64_t depth = product.right.rows;
  const double cost = ProductCost(rows, depth, columns);
  const auto parts =
      static_cast<int64_t>(std::min<double>(pool.num_threads(), cost / kMinPartCost));
  if (parts <= 1) return MultiplyPart(product, whole);
  int64_t across = ChooseColumnParts(rows, columns, parts);
  int64_t down = parts / across;
  // Smaller pieces let a thread that is ahead help one that is behind. They are cut the way that
  // reads nothing more often than the blocks would anyway.
  if (product.packed_right != nullptr) {
    const auto pieces = static_cast<int64_t>(
        std::clamp(cost / static_cast<double>(parts) / kMinPieceCost, 1.0, kMaxPieces));
    const int64_t blocks = depth * columns / across / kBlockSize;
    if (blocks > 2) {
      across *= std::min(pieces, blocks);
    } else if (across == 1) {
      down *= pieces;
    }
  }
  const auto multiply = [&](int64_t index, int /*thread*/) {
    MultiplyPart(product, {Share(rows, 1, index / across, down),
                           Share(columns, MultiplyLoops().panel_width, index % across, across)});
  };
  pool.RunTasks(down * across, multiply, cost);
}

}  // namespace runnel
