// Ops that count how often each value occurs.
#include <algorithm>
#include <cmath>

#include "core/op/gradient_refusal.h"
#include "kernels/common/iteration/combiners.h"
#include "kernels/common/iteration/elementwise.h"

namespace runnel::math {
namespace {

// The dimension for the bins, from the scalar input `index`.
StatusOr<int64_t> NumBins(ShapeContext& context, int index) {
  RN_RETURN_IF_ERROR(context.InputOfRank(index, 0).status());
  RN_ASSIGN_OR_RETURN(const std::optional<int64_t> size, context.InputAsInt(index));
  RN_REQUIRE(size.value_or(0) >= 0, "the number of bins must not be negative, but is ", *size);
  return size.value_or(kUnknownDim);
}

// Neighbouring values that are counted in the same row of the output.
struct RowRun {
  int64_t row;
  int64_t end;  // The index after the run's last value.
};

// Allocates the output, and adds each value's weight, or 1 if the last input is empty, to its bin.
// run_from(index of a value) gives the run that starts there. Values beyond the last bin are
// dropped.
Status CountValues(KernelContext& context, const Tensor& values,
                   FunctionRef<RowRun(int64_t)> run_from) {
  const Tensor& weights = context.input(context.num_inputs() - 1);
  const bool is_weighted = weights.num_elements() > 0;
  RN_REQUIRE(!is_weighted || weights.shape() == values.shape(),
             "the weights must be empty or have the values' shape ", values.shape(), ", but have ",
             weights.shape());
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  Tensor& bins = context.output(0);
  const int64_t num_bins = bins.dim(-1);
  const int64_t num_rows = bins.rank() == 2 ? bins.dim(0) : 1;
  const bool is_binary = context.attrs()["binary_output"].AsBool();
  return Dispatch<kFloatAndDouble | kIndexTypes>(bins.dtype(), [&]<typename T>() {
    std::ranges::fill(bins.flat<T>(), T{0});
    const T* terms = is_weighted ? weights.data<T>() : nullptr;
    return Dispatch<kIndexTypes>(
        values.dtype(), [&, num_bins, is_binary]<typename Index>() -> Status {
          const Index* numbers = values.data<Index>();
          for (int64_t i = 0; i < values.num_elements();) {
            const auto [row, end] = run_from(i);
            RN_REQUIRE(row >= 0 && row < num_rows, "value ", i, " is in row ", row, " of ",
                       num_rows);
            T* row_bins = bins.data<T>() + row * num_bins;
            int64_t next = i;
            for (; next < end && numbers[next] >= 0; ++next) {
              if (numbers[next] >= num_bins) continue;
              T& bin = row_bins[numbers[next]];
              bin = is_binary ? T{1} : Plus()(bin, terms != nullptr ? terms[next] : T{1});
            }
            i = next;
            RN_REQUIRE(i == end, "values must not be negative, but value ", i, " is ", numbers[i]);
          }
          return OkStatus();
        });
  });
}

Status BincountShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const int64_t num_bins, NumBins(context, 1));
  context.set_output(0, {num_bins});
  return OkStatus();
}

Status Bincount(KernelContext& context) {
  const Tensor& values = context.input(0);
  return CountValues(context, values, [&](int64_t) { return RowRun{0, values.num_elements()}; });
}

// A matrix is counted row by row.
Status SetBinsShape(ShapeContext& context, int64_t rank, int64_t num_rows, int size_input) {
  RN_ASSIGN_OR_RETURN(const int64_t num_bins, NumBins(context, size_input));
  RN_REQUIRE(rank <= 2, "the values must have rank 2 or less, but have rank ", rank);
  if (rank >= 0) context.set_output(0, rank == 2 ? Shape{num_rows, num_bins} : Shape{num_bins});
  return OkStatus();
}

Status DenseBincountShape(ShapeContext& context) {
  const PartialShape values = context.input(0);
  return SetBinsShape(context, values.rank(), values.dim(0), 1);
}

Status DenseBincount(KernelContext& context) {
  const Tensor& values = context.input(0);
  const int64_t width = values.rank() == 2 ? values.dim(1) : values.num_elements();
  return CountValues(context, values, [&](int64_t i) { return RowRun{i / width, i + width}; });
}

Status SparseBincountShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape indices, context.InputOfRank(0, 2));
  RN_ASSIGN_OR_RETURN(const PartialShape values, context.InputOfRank(1, 1));
  RN_ASSIGN_OR_RETURN(const PartialShape dims, context.InputOfRank(2, 1));
  RN_REQUIRE(indices.IsCompatibleWith({values.dim(0), dims.dim(0)}), "indices of shape ", indices,
             " do not fit values of shape ", values, " and a dense shape of shape ", dims);
  RN_REQUIRE(dims.dim(0) != 0, "the dense shape must not be empty");
  const Tensor* dense_shape = dims.dim(0) == 2 ? context.input_value(2) : nullptr;
  const bool knows_rows = dense_shape != nullptr && dense_shape->num_elements() > 0;
  return SetBinsShape(context, dims.dim(0), knows_rows ? IntAt(*dense_shape, 0) : kUnknownDim, 3);
}

Status SparseBincount(KernelContext& context) {
  const Tensor& indices = context.input(0);
  return CountValues(context, context.input(1), [&](int64_t i) {
    return RowRun{indices.dim(1) == 2 ? IntAt(indices, 2 * i) : 0, i + 1};
  });
}

Status RaggedBincountShape(ShapeContext& context) {
  const int64_t num_splits = context.input(0).num_elements();
  RN_REQUIRE(num_splits != 0, "the splits must not be empty");
  return SetBinsShape(context, 2, num_splits < 0 ? kUnknownDim : num_splits - 1, 2);
}

Status RaggedBincount(KernelContext& context) {
  const std::span<const int64_t> splits = context.input(0).flat<int64_t>();
  const Tensor& values = context.input(1);
  RN_REQUIRE(!splits.empty() && splits.front() == 0 && splits.back() == values.num_elements() &&
                 std::ranges::is_sorted(splits),
             "the splits must ascend from 0 to the number of values, ", values.num_elements());
  int64_t row = 0;
  return CountValues(context, values, [&](int64_t i) {
    while (splits[row + 1] <= i) ++row;
    return RowRun{row, splits[row + 1]};
  });
}

Status HistogramShape(ShapeContext& context) {
  RN_REQUIRE(context.input(1).IsCompatibleWith({2}), "the range must have the shape [2], but has ",
             context.input(1));
  RN_ASSIGN_OR_RETURN(const int64_t num_bins, NumBins(context, 2));
  RN_REQUIRE(num_bins != 0, "there must be at least one bin");
  context.set_output(0, {num_bins});
  return OkStatus();
}

// Values outside the range count toward the first or the last bin.
Status HistogramFixedWidth(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  const Tensor& values = context.input(0);
  const Tensor range = Converted(context.input(1), DType::kDouble);
  const double low = range.data<double>()[0];
  const double high = range.data<double>()[1];
  RN_REQUIRE(low < high, "the range must ascend, but is from ", low, " to ", high);
  Tensor counts = Tensor::Zeros(DType::kInt64, context.output(0).shape());
  const auto num_bins = static_cast<double>(counts.num_elements());
  const double width = high / num_bins - low / num_bins;
  const double offset = low / width;
  const double last_bin = num_bins - 1;
  int64_t* count_of = counts.data<int64_t>();
  bool has_nan = false;
  RN_RETURN_IF_ERROR(Dispatch<kFloatAndDouble | kIndexTypes>(values.dtype(), [&]<typename T>() {
    // Bins are found a batch ahead, so that no count waits for the division before it.
    constexpr int64_t kBatch = 256;
    using Pair [[gnu::vector_size(2 * sizeof(double))]] = double;
    int32_t bins[kBatch];
    for (int64_t begin = 0; begin < values.num_elements(); begin += kBatch) {
      const T* batch = values.data<T>() + begin;
      const int64_t size = std::min(kBatch, values.num_elements() - begin);
      for (int64_t i = 0; i < size; i += 2) {
        Pair bin = {static_cast<double>(batch[i]),
                    static_cast<double>(batch[std::min(i + 1, size - 1)])};
        bin = bin / width - offset;
        bin = bin > 0 ? bin : 0;
        bin = bin < last_bin ? bin : last_bin;
        bins[i] = static_cast<int32_t>(bin[0]);
        bins[i + 1] = static_cast<int32_t>(bin[1]);
      }
      for (int64_t i = 0; i < size; ++i) {
        ++count_of[bins[i]];
        has_nan |= batch[i] != batch[i];
      }
    }
  }));
  RN_REQUIRE(!has_nan, "the values must not hold NaN");
  context.set_output(0, Converted(counts, context.output_type(0)));
  return OkStatus();
}

constexpr OpEntry BincountOp(std::string_view name, std::string_view inputs, ShapeRule shape,
                             KernelFactory kernel) {
  return {.name = name,
          .inputs = inputs,
          .outputs = "output: T",
          .attrs =
              "Tidx: {int32, int64}; T: {int32, int64, float, double}; binary_output: bool = false",
          .shape = shape,
          .kernel = kernel,
          .gradient = RefuseContinuousInputs};
}

constexpr OpEntry kOps[] = {
    {.name = "Bincount",
     .inputs = "arr: int32; size: int32; weights: T",
     .outputs = "bins: T",
     .attrs = "T: {int32, int64, float, double}",
     .shape = BincountShape,
     .kernel = KernelFrom<Bincount>,
     .gradient = RefuseContinuousInputs},
    BincountOp("DenseBincount", "input: Tidx; size: Tidx; weights: T", DenseBincountShape,
               KernelFrom<DenseBincount>),
    BincountOp("SparseBincount",
               "indices: int64; values: Tidx; dense_shape: int64; size: Tidx; weights: T",
               SparseBincountShape, KernelFrom<SparseBincount>),
    BincountOp("RaggedBincount", "splits: int64; values: Tidx; size: Tidx; weights: T",
               RaggedBincountShape, KernelFrom<RaggedBincount>),
    {.name = "HistogramFixedWidth",
     .inputs = "values: T; value_range: T; nbins: int32",
     .outputs = "out: dtype",
     .attrs = "T: {int32, int64, float, double}; dtype: {int32, int64} = DT_INT32",
     .shape = HistogramShape,
     .kernel = KernelFrom<HistogramFixedWidth>,
     .gradient = NoGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel::math
