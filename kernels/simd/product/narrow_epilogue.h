// The last step of a product or convolution whose result is half or bfloat16.
#pragma once

#include <cstdint>

#include "kernels/simd/product/loops.h"

namespace runnel::simd {

// Its operands are the bits of numbers of the result's type.
using NarrowEpilogue = EpilogueOf<uint16_t>;

// A block of float sums, and where its results go.
struct NarrowBlock {
  float* sums = nullptr;  // Without gaps between the rows. They may be overwritten.
  int64_t rows = 0;
  int64_t columns = 0;
  uint16_t* output = nullptr;
  int64_t output_stride = 0;
};

// Each applies the epilogue in float, and rounds once.
struct NarrowEpilogueLoops {
  using Finish = void (*)(const NarrowEpilogue& epilogue, const NarrowBlock& block);

  Finish half;
  Finish bfloat16;
  Finish truncated_bfloat16;  // First cuts each sum short to a bfloat16.
};

}  // namespace runnel::simd
