// Picking slices of a tensor by index.
#pragma once

#include <cstdint>
#include <span>

#include "core/base/thread_pool.h"
#include "core/tensor/tensor.h"

namespace runnel {

// The source is [batches, matrices_per_batch, matrix_rows, row_size], and the row numbers are
// [batches, picks].
struct GatherSizes {
  int64_t matrices_per_batch;
  int64_t matrix_rows;
  int64_t picks;
  int64_t row_size;
};

// INVALID_ARGUMENT unless all of `indices`, an int64 tensor, are in [0, limit).
Status CheckIndices(const Tensor& indices, int64_t limit);

// Indices of any integer type as int64, after that check. Those on a device are left as they are.
StatusOr<Tensor> CheckedIndices(const Tensor& indices, int64_t limit);

// The coordinates of a flat index in a tensor of `shape`, for messages.
Shape CoordinatesOf(int64_t flat_index, const Shape& shape);

// Sets row i of `to` to row rows[i] of `from`, where a row is `row_size` elements. Unchecked.
void GatherRows(const Tensor& from, std::span<const int64_t> rows, int64_t row_size, Tensor& to,
                ThreadPool& threads);

// The shape of a gather along `axis`, where the first `batch_dims` axes of `params` and `indices`
// correspond. Both numbers may count from the end, and are made canonical. Dimensions may be
// unknown.
Status GatherShape(const Shape& params, const Shape& indices, int64_t& axis, int64_t& batch_dims,
                   Shape& result);

// What GatherV2 gives, for indices of any integer type. Checks all of its arguments. The result
// never shares memory with `params`, which may be a variable's value that is updated next.
StatusOr<Tensor> Gathered(const Tensor& params, const Tensor& indices, int64_t axis,
                          int64_t batch_dims, ThreadPool& threads);

}  // namespace runnel
