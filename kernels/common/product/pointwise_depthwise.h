// A pointwise convolution and the depthwise one after it, as in an inverted residual block. What
// passes between them is the block's largest tensor, so it is made and used a few rows at a time.
#pragma once

#include "core/base/thread_pool.h"
#include "kernels/common/product/convolution.h"
#include "kernels/common/product/weights.h"
#include "kernels/simd/product/loops.h"

namespace runnel {

// Neither epilogue has a residual.
struct PointwiseDepthwise {
  const Weights& pointwise;
  simd::Epilogue pointwise_epilogue;
  Convolution depthwise;  // Flat, with one output for each input.
  const Weights& filter;
  simd::Epilogue epilogue;
};

// Neither the input nor the output may be empty.
void ExpandAndConvolve(const PointwiseDepthwise& layers, const float* input, float* output,
                       ThreadPool& pool);

}  // namespace runnel
