// Takes a panel of queries at a time past all the keys.
//
// The scores of a tile are transposed: a row for each key, and a lane for each query. So the
// softmax needs no sums across lanes, the keys and values are read where they are, and the
// exponentials are already the packed panel of the second product.
#include "kernels/common/product/attention.h"

#include <algorithm>
#include <span>

#include "core/base/arithmetic.h"
#include "core/tensor/tensor.h"
#include "kernels/common/product/float_product.h"
#include "kernels/common/product/micro_kernel_choice.h"
#include "kernels/common/product/reduced_choice.h"
#include "kernels/simd/nn/loops.h"

namespace runnel {
namespace {

using Operand = simd::Strided<const float>;

// The scores of a tile, in floats, which leave room in the first-level cache for the queries.
constexpr int64_t kTileSize = int64_t{6} * 1024;

// Up to this many queries would leave most lanes idle.
constexpr int64_t kFewQueries = 3;

const simd::AttentionLoops& Loops() { return simd::Loops<simd::AttentionLoops>(); }

const float* ElementOf(const Operand& matrix, int64_t row, int64_t column) {
  return matrix.data + row * matrix.row_stride + column * matrix.column_stride;
}

Operand Transposed(const Operand& matrix) {
  return {matrix.data, matrix.column_stride, matrix.row_stride};
}

// The kernel of bfloat16, if the head's sizes and strides let that repay the rounding.
const simd::MicroKernel& FastestKernel(const AttentionSizes& sizes, const AttentionHead& head) {
  const auto is_dense = [](const Operand& matrix) {
    return matrix.row_stride == 1 || matrix.column_stride == 1;
  };
  const bool pays = BFloat16DotsAreFast() && std::min(sizes.queries, sizes.keys) >= 48 &&
                    std::min(sizes.depth, sizes.columns) >= 32 && is_dense(head.key) &&
                    is_dense(head.value);
  return pays ? *NarrowKernel(DType::kBFloat16, DType::kBFloat16) : FloatKernel();
}

// The matrix in words of bfloat16, each of which holds two neighbours of a row.
Operand Paired(const Operand& matrix, int64_t rows, int64_t columns, Tensor& words) {
  const int64_t pairs = CeilDiv(columns, 2);
  const bool is_by_rows = matrix.column_stride == 1;
  const int64_t stride = RoundUp(is_by_rows ? pairs : rows, 16);
  if (!words.has_value()) words = Tensor(DType::kFloat, {is_by_rows ? rows : pairs, stride});
  float* to = words.data<float>();
  if (is_by_rows) {
    Loops().pair_within_rows(matrix.data, matrix.row_stride, {to, rows, pairs, stride}, columns);
    return {to, stride, 1};
  }
  Loops().pair_within_columns(matrix.data, matrix.column_stride, {to, pairs, rows, stride},
                              columns);
  return {to, 1, stride};
}

// The scratch memory of one thread.
class TiledAttention {
 public:
  TiledAttention(const AttentionSizes& sizes, const simd::MicroKernel& kernel)
      : sizes_(sizes),
        kernel_(kernel),
        width_(FloatKernel().panel_width),
        tile_keys_(BlockLength(sizes.keys, kTileSize / width_, simd::kTileRows)),
        floats_(DType::kFloat, {sizes.depth + 2 * tile_keys_ + sizes.columns + 2, width_}),
        queries_(floats_.data<float>()),
        scores_(queries_ + sizes.depth * width_),
        operand_(scores_ + tile_keys_ * width_),
        mixed_(operand_ + tile_keys_ * width_),
        softmax_{mixed_ + sizes.columns * width_, mixed_ + (sizes.columns + 1) * width_} {}

  // The queries begin at a multiple of the panel's width.
  void Run(AttentionHead& head, Interval queries) {
    // The rows of one head are far apart, and so would crowd into a few sets of the caches.
    if (!is_narrow() && queries.size() > 2 * width_) {
      Gather(head.key, sizes_.depth, keys_);
      Gather(head.value, sizes_.columns, values_);
    }
    // Keys that are masked for all queries of a panel add nothing, as in half of causal attention.
    const auto may_mask = [](const ScoreStep& step) { return step.operand.column_stride != 0; };
    skips_masked_keys_ = head.after.empty() && std::ranges::any_of(head.before, may_mask) &&
                         AreFinite(head.value, {0, sizes_.keys});
    key_words_ = head.key;
    value_words_ = head.value;
    if (is_narrow()) {
      key_words_ = Paired(head.key, sizes_.keys, sizes_.depth, keys_);
      value_words_ =
          Transposed(Paired(Transposed(head.value), sizes_.columns, sizes_.keys, values_));
    }
    for (int64_t first = queries.begin; first < queries.end; first += width_) {
      RunPanel(head, {first, std::min(first + width_, queries.end)});
    }
  }

 private:
  bool is_narrow() const { return kernel_.word_depth > 1; }
  int64_t WordsFor(int64_t count) const { return CeilDiv(count, kernel_.word_depth); }

  // Turns the rows of a panel into those that the kernel reads.
  void MakeWords(float* panel, int64_t rows, int64_t lanes) const {
    if (is_narrow())
      Loops().pair_within_columns(panel, width_, {panel, WordsFor(rows), lanes, width_}, rows);
  }

  // False too if that would take long to tell.
  bool AreFinite(const Operand& value, Interval keys) const {
    if (const auto all = ContiguousRows(value, keys, sizes_.columns); !all.empty())
      return Loops().are_finite(all.data(), std::ssize(all));
    if (value.column_stride != 1) return false;
    for (int64_t row = keys.begin; row < keys.end; ++row) {
      if (!Loops().are_finite(ElementOf(value, row, 0), sizes_.columns)) return false;
    }
    return true;
  }

  void Gather(Operand& matrix, int64_t columns, Tensor& copy) const {
    if (matrix.column_stride != 1 || matrix.row_stride <= columns) return;
    if (!copy.has_value()) copy = Tensor(DType::kFloat, {sizes_.keys, columns});
    for (int64_t row = 0; row < sizes_.keys; ++row) {
      std::copy_n(ElementOf(matrix, row, 0), columns, copy.data<float>() + row * columns);
    }
    matrix = {copy.data<float>(), columns};
  }

  // Packs the transpose of some rows and columns of a matrix.
  static void PackTransposed(const Operand& matrix, Interval rows, Interval columns, float* panel) {
    MultiplyLoops().pack({ElementOf(matrix, rows.begin, columns.begin), columns.size(), rows.size(),
                          matrix.column_stride, matrix.row_stride},
                         nullptr, panel);
  }

  void Apply(std::span<const ScoreStep> steps, Interval queries, Interval keys) const {
    for (const ScoreStep& step : steps) {
      const Operand& matrix = step.operand;
      simd::ScoreOperand operand = {.data = ElementOf(matrix, queries.begin, keys.begin),
                                    .row_stride = matrix.column_stride,
                                    .varies_along_rows = matrix.row_stride != 0,
                                    .filler = step.filler};
      if (matrix.row_stride > 1) {
        PackTransposed(matrix, queries, keys, operand_);
        operand.data = operand_;
        operand.row_stride = width_;
      }
      Loops().adjust(step.operation, operand, {scores_, keys.size(), queries.size(), width_});
    }
  }

  void RunPanel(const AttentionHead& head, Interval queries) const {
    // Whole vectors, so that every lane that is read has been written.
    const int64_t lanes = RoundUp(queries.size(), std::min<int64_t>(16, width_ / 2));
    const int64_t depth = WordsFor(sizes_.depth);
    PackTransposed(head.query, queries, {0, sizes_.depth}, queries_);
    MakeWords(queries_, sizes_.depth, lanes);
    for (int64_t first = 0; first < sizes_.keys; first += tile_keys_) {
      const Interval keys = {first, std::min(first + tile_keys_, sizes_.keys)};
      const Interval value_rows = {WordsFor(keys.begin), WordsFor(keys.end)};
      kernel_.multiply({.rows = keys.size(),
                        .columns = lanes,
                        .left = {.data = ElementOf(key_words_, first, 0),
                                 .row_stride = key_words_.row_stride,
                                 .run_length = depth,
                                 .step = key_words_.column_stride},
                        .right = {queries_, width_},
                        .output = scores_,
                        .output_stride = width_,
                        .upcoming = ContiguousRows(value_words_, value_rows, sizes_.columns)});
      Apply(head.before, queries, keys);
      const int64_t weighted = Loops().exponentiate(
          {scores_, keys.size(), queries.size(), width_}, softmax_,
          {mixed_, first == 0 ? 0 : sizes_.columns, queries.size(), width_}, skips_masked_keys_);
      if (weighted == 0) continue;
      Apply(head.after, queries, keys);
      MakeWords(scores_, weighted, lanes);
      const Interval next = {keys.end, std::min(keys.end + tile_keys_, sizes_.keys)};
      kernel_.multiply({.rows = sizes_.columns,
                        .columns = lanes,
                        .left = {.data = ElementOf(value_words_, value_rows.begin, 0),
                                 .row_stride = value_words_.column_stride,
                                 .run_length = WordsFor(weighted),
                                 .step = value_words_.row_stride},
                        .right = {scores_, width_},
                        .output = mixed_,
                        .output_stride = width_,
                        .epilogue = {.residual = first == 0 ? nullptr : mixed_},
                        .upcoming = ContiguousRows(key_words_, next, depth)});
    }
    const simd::Strided<float>& output = head.output;
    Loops().write_rows({mixed_, sizes_.columns, queries.size(), width_}, softmax_.sums,
                       output.data + queries.begin * output.row_stride, output.row_stride,
                       output.column_stride);
  }

  // Empty if there are gaps between the rows.
  static std::span<const float> ContiguousRows(const Operand& matrix, Interval rows,
                                               int64_t columns) {
    if (matrix.row_stride != columns || matrix.column_stride != 1) return {};
    return std::span(ElementOf(matrix, rows.begin, 0), rows.size() * columns);
  }

  const AttentionSizes sizes_;
  const simd::MicroKernel& kernel_;
  const int64_t width_;
  const int64_t tile_keys_;
  Tensor floats_;
  float* const queries_;
  float* const scores_;
  float* const operand_;
  float* const mixed_;
  const simd::RunningSoftmax softmax_;
  Tensor keys_;
  Tensor values_;
  Operand key_words_;  // The head's keys and values, as the kernel reads them.
  Operand value_words_;
  bool skips_masked_keys_ = false;
};

// For a few queries, as in decoding, with a row of scores for each.
class RowAttention {
 public:
  RowAttention(const AttentionSizes& sizes, ThreadPool& pool)
      : sizes_(sizes),
        pool_(pool),
        stride_(RoundUp(sizes.keys, 16)),
        scores_(Tensor::Zeros(DType::kFloat, {sizes.queries, stride_})) {}

  // The elements of a row of the output must be adjacent.
  void Run(const AttentionHead& head) {
    float* scores = scores_.data<float>();
    const auto [heads, queries, keys, depth, columns] = sizes_;
    Multiply({.rows = queries,
              .left = {.data = head.query.data,
                       .row_stride = head.query.row_stride,
                       .run_length = depth,
                       .step = head.query.column_stride},
              .right = {head.key.data, depth, keys, head.key.column_stride, head.key.row_stride},
              .output = scores,
              .output_stride = stride_},
             pool_);
    Apply(head.before);
    for (float* row = scores; row < scores + queries * stride_; row += stride_) {
      simd::Loops<simd::NnLoops>().softmax(row, row, 1, keys);
    }
    Apply(head.after);
    const Operand& value = head.value;
    Multiply({.rows = queries,
              .left = {.data = scores, .row_stride = stride_, .run_length = keys},
              .right = {value.data, keys, columns, value.row_stride, value.column_stride},
              .output = head.output.data,
              .output_stride = head.output.row_stride},
             pool_);
  }

 private:
  void Apply(std::span<const ScoreStep> steps) {
    for (const auto& [operation, operand, filler] : steps) {
      Loops().adjust(operation,
                     {operand.data, operand.row_stride, operand.column_stride != 0, filler},
                     {scores_.data<float>(), sizes_.queries, sizes_.keys, stride_});
    }
  }

  const AttentionSizes sizes_;
  ThreadPool& pool_;
  const int64_t stride_;
  Tensor scores_;
};

}  // namespace

void Attend(const AttentionSizes& sizes, FunctionRef<void(int64_t, AttentionHead&)> find_head,
            Precision permitted, ThreadPool& pool) {
  const auto cost = [&](int64_t queries) {
    return ProductCost(queries, sizes.depth + sizes.columns + 16, sizes.keys) / 2;
  };
  AttentionHead first_head;
  if (sizes.queries <= kFewQueries || permitted != Precision::kFloat32) find_head(0, first_head);
  if (sizes.queries <= kFewQueries && first_head.output.column_stride <= 1) {
    return pool.ParallelFor(sizes.heads, 4 * cost(sizes.queries), [&](int64_t begin, int64_t end) {
      RowAttention attention(sizes, pool);
      AttentionHead head;
      for (int64_t index = begin; index < end; ++index) {
        find_head(index, head);
        attention.Run(head);
      }
    });
  }

  const simd::MicroKernel& kernel =
      permitted == Precision::kFloat32 ? FloatKernel() : FastestKernel(sizes, first_head);
  if (kernel.word_depth > 1) NoteStepPrecision(Precision::kBFloat16);
  const int64_t width = kernel.panel_width;
  const int64_t panels = CeilDiv(sizes.queries, width);
  const double panel_cost = cost(std::clamp<int64_t>(sizes.queries, 16, width));
  pool.ParallelFor(sizes.heads * panels, panel_cost, [&](int64_t begin, int64_t end) {
    TiledAttention attention(sizes, kernel);
    AttentionHead head;
    for (int64_t index = begin / panels; index * panels < end; ++index) {
      find_head(index, head);
      attention.Run(head, {std::max<int64_t>(0, begin - index * panels) * width,
                           std::min(sizes.queries, (end - index * panels) * width)});
    }
  });
}

}  // namespace runnel
