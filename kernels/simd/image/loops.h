// The float loops of resizing and of changing colors.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/simd/dispatch.h"
#include "kernels/simd/image/color_maps.h"

namespace runnel::simd {

struct WeightedRow {
  int64_t row;
  float weight;
};

// A place that is the fraction of the way from one pixel to another, which is no earlier.
struct Between {
  int64_t before;
  int64_t after;
  float fraction;
};

struct ImageLoops {
  // out = from + (to - from) * fraction.
  void (*interpolate)(const float* from, const float* to, float fraction, int64_t count,
                      float* out);
  // Interpolates a pixel of `out` at each of the places in `row`, which do not descend.
  void (*stretch)(const float* row, int64_t channels, std::span<const Between> places, float* out);
  void (*widen)(const uint8_t* bytes, int64_t count, float* out);

  // Row i of `out` is the sum of terms[starts[i]] up to terms[starts[i + 1]], which are rows of
  // `in`. A row is `count` floats.
  void (*sum_rows)(const float* in, int64_t count, const WeightedRow* terms,
                   std::span<const int64_t> starts, float* out);
  // The same for rows of three floats. It reads one float beyond the last.
  void (*sum_triples)(const float* in, const WeightedRow* terms, std::span<const int64_t> starts,
                      float* out);

  // MappedColor for pixels of three floats.
  void (*map_colors)(ColorMap map, float amount, const float* in, int64_t pixels, float* out);
};

}  // namespace runnel::simd
