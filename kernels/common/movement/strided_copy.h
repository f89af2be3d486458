// Moving boxes of elements between tensors, for any type and rank. Nothing here checks bounds.
// The tensors are all on the host or all on one GPU, but a value to fill with may be the host's.
#pragma once

#include <cstdint>

#include "core/base/function_ref.h"
#include "core/base/thread_pool.h"
#include "core/tensor/tensor.h"

namespace runnel {

// Where a box lies in a tensor: its element (i, j, ...) has the flat index
// offset + i * strides[0] + j * strides[1] + ... Strides may be negative, and in a source zero.
struct Layout {
  // All of a tensor of this shape.
  static Layout Dense(const Shape& shape) { return {0, shape.Strides()}; }
  // The box whose first element has the coordinates `corner` in a tensor of this shape.
  static Layout At(const Shape& shape, const Shape& corner);
  // A tensor of this shape, repeated to fill a box of rank `rank` as NumPy's broadcasting does.
  // Its axes beyond that rank must have size 1.
  static Layout Broadcast(const Shape& shape, int rank);

  int64_t offset = 0;
  Shape strides;
};

// Copies a box of the dimensions `extent` between tensors of one type. They may be the same tensor
// if the two boxes share no element.
void CopyBox(const Shape& extent, const Tensor& from, const Layout& source, Tensor& to,
             const Layout& target, ThreadPool& threads);

// Where the rows of a matrix lie in a tensor. The elements of a row are adjacent.
struct RowLayout {
  int64_t offset = 0;
  int64_t stride = 0;
};

// CopyBox for a matrix, with less set-up.
void CopyRows(int64_t rows, int64_t columns, const Tensor& from, RowLayout source, Tensor& to,
              RowLayout target, ThreadPool& threads);

// Calls copy(first, count) for bands that cover the `rows` rows of `whole`. Where the rows are
// short, a band stays in the cache while several narrow parts of it are copied, and threads share
// the bands.
void ForEachBandOfRows(const Tensor& whole, int64_t rows, ThreadPool& threads,
                       FunctionRef<void(int64_t first, int64_t count)> copy);

// Sets every element of `to` to the first element of `value`, which has the same type.
void FillWith(const Tensor& value, Tensor& to, ThreadPool& threads);

// The results of the following share the input's memory where no element has to move.

// A box of `from` as a tensor of the shape `extent`.
Tensor BoxOf(const Tensor& from, const Layout& source, const Shape& extent, ThreadPool& threads);

// Axis i of the result is axis permutation[i] of `tensor`. `permutation` must be one.
Tensor Transposed(const Tensor& tensor, const Shape& permutation, ThreadPool& threads);

// A tensor of `shape` that holds `tensor` at `corner`, and the first element of `value` elsewhere.
Tensor Padded(const Tensor& tensor, const Shape& corner, const Shape& shape, const Tensor& value,
              ThreadPool& threads);

}  // namespace runnel
