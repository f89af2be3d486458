// Convolutions and their gradients, on tensors whose channels come last.
#pragma once

#include <cstdint>

#include "core/base/thread_pool.h"
#include "core/tensor/tensor.h"
#include "kernels/product/compute/weights.h"
#include "kernels/simd/product/loops.h"

namespace runnel {

// The sizes of a convolution. Images are [batch, depth, height, width, channels], and the filter is
// [depth, height, width, inputs / groups, outputs]; axes that are not used have length 1. A
// depthwise convolution is one with a group for each input.
struct Convolution {
  int64_t batch = 1;
  simd::Slide depth;
  simd::Slide height;
  simd::Slide width;
  int64_t inputs = 1;
  int64_t outputs = 1;
  int64_t groups = 1;

  int64_t group_inputs() const { return inputs / groups; }
  int64_t group_outputs() const { return outputs / groups; }
  int64_t taps() const { return depth.filter * height.filter * width.filter; }
  // Of one image.
  int64_t input_pixels() const { return depth.input * height.input * width.input; }
  int64_t output_pixels() const { return depth.output * height.output * width.output; }

  // Whether each output pixel depends on just the input pixel in the same place.
  bool is_pointwise() const {
    return taps() == 1 && depth.keeps_places() && height.keeps_places() && width.keeps_places();
  }

  bool is_flat() const {
    return depth.input == 1 && depth.output == 1 && depth.filter == 1 && depth.padding == 0;
  }
};

// Each of these fills its last tensor. All three tensors have one working type (working_type.h),
// or for Convolve also half or bfloat16. None is empty.
Status Convolve(const Convolution& convolution, const Tensor& input, const Tensor& filter,
                Tensor& output, ThreadPool& pool);
Status InputGradient(const Convolution& convolution, const Tensor& filter,
                     const Tensor& output_gradient, Tensor& input_gradient, ThreadPool& pool);
Status FilterGradient(const Convolution& convolution, const Tensor& input,
                      const Tensor& output_gradient, Tensor& filter_gradient, ThreadPool& pool);

// A float convolution with an epilogue. Its residual may be the output only if the convolution is
// pointwise, with one group, and the filter IsAlwaysPacked.
void Convolve(const Convolution& convolution, const float* input, const Weights& filter,
              const simd::Epilogue& epilogue, float* output, ThreadPool& pool);

}  // namespace runnel
