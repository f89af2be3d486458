// Products of batches of matrices with any strides, in any number type.
#pragma once

#include <cstdint>

#include "core/base/thread_pool.h"
#include "core/tensor/tensor.h"

namespace runnel {

// Where the elements of a batch of matrices lie in a tensor.
struct MatrixLayout {
  Shape batch_strides;  // Zero along an axis that is broadcast.
  int64_t row_stride = 0;
  int64_t column_stride = 1;
};

struct BatchProduct {
  Shape batch;
  int64_t rows = 0;
  int64_t depth = 0;
  int64_t columns = 0;
  MatrixLayout left;
  MatrixLayout right;
  MatrixLayout output;  // Its column stride is 1, and it covers the whole result.
  // Whether the CPU cuts its float sums short to get a bfloat16 result, instead of rounding them.
  bool truncates = false;
};

// Where one matrix starts in each tensor.
struct MatrixOffsets {
  int64_t left = 0;
  int64_t right = 0;
  int64_t output = 0;
};

// Of the matrix with this flat index in the batch.
MatrixOffsets OffsetsOf(const BatchProduct& product, int64_t index);

// Turns the inner batch axes into more rows, as long as they share the right operand.
BatchProduct WithBatchesAsRows(BatchProduct product);

// The result has this `type` and `shape`. The operands are converted as that requires.
StatusOr<Tensor> Multiply(const BatchProduct& product, const Tensor& left, const Tensor& right,
                          DType type, const Shape& shape, ThreadPool& pool);

}  // namespace runnel
