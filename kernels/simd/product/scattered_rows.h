// The inner loops of a product that skips the zeros of its left operand.
#pragma once

#include <cstdint>

#include "kernels/simd/product/loops.h"

namespace runnel::simd {

// `count` rows of `length` floats. Row i starts at data[offsets[i]], and has the factor factors[i].
struct ScatteredRows {
  const float* data = nullptr;
  const int64_t* offsets = nullptr;
  const float* factors = nullptr;
  int64_t count = 0;
  int64_t length = 0;
};

inline constexpr int64_t kMarkedRows = 64;

struct ScatteredRowLoops {
  // Sets bit i of each column's mark unless its element in row i is zero. The matrix has at most
  // kMarkedRows rows, and a column stride of 1.
  void (*mark)(const Matrix& matrix, uint64_t* marks);

  // Adds each row, times its factor, to `sums`.
  void (*add)(const ScatteredRows& rows, float* sums);
};

}  // namespace runnel::simd
