// Checks on sparse tensors, before and during a run.
#include "kernels/common/sparse/sparse_tensor.h"

#include <algorithm>
#include <numeric>

#include "kernels/common/movement/gather.h"

namespace runnel {

Status CheckIndicesAreBacked(const Tensor& indices) {
  constexpr int64_t kMaxScalarEntries = 1 << 20;
  RN_REQUIRE(indices.dim(1) > 0 || indices.dim(0) <= kMaxScalarEntries, "a sparse scalar has ",
             indices.dim(0), " entries, above the limit of ", kMaxScalarEntries);
  return OkStatus();
}

StatusOr<SparseIndices> SparseIndices::Read(const Tensor& indices, const Tensor& dense_shape) {
  RN_REQUIRE(indices.rank() == 2 && dense_shape.rank() == 1 && indices.dim(1) == dense_shape.dim(0),
             "a sparse tensor needs indices of shape [n,rank] and a dense shape of shape [rank], "
             "but has ",
             indices.shape(), " and ", dense_shape.shape());
  RN_REQUIRE(dense_shape.dim(0) <= kMaxRank, "a sparse tensor has rank ", dense_shape.dim(0),
             ", above ", kMaxRank);
  RN_RETURN_IF_ERROR(CheckIndicesAreBacked(indices));
  SparseIndices sparse;
  sparse.indices_ = Converted(indices, DType::kInt64);
  sparse.dense_shape_ = IntsAsShape(dense_shape);
  RN_REQUIRE(std::ranges::all_of(sparse.dense_shape_, [](int64_t dim) { return dim >= 0; }),
             "the dense shape ", sparse.dense_shape_, " has a negative dimension");
  return sparse;
}

StatusOr<SparseIndices> SparseIndices::Read(const Tensor& indices, const Tensor& values,
                                            const Tensor& dense_shape) {
  RN_ASSIGN_OR_RETURN(SparseIndices sparse, Read(indices, dense_shape));
  RN_REQUIRE(values.shape() == Shape{sparse.size()}, "a sparse tensor has ", sparse.size(),
             " indices, but values of shape ", values.shape());
  return sparse;
}

StatusOr<SparseIndices> SparseIndices::ReadInBounds(const KernelContext& context, int first) {
  RN_ASSIGN_OR_RETURN(SparseIndices sparse, Read(context.input(first), context.input(first + 1),
                                                 context.input(first + 2)));
  RN_RETURN_IF_ERROR(sparse.CheckBounds());
  return sparse;
}

Status SparseIndices::CheckBounds() const {
  const auto is_within = [](int64_t coordinate, int64_t dim) {
    return coordinate >= 0 && coordinate < dim;
  };
  for (int64_t i = 0; i < size(); ++i) {
    RN_REQUIRE(std::ranges::equal((*this)[i], dense_shape_, is_within), "indices[", i,
               "] = ", Shape((*this)[i]), " is out of bounds for the shape ", dense_shape_);
  }
  return OkStatus();
}

Status SparseIndices::CheckOrder() const {
  for (int64_t i = 1; i < size(); ++i) {
    const Coordinates before = (*this)[i - 1];
    const Coordinates here = (*this)[i];
    RN_REQUIRE(std::ranges::lexicographical_compare(before, here), "indices[", i,
               "] = ", Shape(here),
               std::ranges::equal(before, here) ? " is repeated" : " is out of order");
  }
  return OkStatus();
}

std::vector<int64_t> SortedRows(const Tensor& matrix) {
  std::vector<int64_t> order(matrix.dim(0));
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](int64_t a, int64_t b) {
    return std::ranges::lexicographical_compare(RowOf(matrix, a), RowOf(matrix, b));
  });
  return order;
}

DistinctRows FindDistinctRows(const Tensor& matrix, ThreadPool& threads) {
  Tensor places(DType::kInt64, {matrix.dim(0)});
  std::vector<int64_t> firsts;
  for (const int64_t row : SortedRows(matrix)) {
    if (firsts.empty() || !std::ranges::equal(RowOf(matrix, firsts.back()), RowOf(matrix, row))) {
      firsts.push_back(row);
    }
    places.data<int64_t>()[row] = std::ssize(firsts) - 1;
  }
  return {PickRows(matrix, firsts, threads), std::move(places)};
}

Tensor JoinRows(std::span<const Tensor> parts) {
  Shape shape = parts[0].shape();
  for (const Tensor& part : parts.subspan(1)) shape[0] = SaturatingAdd(shape[0], part.dim(0));
  Tensor joined(parts[0].dtype(), shape);
  int64_t next = 0;
  for (const Tensor& part : parts) {
    CopyElements(part, 0, joined, next, part.num_elements());
    next += part.num_elements();
  }
  return joined;
}

int64_t FlatIndex(Coordinates coordinates, const Shape& shape) {
  int64_t index = 0;
  for (int axis = 0; axis < shape.rank(); ++axis) index = index * shape[axis] + coordinates[axis];
  return index;
}

Tensor PickRows(const Tensor& tensor, std::span<const int64_t> rows, ThreadPool& threads) {
  Shape shape = tensor.shape();
  shape[0] = std::ssize(rows);
  Tensor picked(tensor.dtype(), shape);
  if (picked.num_elements() > 0) GatherRows(tensor, rows, shape.Product(1), picked, threads);
  return picked;
}

StatusOr<SparseSizes> SparseInput(const ShapeContext& context, int first) {
  RN_ASSIGN_OR_RETURN(const PartialShape indices, context.InputOfRank(first, 2));
  RN_ASSIGN_OR_RETURN(const PartialShape values, context.InputOfRank(first + 1, 1));
  RN_ASSIGN_OR_RETURN(const PartialShape dense_shape, context.InputOfRank(first + 2, 1));
  const StatusOr<PartialShape> merged = MergeShapes(indices, {values.dim(0), dense_shape.dim(0)});
  RN_REQUIRE(merged.ok(), "a sparse tensor's indices, values and dense shape have the shapes ",
             indices, ", ", values, " and ", dense_shape, ", which do not fit");
  return SparseSizes{merged->dim(0), merged->dim(1)};
}

void SetSparseOutput(ShapeContext& context, SparseSizes sizes) {
  context.set_output(0, {sizes.count, sizes.rank});
  context.set_output(1, {sizes.count});
  if (context.num_outputs() > 2) context.set_output(2, {sizes.rank});
}

}  // namespace runnel
