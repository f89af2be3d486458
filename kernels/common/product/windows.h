// Two ways to find the input under a convolution's filter: tap by tap, or as the rows of a matrix.
#pragma once

#include <cstdint>
#include <span>

#include "core/base/function_ref.h"
#include "core/base/thread_pool.h"
#include "core/tensor/tensor.h"
#include "kernels/common/product/convolution.h"

namespace runnel {

// The int64 offsets of the points of a grid with four axes.
Tensor GridOffsets(const Shape& counts, const Shape& steps);

// Neighbouring output pixels for which one tap of the filter lies inside the input. Pixels are
// numbered through the whole batch.
struct TapRun {
  int64_t tap;
  int64_t tap_column;
  int64_t input_pixel;  // Of the first; the others follow at the stride along the width.
  int64_t output_pixel;
  int64_t count;
};

// Visits every pair of a tap and an output pixel in [begin, end) that involves no padding.
void ForEachTapRun(const Convolution& convolution, int64_t begin, int64_t end,
                   FunctionRef<void(const TapRun&)> visit);

// The input of a convolution with its padding in memory, so that every window is whole.
// Offsets count elements from the first.
class Windows {
 public:
  // False if the padding would take memory out of all proportion to the images.
  static bool AreAffordable(const Convolution& convolution);

  Windows(const Convolution& convolution, const void* input, DType type, ThreadPool& pool);
  Windows(const Convolution& convolution, const float* input, ThreadPool& pool)
      : Windows(convolution, input, DType::kFloat, pool) {}

  const void* bytes() const { return data_; }
  const float* data() const { return static_cast<const float*>(data_); }

  // These are int64 vectors. The first has the offsets of the windows for each `step`th pixel in
  // each line of the output; the second those, within a window, of each `step`th tap in each line.
  Tensor WindowOffsets(int64_t step) const;
  Tensor TapOffsets(int64_t step) const;

 private:
  Convolution convolution_;
  Tensor padded_;
  const void* data_;
  Shape strides_;  // Of the batch, depth, height and width.
};

// The windows of the first group, as the rows of a product's left operand.
class WindowRows {
 public:
  WindowRows(const Convolution& convolution, const Windows& windows);

  // `data` is that of the windows. The operand refers to this object.
  template <typename T>
  simd::LeftOperandOf<T> Of(const T* data) const {
    return {.data = data,
            .row_offsets = row_offsets_.data<int64_t>(),
            .run_offsets = run_offsets_.flat<int64_t>(),
            .run_length = run_length_};
  }

 private:
  Tensor row_offsets_;
  Tensor run_offsets_;
  int64_t run_length_;
};

}  // namespace runnel
