// Convolutions of half and bfloat16.
#pragma once

#include "core/base/thread_pool.h"
#include "core/tensor/tensor.h"
#include "kernels/product/compute/convolution.h"
#include "kernels/product/compute/narrow_weights.h"

namespace runnel {

// The input, the filter and the output have one type. The output is not empty.
void Convolve(const Convolution& convolution, const Tensor& input, const NarrowWeights& filter,
              const NarrowOutput& output, ThreadPool& pool);

}  // namespace runnel
