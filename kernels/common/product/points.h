// What both forms of Winograd's method share: the memory for transformed tiles, and their costs.
#pragma once

#include <cstdint>

#include "core/base/arithmetic.h"
#include "core/tensor/tensor.h"
#include "kernels/common/product/convolution.h"

namespace runnel {

// The points of a batch of tiles, before and after the products, should fit in this many floats of
// the second-level cache.
inline constexpr int64_t kCachedPoints = int64_t{64} * 1024;

// An estimate, in cycles for each float of a point.
inline constexpr double kTransformCost = 0.5;

// The method costs some accuracy, so it may take at most this share of the direct one's time.
inline constexpr double kWinogradMargin = 0.8;

// Weights larger than this many floats will have to come from memory.
inline constexpr int64_t kCachedWeights = int64_t{256} * 1024;

// The cycles that a transformed filter of this many floats has to save on each use, to be worth the
// memory that it takes beyond the filter's own.
inline double PriceOfKeeping(double floats, const Convolution& convolution) {
  constexpr double kCyclesPerFloat = 2.0 / 3;
  const auto filter =
      static_cast<double>(convolution.taps() * convolution.inputs * convolution.outputs);
  return floats > kCachedWeights ? kCyclesPerFloat * (floats - filter) : 0;
}

// A matrix for each point, with a row for each tile of a batch.
class Points {
 public:
  // The stride is an odd number of cache lines, which spreads the points of a tile over the sets.
  Points(int64_t points, int64_t rows, int64_t columns)
      : columns_(columns),
        stride_(RoundUp(rows * columns, 32) + 16),
        floats_(DType::kFloat, {points, stride_}) {}

  int64_t stride() const { return stride_; }
  float* Row(int64_t row) { return floats_.data<float>() + row * columns_; }
  float* Matrix(int64_t point) { return floats_.data<float>() + point * stride_; }

 private:
  int64_t columns_;
  int64_t stride_;
  Tensor floats_;
};

}  // namespace runnel
