// The checks and copies behind rows.h.
#include "kernels/common/movement/rows.h"

#include <algorithm>

#include "core/base/arithmetic.h"

namespace runnel {
namespace {

Shape WithRows(int64_t count, Shape row_shape) {
  row_shape.insert(0, count);
  return row_shape;
}

// Item i takes up rows_of(i) rows of the result.
template <typename RowsOf>
StatusOr<Tensor> Join(DType type, int64_t num_rows, const PartialShape& row_shape,
                      std::span<const Tensor* const> items, DeviceMemory* memory,
                      const RowsOf& rows_of) {
  RN_REQUIRE(row_shape.IsFullyKnown(), "no item has a value, and their shape ", row_shape,
             " is not fully known");
  const Shape shape = WithRows(num_rows, row_shape.dims());
  const bool has_gaps = std::ranges::count(items, nullptr) > 0;
  Tensor joined = has_gaps ? Tensor::ZerosIn(memory, type, shape) : Tensor::In(memory, type, shape);
  const int64_t row_size = row_shape.num_elements();
  int64_t offset = 0;
  for (size_t i = 0; i < items.size(); ++i) {
    const int64_t count = rows_of(i) * row_size;
    if (items[i] != nullptr) TransferElements(*items[i], 0, joined, offset, count);
    offset += count;
  }
  return joined;
}

}  // namespace

StatusOr<PartialShape> RowShape(const PartialShape& shape) {
  if (!shape.has_rank()) return shape;
  RN_REQUIRE(shape.rank() > 0, "expected at least a vector, but was given a scalar");
  return PartialShape(shape.dims().Slice(1));
}

Status CheckIndexPerRow(const Tensor& rows, const Tensor& indices) {
  RN_REQUIRE(indices.rank() == 1 && rows.rank() > 0 && rows.dim(0) == indices.dim(0),
             "expected a vector with one index for each row of ", rows, ", but was given ",
             indices);
  return OkStatus();
}

StatusOr<std::vector<Tensor>> SplitRows(const Tensor& tensor, const Tensor& lengths) {
  RN_ASSIGN_OR_RETURN(const PartialShape row_shape, RowShape(tensor.shape()));
  RN_REQUIRE(lengths.rank() == 1, "lengths must be a vector, but has shape ", lengths.shape());
  std::vector<Tensor> parts;
  parts.reserve(lengths.num_elements());
  int64_t start = 0;
  for (const int64_t length : lengths.flat<int64_t>()) {
    RN_REQUIRE(length >= 0 && length <= tensor.dim(0) - start, "cannot take ", length,
               " rows from row ", start, " of ", tensor);
    parts.push_back(
        tensor.View(start * row_shape.num_elements(), WithRows(length, row_shape.dims())));
    start += length;
  }
  RN_REQUIRE(start == tensor.dim(0), "the lengths add up to ", start, ", but the tensor has ",
             tensor.dim(0), " rows");
  return parts;
}

StatusOr<Tensor> StackItems(DType type, PartialShape item_shape,
                            std::span<const Tensor* const> items, DeviceMemory* memory) {
  for (const Tensor* item : items) {
    if (item == nullptr) continue;
    RN_REQUIRE(item_shape.Admits(item->shape()), "cannot stack items of the shapes ", item_shape,
               " and ", item->shape());
    item_shape = item->shape();
  }
  return Join(type, std::ssize(items), item_shape, items, memory,
              [](size_t /*item*/) { return 1; });
}

StatusOr<Tensor> ConcatItems(DType type, PartialShape row_shape,
                             std::span<const Tensor* const> items, std::span<const int64_t> lengths,
                             DeviceMemory* memory) {
  int64_t num_rows = 0;
  for (size_t i = 0; i < items.size(); ++i) {
    RN_REQUIRE(lengths[i] >= 0, "the length of item ", i, " is not known");
    num_rows = SaturatingAdd(num_rows, lengths[i]);
    if (items[i] == nullptr) continue;
    RN_ASSIGN_OR_RETURN(const PartialShape own, RowShape(items[i]->shape()));
    RN_REQUIRE(row_shape.Admits(own.dims()), "cannot concatenate rows of the shapes ", row_shape,
               " and ", own);
    row_shape = own;
  }
  return Join(type, num_rows, row_shape, items, memory, [&](size_t item) { return lengths[item]; });
}

}  // namespace runnel
