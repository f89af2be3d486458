// Lets Winograd's method take volumes and dilated filters, by copying the input into flat images
// on which the filter is dense.
#pragma once

#include "core/base/thread_pool.h"
#include "kernels/common/product/convolution.h"

namespace runnel {

// Whether ConvolveRegrouped suits the shapes.
bool RegroupingPays(const Convolution& convolution, bool filter_is_reused);

// Returns false, having written nothing, if the method does not suit the filter's values.
bool ConvolveRegrouped(const Convolution& convolution, const float* input, const Weights& filter,
                       const simd::Epilogue& epilogue, float* output, ThreadPool& pool);

}  // namespace runnel
