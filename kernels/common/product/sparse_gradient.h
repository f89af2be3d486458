// The gradient of a filter from an output's gradient that is mostly zeros, as one is behind max
// pooling. Winograd's method would leave much of such a result in doubt.
#pragma once

#include "core/base/thread_pool.h"
#include "kernels/common/product/convolution.h"

namespace runnel {

// Skips the terms whose gradient is zero. Returns false, having written nothing, if those are too
// few, or if the input is not finite and so makes them NaN. The convolution has one group, no
// dilation along the width, and windows that are affordable.
bool FilterGradientSparsely(const Convolution& convolution, const float* input,
                            const float* output_gradient, float* filter_gradient, ThreadPool& pool);

}  // namespace runnel
