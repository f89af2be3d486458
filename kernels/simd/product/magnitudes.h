// Loops that measure how large the operands of a product are. They tell where Winograd's method,
// or a scale folded into weights, would cost more than rounding.
#pragma once

#include <cstdint>

#include "kernels/simd/product/loops.h"

namespace runnel::simd {

// The sum of some magnitudes, and the sum of their squares.
struct Mass {
  float sum = 0;
  float squares = 0;
};

// Ignores NaN. If all values are zero, `least` is infinite.
struct MagnitudeRange {
  float least;  // Of the values that are not zero.
  float largest;
};

// Totals, for each output of a filter, of weights that were each multiplied by a factor.
struct FilterTally {
  int64_t taps = 0;
  int64_t tap_stride = 0;  // Of the filter.
  int64_t outputs = 0;
  const float* output_factors = nullptr;
  float negligible = 0;  // A weight below this is counted.

  float* tap_sums = nullptr;      // [taps, outputs]: summed over the inputs.
  float* least_inputs = nullptr;  // The least of the inputs' sums over the taps.
  float* counts = nullptr;        // Of negligible weights.
};

struct MagnitudeLoops {
  // The mass of each row of a dense matrix, after each column is multiplied by its factor.
  void (*weigh_rows)(const float* matrix, int64_t rows, int64_t columns, const float* factors,
                     Mass* masses);

  // Adds each column's magnitudes to its element of `sums`.
  void (*add_columns)(const float* matrix, int64_t rows, int64_t columns, float* sums);

  // The sum of each channel's squares. Unless the channel is all zeros that is at least 2^-60, so
  // that the product of two such sums cannot underflow.
  void (*sum_squares)(const float* image, const Patch& patch, float* sums);

  // Adds one input to the tally. `weights` are those of its first tap.
  void (*tally_input)(const float* weights, float input_factor, const FilterTally& tally);

  MagnitudeRange (*range)(const float* values, int64_t count);
};

}  // namespace runnel::simd
