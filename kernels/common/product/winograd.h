// Convolution with 3x3 filters by Winograd's method, which needs up to four times fewer products.
#pragma once

#include "core/base/thread_pool.h"
#include "kernels/common/product/convolution.h"
#include "kernels/common/product/weights.h"
#include "kernels/common/product/winograd_guard.h"
#include "kernels/simd/product/loops.h"

namespace runnel {

// The transforms that make this convolution fastest, or null if it is better done without.
const simd::WinogradTransforms* ChooseWinograd(const Convolution& convolution,
                                               bool filter_is_reused);

// Returns false, having written nothing, if the method does not suit the values: see
// ConvolveGuarded.
bool ConvolveByWinograd(const Convolution& convolution, const simd::WinogradTransforms& transforms,
                        const float* input, const Weights& filter, const simd::Epilogue& epilogue,
                        float* output, ThreadPool& pool);

// Returns the rows and columns that the caller has to compute again, directly.
DoubtfulLines FilterGradientByWinograd(const Convolution& convolution,
                                       const simd::WinogradTransforms& transforms,
                                       const float* input, const float* output_gradient,
                                       float* filter_gradient, ThreadPool& pool);

}  // namespace runnel
