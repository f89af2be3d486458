// Loops over pairs of vectors of doubles, which must not overlap.
#pragma once

#include <cstdint>

#include "kernels/simd/dispatch.h"

namespace runnel::simd {

struct LinalgLoops {
  double (*dot)(const double* x, const double* y, int64_t count);
  // sums += factor * terms.
  void (*add_multiple)(double* sums, double factor, const double* terms, int64_t count);
  // (x, y) = (cosine * x + sine * y, cosine * y - sine * x).
  void (*rotate)(double* x, double* y, int64_t count, double cosine, double sine);
};

}  // namespace runnel::simd
