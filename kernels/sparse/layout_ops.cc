// Ops that rearrange the entries of a sparse tensor, or make it dense.
#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "core/op/op.h"
#include "kernels/common/arguments/index_values.h"
#include "kernels/common/movement/gather.h"
#include "kernels/common/movement/run_copier.h"
#include "kernels/common/movement/strided_copy.h"
#include "kernels/common/sparse/row_order.h"
#include "kernels/common/sparse/sparse_tensor.h"

namespace runnel {
namespace {

Status ToDenseShape(ShapeContext& context) {
  RN_RETURN_IF_ERROR(context.InputOfRank(1, 1).status());
  RN_ASSIGN_OR_RETURN(PartialShape shape, context.InputAsShape(1));
  context.set_output(0, std::move(shape));
  return OkStatus();
}

Status SparseToDense(KernelContext& context) {
  const Tensor& indices = context.input(0);
  const Tensor& values = context.input(2);
  const Tensor& default_value = context.input(3);
  Shape matrix = indices.shape();  // A scalar or a vector indexes a vector.
  while (matrix.rank() < 2) matrix.push_back(1);
  RN_ASSIGN_OR_RETURN(const auto sparse,
                      SparseIndices::Read(indices.Reshaped(matrix), context.input(1)));
  RN_REQUIRE(values.rank() == 0 || values.shape() == Shape{sparse.size()},
             "sparse_values must have the shape [] or [", sparse.size(), "], but has ",
             values.shape());
  RN_REQUIRE(default_value.rank() == 0, "default_value must be a scalar, but has shape ",
             default_value.shape());
  RN_RETURN_IF_ERROR(sparse.CheckBounds());

  Tensor& dense = context.Allocate(0, sparse.dense_shape());
  FillWith(default_value, dense, context.threads());
  const size_t size = ElementSize(dense.dtype());
  const size_t step = values.rank() == 0 ? 0 : size;
  bool ascends = true;
  WithRunCopier(dense.dtype(), 1, [&](const auto& copy) {
    const auto scatter = [=, from = values.bytes(), to = dense.bytes(),
                          count = sparse.size()](auto place_of) {
      int64_t least_step = 1;
      for (int64_t i = 0, place = -1; i < count; ++i) {
        const int64_t before = std::exchange(place, place_of(i));
        least_step = std::min(least_step, place - before);
        copy(from + i * step, to + place * size);
      }
      return least_step > 0;
    };
    const auto in_matrix = [at = sparse.matrix().data<int64_t>(),
                            width = sparse.rank() == 2 ? dense.dim(1) : 0](int64_t i) {
      return at[2 * i] * width + at[2 * i + 1];
    };
    ascends = sparse.rank() == 2
                  ? scatter(in_matrix)
                  : scatter([&](int64_t i) { return FlatIndex(sparse[i], dense.shape()); });
  });
  return ascends || !context.attrs()["validate_indices"].AsBool() ? OkStatus()
                                                                  : sparse.CheckOrder();
}

void ToDenseGradient(GradientContext& context) {
  Builder& builder = context.builder();
  const Value matrix = Apply("Pack", {builder.Int(-1), Apply("Size", {context.input(1)})});
  const Value at_entries =
      Apply("GatherNd", {context.gradient(), Apply("Reshape", {context.input(0), matrix})});
  context.Set(2, SumLike(at_entries, context.input(2)));
  if (context.wants(3)) context.Set(3, TotalOf(context.gradient()) - TotalOf(at_entries));
}

Status ReshapeShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape indices, context.InputOfRank(0, 2));
  RN_RETURN_IF_ERROR(context.InputOfRank(1, 1).status());
  RN_ASSIGN_OR_RETURN(const PartialShape new_shape, context.InputOfRank(2, 1));
  context.set_output(0, {indices.dim(0), new_shape.dim(0)});
  context.set_output(1, new_shape);
  return OkStatus();
}

// `shape`, in which one dimension may be -1, as a shape of `size` elements.
StatusOr<Shape> ShapeOfSize(const Shape& shape, int64_t size) {
  Shape resolved = shape;
  if (int64_t* open = std::ranges::find(resolved, -1); open != resolved.end()) {
    *open = 1;
    RN_ASSIGN_OR_RETURN(const int64_t known, CountElements(resolved));
    RN_REQUIRE(known > 0, "the -1 in ", shape, " could stand for any size");
    *open = size / known;
  }
  RN_ASSIGN_OR_RETURN(const int64_t count, CountElements(resolved));
  RN_REQUIRE(count == size, "cannot reshape ", size, " dense elements to ", shape);
  return resolved;
}

Status SparseReshape(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  RN_ASSIGN_OR_RETURN(const auto sparse, SparseIndices::Read(context.input(0), context.input(1)));
  RN_ASSIGN_OR_RETURN(const int64_t size, CountElements(sparse.dense_shape()));
  RN_ASSIGN_OR_RETURN(const Shape shape, ShapeOfSize(IntsAsShape(context.input(2)), size));
  std::ranges::copy(shape, context.output(1).data<int64_t>());
  if (shape == sparse.dense_shape()) {
    context.set_output(0, context.input(0));
    return OkStatus();
  }
  RN_RETURN_IF_ERROR(sparse.CheckBounds());
  int64_t* out = context.output(0).data<int64_t>();
  for (int64_t i = 0; i < sparse.size(); ++i) {
    out = std::ranges::copy(CoordinatesOf(FlatIndex(sparse[i], sparse.dense_shape()), shape), out)
              .out;
  }
  return OkStatus();
}

Status ReorderShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const SparseSizes sizes, SparseInput(context, 0));
  SetSparseOutput(context, sizes);
  return OkStatus();
}

Status SparseReorder(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const auto sparse,
                      SparseIndices::Read(context.input(0), context.input(1), context.input(2)));
  const std::vector<int64_t> order = SortedRows(sparse.matrix());
  context.set_output(0, PickRows(context.input(0), order, context.threads()));
  context.set_output(1, PickRows(context.input(1), order, context.threads()));
  return OkStatus();
}

void ReorderGradient(GradientContext& context) {
  Builder& builder = context.builder();
  const Value entries = Iota(Apply("Size", {context.input(1)}));
  const Value order =
      builder.ApplyAll("SparseReorder", 2, {context.input(0), entries, context.input(2)})[1];
  context.Set(1, Apply("GatherV2",
                       {context.gradient(1), Apply("InvertPermutation", {order}), builder.Int(0)}));
}

Status FillEmptyRowsShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const SparseSizes sizes, SparseInput(context, 0));
  RN_RETURN_IF_ERROR(context.InputOfRank(3, 0).status());
  RN_REQUIRE(sizes.rank != 0, "dense_shape must not be empty");
  RN_ASSIGN_OR_RETURN(const PartialShape dense_shape, context.InputAsShape(2));
  context.set_output(0, {kUnknownDim, sizes.rank});
  context.set_output(1, {kUnknownDim});
  context.set_output(2, {dense_shape.dim(0)});
  context.set_output(3, {sizes.count});
  return OkStatus();
}

// The entries come out grouped by row, and in their given order within each.
// The numbers of the entries in the order of their rows, which must be valid. It is stable.
Tensor OrderByRow(const SparseIndices& sparse) {
  std::vector<int64_t> starts(sparse.dense_shape()[0] + 1);
  for (int64_t i = 0; i < sparse.size(); ++i) ++starts[sparse[i][0] + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Tensor order(DType::kInt64, {sparse.size()});
  for (int64_t i = 0; i < sparse.size(); ++i) order.data<int64_t>()[starts[sparse[i][0]]++] = i;
  return order;
}

Status FillEmptyRows(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  RN_ASSIGN_OR_RETURN(const auto sparse, SparseIndices::Read(context.input(0), context.input(2)));
  const int64_t rows = sparse.dense_shape()[0];
  const int64_t count = sparse.size();
  const int64_t rank = sparse.rank();
  const int64_t* given = sparse.matrix().data<int64_t>();
  const std::span<bool> is_empty = context.Allocate(2, {rows}).flat<bool>();
  std::ranges::fill(is_empty, true);
  bool is_sorted = true;
  for (int64_t i = 0, last = 0; i < count; ++i) {
    const int64_t row = given[i * rank];
    RN_REQUIRE(row >= 0 && row < rows, "indices[", i, "] is in row ", row, ", but there are ", rows,
               " rows");
    is_empty[row] = false;
    is_sorted &= std::exchange(last, row) <= row;
  }
  const Tensor sorted = is_sorted ? Tensor() : OrderByRow(sparse);
  const int64_t* order = is_sorted ? nullptr : sorted.data<int64_t>();

  const int64_t total = count + std::ranges::count(is_empty, true);
  int64_t* indices = context.Allocate(0, {total, rank}).data<int64_t>();
  Tensor& values = context.Allocate(1, {total});
  int64_t* places = context.Allocate(3, {count}).data<int64_t>();
  const size_t size = ElementSize(values.dtype());
  const char* from = context.input(1).bytes();
  const char* fallback = context.input(3).bytes();
  WithRunCopier(values.dtype(), 1, [=, to = values.bytes()](const auto& copy) {
    int64_t place = 0;
    const auto fill = [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row, ++place) {
        std::fill_n(indices + place * rank, rank, 0);
        indices[place * rank] = row;
        copy(fallback, to + place * size);
      }
    };
    int64_t last_row = -1;
    for (int64_t k = 0; k < count; ++k, ++place) {
      const int64_t i = order != nullptr ? order[k] : k;
      const int64_t* index = given + i * rank;
      fill(std::exchange(last_row, index[0]) + 1, index[0]);
      places[i] = place;
      indices[place * rank] = index[0];
      indices[place * rank + rank - 1] = index[rank - 1];
      for (int64_t axis = 1; axis < rank - 1; ++axis) indices[place * rank + axis] = index[axis];
      copy(from + i * size, to + place * size);
    }
    fill(last_row + 1, rows);
  });
  return OkStatus();
}

void FillEmptyRowsGradient(GradientContext& context) {
  const std::vector<Value> gradients = context.builder().ApplyAll(
      "SparseFillEmptyRowsGrad", 2, {context.output(3), context.gradient(1)});
  context.Set(1, gradients[0]);
  context.Set(3, gradients[1]);
}

Status FillEmptyRowsGradShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape places, context.InputOfRank(0, 1));
  RN_RETURN_IF_ERROR(context.InputOfRank(1, 1).status());
  context.set_output(0, places);
  context.set_output(1, PartialShape::Scalar());
  return OkStatus();
}

// The default value gets the sum of the gradients at the entries that were filled in.
std::vector<Value> FillEmptyRowsGrad(Builder& builder, std::span<const Value> inputs,
                                     const AttrMap&) {
  const Value places = inputs[0];
  const Value gradient = inputs[1];
  const Value zero = builder.Int(0, DType::kInt64);
  const Value count = Apply("Size", {gradient}, {{"out_type", DType::kInt64}});
  const Value filled = Apply("ListDiff", {Iota(count), places});
  return {Apply("GatherV2", {gradient, places, zero}),
          Apply("Sum", {Apply("GatherV2", {gradient, filled, zero}), zero})};
}

void FillEmptyRowsGradGradient(GradientContext& context) {
  const Value filled = Apply("Fill", {ShapeVector(context.input(1)), context.gradient(1)});
  const Value places = Apply("ExpandDims", {context.input(0), context.builder().Int(1)});
  context.Set(1, Apply("TensorScatterUpdate", {filled, places, context.gradient(0)}));
}

Status RaggedFillShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape row_ids, context.InputOfRank(0, 1));
  RN_RETURN_IF_ERROR(context.InputOfRank(2, 0).status());
  for (int i = 0; i < 3; ++i) context.set_output(i, {kUnknownDim});
  context.set_output(3, row_ids);
  return OkStatus();
}

// Row ids are the indices of a sparse vector.
std::vector<Value> RaggedFill(Builder& builder, std::span<const Value> inputs, const AttrMap&) {
  const auto with_last_axis = [&](Value value) {
    return Apply("ExpandDims", {value, builder.Int(-1)});
  };
  std::vector<Value> filled = builder.ApplyAll(
      "SparseFillEmptyRows", 4,
      {with_last_axis(inputs[0]), inputs[1], with_last_axis(inputs[2]), inputs[3]});
  filled[0] = Flattened(filled[0]);
  return filled;
}

constexpr OpEntry FillGradOp(std::string_view name) {
  return {.name = name,
          .inputs = "reverse_index_map: int64; grad_values: T",
          .outputs = "d_values: T; d_default_value: T",
          .attrs = "T: type",
          .shape = FillEmptyRowsGradShape,
          .expansion = FillEmptyRowsGrad,
          .gradient = FillEmptyRowsGradGradient};
}

constexpr OpEntry kOps[] = {
    {.name = "SparseToDense",
     .inputs =
         "sparse_indices: Tindices; output_shape: Tindices; sparse_values: T; default_value: T",
     .outputs = "dense: T",
     .attrs = "validate_indices: bool = true; T: type; Tindices: {int32, int64}",
     .shape = ToDenseShape,
     .kernel = KernelFrom<SparseToDense>,
     .gradient = ToDenseGradient},
    {.name = "SparseReshape",
     .inputs = "input_indices: int64; input_shape: int64; new_shape: int64",
     .outputs = "output_indices: int64; output_shape: int64",
     .shape = ReshapeShape,
     .kernel = KernelFrom<SparseReshape>,
     .gradient = NoGradient},
    {.name = "SparseReorder",
     .inputs = "input_indices: int64; input_values: T; input_shape: int64",
     .outputs = "output_indices: int64; output_values: T",
     .attrs = "T: type",
     .shape = ReorderShape,
     .kernel = KernelFrom<SparseReorder>,
     .gradient = ReorderGradient},
    {.name = "SparseFillEmptyRows",
     .inputs = "indices: int64; values: T; dense_shape: int64; default_value: T",
     .outputs = "output_indices: int64; output_values: T; empty_row_indicator: bool; "
                "reverse_index_map: int64",
     .attrs = "T: type",
     .shape = FillEmptyRowsShape,
     .kernel = KernelFrom<FillEmptyRows>,
     .gradient = FillEmptyRowsGradient},
    {.name = "RaggedFillEmptyRows",
     .inputs = "value_rowids: int64; values: T; nrows: int64; default_value: T",
     .outputs = "output_value_rowids: int64; output_values: T; empty_row_indicator: bool; "
                "reverse_index_map: int64",
     .attrs = "T: type",
     .shape = RaggedFillShape,
     .expansion = RaggedFill,
     .gradient = FillEmptyRowsGradient},
    FillGradOp("SparseFillEmptyRowsGrad"),
    FillGradOp("RaggedFillEmptyRowsGrad"),
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
