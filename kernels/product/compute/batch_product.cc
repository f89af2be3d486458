// Walks a batch of products. Float goes to the tuned loops, the other types to simpler ones.
#include "kernels/product/compute/batch_product.h"

#include <algorithm>

#include "kernels/product/compute/added_product.h"
#include "kernels/product/compute/float_product.h"
#include "kernels/product/compute/working_type.h"

namespace runnel {
namespace {

void MultiplyOne(const BatchProduct& product, const float* left, const float* right, float* output,
                 ThreadPool& pool) {
  Multiply({.rows = product.rows,
            .left = {.data = left,
                     .row_stride = product.left.row_stride,
                     .run_length = product.depth,
                     .step = product.left.column_stride},
            .right = {right, product.depth, product.columns, product.right.row_stride,
                      product.right.column_stride},
            .output = output,
            .output_stride = product.output.row_stride},
           pool);
}

template <typename T>
void MultiplyOne(const BatchProduct& product, const T* left, const T* right, T* output,
                 ThreadPool& pool) {
  const int64_t columns = product.columns;

  const double cost = static_cast<double>(product.depth) * static_cast<double>(columns);
  pool.ParallelFor(product.rows, cost, [&](int64_t begin, int64_t end) {
    const int64_t stride = product.output.row_stride;
    for (int64_t i = begin; i < end; ++i) std::fill_n(output + i * stride, columns, T{});
    AddProduct<T>({.rows = end - begin,
                   .depth = product.depth,
                   .columns = columns,
                   .left = {left + begin * product.left.row_stride, product.left.row_stride,
                            product.left.column_stride},
                   .right = {right, product.right.row_stride, product.right.column_stride},
                   .sums = {output + begin * stride, stride}});
  });
}

}  // namespace

MatrixOffsets OffsetsOf(const BatchProduct& product, int64_t index) {
  MatrixOffsets offsets;
  for (int axis = product.batch.rank() - 1; axis >= 0; --axis) {
    const int64_t position = index % product.batch[axis];
    index /= product.batch[axis];
    offsets.left += position * product.left.batch_strides[axis];
    offsets.right += position * product.right.batch_strides[axis];
    offsets.output += position * product.output.batch_strides[axis];
  }
  return offsets;
}

BatchProduct WithBatchesAsRows(BatchProduct product) {
  while (!product.batch.empty()) {
    const int axis = product.batch.rank() - 1;
    const auto continues_rows = [&](const MatrixLayout& layout) {
      return layout.batch_strides[axis] == product.rows * layout.row_stride;
    };
    const bool merges = product.right.batch_strides[axis] == 0 && continues_rows(product.left) &&
                        continues_rows(product.output);
    if (!merges && product.batch[axis] != 1) break;
    product.rows *= product.batch[axis];
    product.batch.pop_back();
  }
  return product;
}

StatusOr<Tensor> Multiply(const BatchProduct& product, const Tensor& left, const Tensor& right,
                          DType type, const Shape& shape, ThreadPool& pool) {
  if (shape.num_elements() == 0 || product.depth == 0) return Tensor::Zeros(type, shape);
  const DType working_type = WorkingType(type);
  const Tensor a = Converted(left, working_type);
  const Tensor b = Converted(right, working_type);
  Tensor output(working_type, shape);
  const BatchProduct merged = WithBatchesAsRows(product);
  RN_RETURN_IF_ERROR(Dispatch<kWorkingTypes>(working_type, [&]<typename T>() {
    const auto multiply = [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) {
        const MatrixOffsets at = OffsetsOf(merged, index);
        MultiplyOne(merged, a.data<T>() + at.left, b.data<T>() + at.right,
                    output.data<T>() + at.output, pool);
      }
    };
    // With fewer matrices than threads, the threads share each product instead.
    const int64_t count = merged.batch.num_elements();
    if (count < pool.num_threads()) return multiply(0, count);
    pool.ParallelFor(count, ProductCost(merged.rows, merged.depth, merged.columns), multiply);
  }));
  return Converted(output, type);
}

}  // namespace runnel
