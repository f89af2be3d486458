// The transforms of Winograd's method along a row of pixels, a vector of channels at a time.
#include <cstdint>

#include "kernels/simd/product/epilogue.h"
#include "kernels/simd/product/loops.h"
#include "kernels/simd/product/row_matrices.h"
#include "kernels/simd/vector.h"

namespace runnel::simd {
namespace {

// Row `row` of a constant matrix times `values`. Its zeros cost nothing once this is unrolled.
template <size_t kRows, size_t kColumns>
RUNNEL_INLINE Vec Combine(const RowMatrix<kRows, kColumns>& matrix, int row, const Vec* values,
                          Vec sum) {
  RUNNEL_UNROLL
  for (size_t i = 0; i < kColumns; ++i) {
    const auto factor = static_cast<float>(matrix[row][i]);
    if (factor != 0) sum += factor * values[i];
  }
  return sum;
}

void TransformInput(const PixelRow<const float>& given, int64_t first_pixel, int64_t tiles,
                    float* points, int64_t point_stride) {
  const auto [pixels, length, channels] = given;
  for (int64_t tile = 0; tile < tiles; ++tile) {
    const int64_t first = first_pixel + tile * kRowTile;
    for (int64_t c = 0; c < channels; c += kLanes) {
      const int64_t available = channels - c;
      Vec values[kRowPoints];
      RUNNEL_UNROLL
      for (int i = 0; i < kRowPoints; ++i) {
        const int64_t x = first + i;
        values[i] = x >= 0 && x < length ? LoadUpTo(pixels + x * channels + c, available) : Vec{};
      }
      RUNNEL_UNROLL
      for (int point = 0; point < kRowPoints; ++point) {
        StoreUpTo(points + point * point_stride + tile * channels + c,
                  Combine(kRowInputMatrix, point, values, Vec{}), available);
      }
    }
  }
}

void TransformOutput(const float* points, int64_t point_stride, const Epilogue& epilogue,
                     const PixelRow<float>& given) {
  const auto [pixels, length, channels] = given;
  const Bounds bounds(epilogue);
  const float* residual = epilogue.residual;
  for (int64_t first = 0; first < length; first += kRowTile, points += channels) {
    for (int64_t c = 0; c < channels; c += kLanes) {
      const int64_t available = channels - c;
      const Vec bias = LoadBias(epilogue, c, available);
      Vec sums[kRowPoints];
      RUNNEL_UNROLL
      for (int i = 0; i < kRowPoints; ++i) {
        sums[i] = LoadUpTo(points + i * point_stride + c, available);
      }
      RUNNEL_UNROLL
      for (int i = 0; i < kRowTile; ++i) {
        if (first + i >= length) break;
        const int64_t at = (first + i) * channels + c;
        Vec sum = Combine(kRowOutputMatrix, i, sums, bias);
        if (residual != nullptr) sum += LoadUpTo(residual + at, available);
        StoreUpTo(pixels + at, bounds.Apply(sum), available);
      }
    }
  }
  if (NeedsSecondPass(epilogue)) Activate(epilogue, pixels, length, channels, channels);
}

}  // namespace

template <>
constinit const WinogradRowLoops kLoops<WinogradRowLoops, kThisInstructionSet> = {
    .input = TransformInput,
    .output = TransformOutput,
};

}  // namespace runnel::simd
