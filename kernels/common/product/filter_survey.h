// Whether a filter can be trusted to Winograd's method.
#pragma once

#include <cstdint>

#include "kernels/simd/product/loops.h"

namespace runnel {

// Winograd's method mixes all taps of a filter, so the rounding of a pixel's terms reaches outputs
// that give the pixel no weight. It therefore suits only a filter in which each output weighs all
// taps and inputs about alike: not a masked, pruned or diagonal one. Nor does it suit whole numbers
// or a few distinct values, as in a box or Sobel filter, whose sums users expect to be exact, nor
// weights near the ends of float's range.
//
// `filter` is dense, with a row for each input of each tap. `scales` has a factor for each column,
// or is null. If the filter suits, this sets each input's importance: the mean magnitude of its
// weights, relative to the largest such mean, and never zero.
bool SurveyFilter(const simd::Matrix& filter, int64_t taps, const float* scales,
                  float* importances);

}  // namespace runnel
