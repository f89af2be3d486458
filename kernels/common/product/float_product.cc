// Chooses how each part of a float product reads its right operand.
#include "kernels/common/product/float_product.h"

#include <algorithm>

#include "core/base/arithmetic.h"
#include "core/tensor/tensor.h"
#include "kernels/common/product/paired_product.h"
#include "kernels/common/product/plain_product.h"
#include "kernels/common/product/reduced_product.h"

namespace runnel {
namespace {

using simd::kTileRows;

// A band of the left operand, which stays in the last-level cache while the blocks go by.
constexpr int64_t kBandSize = int64_t{512} * 1024;

// The depth of a block. Deep blocks spare passes over the output. One that is read in place is few
// enough rows for the processor to prefetch.
constexpr int64_t kPrepackedDepth = 2048;
constexpr int64_t kInPlaceDepth = 16;

// The product of some of the left operand's columns with as many rows of the right one.
simd::Product Slice(const FloatProduct& product, const ProductPart& part, Interval depth) {
  const int64_t offset = part.rows.begin * product.output_stride + part.columns.begin;
  simd::Product slice = {.rows = part.rows.size(),
                         .columns = part.columns.size(),
                         .left = product.left.From(part.rows.begin),
                         .output = product.output + offset,
                         .output_stride = product.output_stride};
  simd::LeftOperand& left = slice.left;
  if (left.run_offsets.size() == 1) {
    left.data += depth.begin * left.step;
    left.run_length = depth.size();
  } else {
    left.run_offsets =
        left.run_offsets.subspan(depth.begin / left.run_length, depth.size() / left.run_length);
  }
  slice.epilogue = EpilogueOfSlice(product.epilogue.At(offset, part.columns.begin), depth,
                                   product.right.rows, slice.output);
  return slice;
}

// How deep the blocks are: whole runs, if the left operand has several.
int64_t BlockDepth(const FloatProduct& product, int64_t limit) {
  const simd::LeftOperand& left = product.left;
  return BlockLength(product.right.rows, limit, left.run_offsets.size() == 1 ? 1 : left.run_length);
}

// Calls body(block, depth) for the blocks of `part`.
template <typename Body>
void ForEachBlock(const FloatProduct& product, const ProductPart& part, int64_t block_depth,
                  int64_t block_width, const Body& body) {
  const int64_t depth = product.right.rows;
  const int64_t band_height =
      block_width >= part.columns.size() && block_depth == depth
          ? part.rows.size()
          : BlockLength(part.rows.size(), std::max<int64_t>(kBandSize / block_depth, 256),
                        kTileRows);
  ForEachBlock(part, depth, {band_height, block_depth, block_width}, body);
}

void MultiplyPrepacked(const FloatProduct& product, const ProductPart& part) {
  const simd::MicroKernel& kernel = FloatKernel();
  const int64_t width = kernel.panel_width;
  const int64_t depth = product.right.rows;
  const int64_t block_depth = BlockDepth(product, kPrepackedDepth);
  // Blocks only help where several strips of rows pass over them.
  const bool is_one_block =
      part.rows.size() <= kTileRows || depth * part.columns.size() <= 2 * kRightBlockSize;
  const int64_t block_width =
      is_one_block ? part.columns.size()
                   : BlockLength(part.columns.size(), kRightBlockSize / block_depth, width);
  const PackedRight right = {product.packed_right, depth, product.right.columns, width};
  ForEachBlock(product, part, block_depth, block_width,
               [&](const ProductPart& block, Interval slice_depth) {
                 simd::Product slice = Slice(product, block, slice_depth);
                 right.Supply(block.columns, slice_depth, block_width, slice);
                 kernel.multiply(slice);
               });
}

const float* Element(const simd::Matrix& matrix, int64_t row, int64_t column) {
  return matrix.data + row * matrix.row_stride + column * matrix.column_stride;
}

void MultiplyPacking(const FloatProduct& product, const ProductPart& part) {
  const simd::MicroKernel& kernel = FloatKernel();
  const int64_t width = kernel.panel_width;
  const simd::Matrix& right = product.right;
  const int64_t block_depth = BlockDepth(product, kPackedDepth);
  const int64_t block_width =
      BlockLength(part.columns.size(), kRightBlockSize / block_depth, width);
  Tensor panels(DType::kFloat, {PackedSize(block_depth, block_width)});
  ForEachBlock(
      product, part, block_depth, block_width, [&](const ProductPart& block, Interval depth) {
        MultiplyLoops().pack({Element(right, depth.begin, block.columns.begin), depth.size(),
                              block.columns.size(), right.row_stride, right.column_stride},
                             nullptr, panels.data<float>());
        simd::Product slice = Slice(product, block, depth);
        slice.right = {panels.data<float>(), width, depth.size() * width};
        kernel.multiply(slice);
      });
}

// For so few rows that packing would cost more than it saves. The columns fill whole panels.
void MultiplyInPlace(const FloatProduct& product, const ProductPart& part) {
  const simd::MicroKernel& kernel = FloatKernel();
  const simd::Matrix& right = product.right;
  const bool is_dense =
      right.row_stride == right.columns && right.columns - part.columns.size() < kernel.panel_width;
  const int64_t limit = std::max(kInPlaceDepth, kRightBlockSize / 8 / part.columns.size());
  ForEachBlock(product, part, BlockDepth(product, limit), part.columns.size(),
               [&](const ProductPart& block, Interval depth) {
                 simd::Product slice = Slice(product, block, depth);
                 slice.right = {Element(right, depth.begin, block.columns.begin), right.row_stride,
                                kernel.panel_width};
                 // The processor's own prefetching loses track of rows that are read in pieces.
                 if (const int64_t rest = right.rows - depth.end; is_dense && rest > 0) {
                   slice.upcoming = {
                       Element(right, depth.end, 0),
                       static_cast<size_t>(std::min(rest, depth.size()) * right.columns)};
                 }
                 kernel.multiply(slice);
               });
}

void Finish(const FloatProduct& product, const ProductPart& part) {
  const int64_t offset = part.rows.begin * product.output_stride + part.columns.begin;
  MultiplyLoops().finish(product.epilogue.At(offset, part.columns.begin), product.output + offset,
                         part.rows.size(), part.columns.size(), product.output_stride);
}

// Dot products of all the rows with one column after another.
void MultiplyNarrow(const FloatProduct& product, const ProductPart& part) {
  constexpr int64_t kBandHeight = 32;
  for (int64_t row = part.rows.begin; row < part.rows.end; row += kBandHeight) {
    const ProductPart band = {{row, std::min(row + kBandHeight, part.rows.end)}, part.columns};
    for (int64_t column = part.columns.begin; column < part.columns.end; ++column) {
      MultiplyLoops().dot_rows(
          product.left.From(row), band.rows.size(), Element(product.right, 0, column),
          product.output + row * product.output_stride + column, product.output_stride);
    }
    Finish(product, band);
  }
}

// Dot products of all the columns with the few rows, in one pass over the columns.
void MultiplyFlat(const FloatProduct& product, const ProductPart& part) {
  const simd::LeftOperand& left = product.left;
  const int64_t rows_at_once = left.row_offsets == nullptr ? part.rows.size() : 1;
  for (int64_t row = part.rows.begin; row < part.rows.end; row += rows_at_once) {
    AddProduct<float>(
        {rows_at_once,
         product.right.rows,
         part.columns.size(),
         {left.data + left.RowOffset(row) + left.run_offsets[0], left.row_stride},
         {Element(product.right, 0, part.columns.begin), 1, product.right.column_stride},
         {product.output + row * product.output_stride + part.columns.begin, product.output_stride},
         simd::Update::kSet});
  }
  Finish(product, part);
}

void MultiplyPart(const FloatProduct& product, const ProductPart& part) {
  if (product.pairings != nullptr) return MultiplyPaired(product, part);
  if (product.packed_right != nullptr) return MultiplyPrepacked(product, part);
  const simd::LeftOperand& left = product.left;
  const simd::Matrix& right = product.right;
  if (right.row_stride == 1) {
    if (PrefersColumns(left, right.columns)) return MultiplyNarrow(product, part);
    if (product.rows <= 4 && left.step == 1 && left.run_offsets.size() == 1) {
      return MultiplyFlat(product, part);
    }
  }
  ProductPart rest = part;
  if (right.column_stride == 1 && part.rows.size() <= 2 * kTileRows) {
    rest.columns.begin = part.columns.end - part.columns.size() % FloatKernel().panel_width;
    const ProductPart whole_panels = {part.rows, {part.columns.begin, rest.columns.begin}};
    if (whole_panels.columns.size() > 0) MultiplyInPlace(product, whole_panels);
  }
  if (rest.columns.size() > 0) MultiplyPacking(product, rest);
}

// Whether a right operand that is not packed is used so often that pairing repays its survey.
bool RepaysSurvey(const FloatProduct& product, const ThreadPool& pool) {
  constexpr int64_t kMinRowsPerThread = 192;
  constexpr int64_t kMinSide = 192;
  constexpr int64_t kMaxPackedSize = int64_t{16} << 20;
  const simd::Matrix& right = product.right;
  return product.packed_right == nullptr &&
         product.rows >= kMinRowsPerThread * pool.num_threads() &&
         std::min(right.rows, right.columns) >= kMinSide &&
         right.rows * right.columns <= kMaxPackedSize && PairingPays(product);
}

void PackAndMultiply(FloatProduct product, ThreadPool& pool) {
  const simd::Matrix& right = product.right;
  Tensor panels(DType::kFloat, {PackedSize(right.rows, right.columns)});
  MultiplyLoops().pack(right, nullptr, panels.data<float>());
  const Tensor pairings = SurveyPairings(panels.data<float>(), right.rows, right.columns);
  product.packed_right = panels.data<float>();
  if (pairings.num_elements() > 0) product.pairings = pairings.data<float>();
  Multiply(product, pool);
}

}  // namespace

simd::Epilogue EpilogueOfSlice(simd::Epilogue whole, Interval slice, int64_t depth,
                               const float* output) {
  if (slice.begin > 0) {
    whole.bias = nullptr;
    whole.residual = output;
  }
  if (slice.end < depth) whole.activation = simd::Activation::kNone;
  return whole;
}

int64_t PackedSize(int64_t rows, int64_t columns) {
  return rows * RoundUp(columns, FloatKernel().panel_width);
}

bool PrefersColumns(const simd::LeftOperand& left, int64_t columns) {
  return left.step == 1 && columns <= kMaxNarrowColumns && left.run_length >= 4 * columns &&
         left.depth() >= 16 * columns;
}

void Multiply(const FloatProduct& product, ThreadPool& pool) {
  if (product.reduced_right != nullptr)
    return MultiplyReduced(product, *product.reduced_right, pool);
  const int64_t rows = product.rows;
  const int64_t columns = product.right.columns;
  const ProductPart whole = {{0, rows}, {0, columns}};
  if (MultiplyIfTiny(product, pool)) return;
  if (product.right.rows == 0) {
    for (int64_t row = 0; row < rows; ++row) {
      std::fill_n(product.output + row * product.output_stride, columns, 0.0F);
    }
    return Finish(product, whole);
  }
  if (RepaysSurvey(product, pool)) return PackAndMultiply(product, pool);
  ForEachPart(FloatKernel(), {rows, product.right.rows, columns}, product.packed_right != nullptr,
              pool, [&](const ProductPart& part) { MultiplyPart(product, part); });
}

}  // namespace runnel
