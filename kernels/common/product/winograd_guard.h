// Keeps Winograd's method local.
//
// The method computes a tile of results from all the pixels under the tile, and relies on the
// foreign ones to cancel. Their rounding errors do not, nor do NaN and infinity. The functions here
// find the results whose own terms are too small beside those errors, so that each result is within
// about 1e-4 of the sum of the magnitudes of its own terms.
#pragma once

#include <cstdint>
#include <vector>

#include "core/base/function_ref.h"
#include "core/base/thread_pool.h"
#include "kernels/common/product/convolution.h"
#include "kernels/common/product/weights.h"

namespace runnel {

// Tiles begin at the first output pixel of each image.
struct TileShape {
  int64_t rows;  // Above 1 only if the filter has neither stride nor dilation.
  int64_t columns;
  int64_t input_columns;
};

// About how many cycles ConvolveGuarded takes itself, if it finds nothing to compute again.
double GuardCost(const Convolution& convolution);

// Calls `by_tiles` to fill the output, and then computes the doubtful pixels again, directly.
// Returns false, having written nothing, if the filter or the input leaves no pixel to the tiles.
// The convolution is flat, and has one group and neither stride nor dilation along the width.
bool ConvolveGuarded(const Convolution& convolution, const TileShape& tile, const float* input,
                     const Weights& filter, const simd::Epilogue& epilogue, float* output,
                     ThreadPool& pool, FunctionRef<void()> by_tiles);

// Rows and columns of a filter's gradient, [taps * inputs, outputs], that cover its doubtful
// elements. Both lists ascend.
struct DoubtfulLines {
  std::vector<int64_t> rows;
  std::vector<int64_t> columns;
};

// With fewer output pixels than this, FindDoubtfulLines has too few samples to trust much.
inline constexpr int64_t kMinPixelsToSample = 1024;

// `energies` is [inputs, outputs]. Each is the sum, over the tiles, of the input channel's sum of
// squares times that of the output channel's gradient.
DoubtfulLines FindDoubtfulLines(const Convolution& convolution, const float* input,
                                const float* output_gradient, const float* energies,
                                const float* filter_gradient, ThreadPool& pool);

}  // namespace runnel
