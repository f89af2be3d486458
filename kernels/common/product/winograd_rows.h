// Winograd's method along the width alone, for the filters that winograd.h does not take: those of
// one-dimensional convolutions, and wide ones. It needs about half as many products.
#pragma once

#include "core/base/thread_pool.h"
#include "kernels/common/product/convolution.h"
#include "kernels/common/product/weights.h"
#include "kernels/simd/product/loops.h"

namespace runnel {

// Whether the method applies and is clearly faster, given a filter that is transformed only once.
bool WinogradRowsPay(const Convolution& convolution);

// Returns false, having written nothing, if the method does not suit the values: see
// ConvolveGuarded.
bool ConvolveByWinogradRows(const Convolution& convolution, const float* input,
                            const Weights& filter, const simd::Epilogue& epilogue, float* output,
                            ThreadPool& pool);

}  // namespace runnel
