// How often each value occurs in each row of a dense, sparse or ragged tensor, as a sparse tensor.
#include <algorithm>

#include "core/op/gradient_refusal.h"
#include "core/op/op.h"
#include "kernels/common/sparse/row_splits.h"
#include "kernels/common/sparse/sparse_tensor.h"

namespace runnel {
namespace {

// The row of each value. A vector of values has no rows.
struct Rows {
  std::optional<int64_t> count;
  std::vector<int64_t> of_value;
};

template <typename T>
void AddWeights(const Tensor& weights, const Tensor& places, Tensor& sums) {
  for (int64_t i = 0; i < places.num_elements(); ++i) {
    sums.data<T>()[places.data<int64_t>()[i]] +=
        weights.num_elements() > 0 ? weights.data<T>()[i] : 1;
  }
}

// The last input holds a weight for each value, or nothing.
Status Count(KernelContext& context, const Tensor& values, const Rows& rows) {
  const AttrMap& attrs = context.attrs();
  const Tensor& weights = context.input(context.num_inputs() - 1);
  RN_REQUIRE(weights.num_elements() == 0 || weights.shape() == values.shape(), "the weights ",
             weights.shape(), " must have the shape of the values ", values.shape());
  const int64_t limit = attrs["maxlength"].AsInt();
  std::vector<int64_t> keys;
  std::vector<int64_t> kept;
  int64_t length = std::max<int64_t>(attrs["minlength"].AsInt(), 0);
  for (int64_t i = 0; i < values.num_elements(); ++i) {
    const int64_t value = IntAt(values, i);
    RN_REQUIRE(value >= 0, "the values must not be negative, but one is ", value);
    if (limit >= 0 && value >= limit) continue;
    if (rows.count) keys.push_back(rows.of_value[i]);
    keys.push_back(value);
    kept.push_back(i);
    length = std::max(length, SaturatingAdd(value, 1));
  }
  Shape shape = {limit >= 0 ? limit : length};
  if (rows.count) shape.insert(0, *rows.count);
  const DistinctRows distinct = FindDistinctRows(
      IntTensor(DType::kInt64, {std::ssize(kept), shape.rank()}, keys), context.threads());

  const bool is_float = kFloatTypes.contains(weights.dtype());
  Tensor sums = Tensor::Zeros(is_float ? DType::kDouble : DType::kUInt64, {distinct.rows.dim(0)});
  Tensor terms = Converted(weights.Reshaped({weights.num_elements()}), sums.dtype());
  if (terms.num_elements() > 0) terms = PickRows(terms, kept, context.threads());
  (is_float ? AddWeights<double> : AddWeights<uint64_t>)(terms, distinct.places, sums);
  if (attrs["binary_output"].AsBool()) {
    sums = Tensor::Vector<int32_t>(std::vector(sums.num_elements(), 1));
  }
  context.set_output(0, distinct.rows);
  context.set_output(1, Converted(sums, weights.dtype()));
  context.set_output(2, Tensor::Vector<int64_t>(shape));
  return OkStatus();
}

Status CountDense(KernelContext& context) {
  const Tensor& values = context.input(0);
  RN_REQUIRE(values.rank() == 1 || values.rank() == 2,
             "the values must be a vector or a matrix, but have the shape ", values.shape());
  if (values.rank() == 1) return Count(context, values, {});
  Rows rows = {values.dim(0)};
  for (int64_t i = 0; i < values.num_elements(); ++i) rows.of_value.push_back(i / values.dim(1));
  return Count(context, values, rows);
}

Status CountSparse(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const auto sparse, SparseIndices::ReadInBounds(context, 0));
  RN_REQUIRE(sparse.rank() > 0, "the sparse tensor must not be a scalar");
  if (sparse.rank() == 1) return Count(context, context.input(1), {});
  Rows rows = {sparse.dense_shape()[0]};
  for (int64_t i = 0; i < sparse.size(); ++i) rows.of_value.push_back(sparse[i][0]);
  return Count(context, context.input(1), rows);
}

Status CountRagged(KernelContext& context) {
  const Tensor& values = context.input(1);
  RN_ASSIGN_OR_RETURN(const std::vector<int64_t> splits,
                      ReadRowSplits(context.input(0), values.num_elements()));
  Rows rows = {std::ssize(splits) - 1};
  for (int64_t row = 0; row + 1 < std::ssize(splits); ++row) {
    rows.of_value.resize(splits[row + 1], row);
  }
  return Count(context, values, rows);
}

Status CountsShape(ShapeContext& context) {
  SetSparseOutput(context, {});
  return OkStatus();
}

constexpr OpEntry CountOp(std::string_view name, std::string_view inputs, KernelFactory kernel) {
  return {.name = name,
          .inputs = inputs,
          .outputs = "output_indices: int64; output_values: output_type; output_dense_shape: int64",
          .attrs =
              "T: {int32, int64}; minlength: int >= -1 = -1; maxlength: int >= -1 = -1; "
              "binary_output: bool; output_type: {int32, int64, float, double}",
          .shape = CountsShape,
          .kernel = kernel,
          .gradient = RefuseContinuousInputs};
}

constexpr OpEntry kOps[] = {
    CountOp("DenseCountSparseOutput", "values: T; weights: output_type", KernelFrom<CountDense>),
    CountOp("SparseCountSparseOutput",
            "indices: int64; values: T; dense_shape: int64; weights: output_type",
            KernelFrom<CountSparse>),
    CountOp("RaggedCountSparseOutput", "splits: int64; values: T; weights: output_type",
            KernelFrom<CountRagged>),
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
