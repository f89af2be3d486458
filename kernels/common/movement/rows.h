// Taking tensors apart and putting them together along their first axis, as lists, tensor arrays
// and queues all do.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/tensor/tensor.h"

namespace runnel {

// The shape without its first dimension; INVALID_ARGUMENT for a scalar.
StatusOr<PartialShape> RowShape(const PartialShape& shape);

// INVALID_ARGUMENT unless `indices` is a vector with an element for each row of `rows`.
Status CheckIndexPerRow(const Tensor& rows, const Tensor& indices);

// Views of consecutive runs of rows, of the given lengths, which must cover the tensor.
StatusOr<std::vector<Tensor>> SplitRows(const Tensor& tensor, const Tensor& lengths);

// The items along a new first axis. They must have one shape, which `item_shape` admits. A null
// item stands for zeros. The result is in `memory`, wherever the items are.
StatusOr<Tensor> StackItems(DType type, PartialShape item_shape,
                            std::span<const Tensor* const> items, DeviceMemory* memory = nullptr);

// The items along their first axis. Item i must have `lengths[i]` rows of one shape, which
// `row_shape` admits. A null item stands for zeros.
StatusOr<Tensor> ConcatItems(DType type, PartialShape row_shape,
                             std::span<const Tensor* const> items, std::span<const int64_t> lengths,
                             DeviceMemory* memory = nullptr);

}  // namespace runnel
