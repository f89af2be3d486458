// The launches of Fourier transforms, and of the magnitudes of their results.
#pragma once

#include <cstdint>

#include "kernels/gpu/divisor.h"
#include "kernels/gpu/stream.h"

namespace runnel::gpu {

// One pass of Stockham's algorithm over rows of complex floats. Before it, a row holds the
// transforms of `radix * interleaved` subsequences of its samples, each of length `done`, with one
// bin of all of them together. The pass joins them `radix` at a time.
struct FourierPass {
  const float* from = nullptr;
  bool reads_samples = false;  // The first pass reads real numbers.
  int64_t from_stride = 0;     // Of the rows, in elements.
  float* to = nullptr;
  int64_t rows = 0;
  Divisor to_length;  // The last pass may keep only the first bins.
  int64_t radix = 1;
  Divisor done;
  Divisor interleaved;
};

void LaunchFourierPass(Device& device, const FourierPass& pass);

void LaunchComplexAbs(Device& device, const float* complex_numbers, int64_t count, float* to);

}  // namespace runnel::gpu
