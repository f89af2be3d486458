// Folds steps in double, so that a float's overflow and underflow show.
#include "kernels/common/product/column_steps.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "kernels/common/product/float_product.h"
#include "kernels/simd/product/magnitudes.h"

namespace runnel {
namespace {

constexpr double kLeastNormal = std::numeric_limits<float>::min();
constexpr double kLargest = std::numeric_limits<float>::max();

// Scaled terms can overflow where their scaled sum does not. These leave them room.
constexpr double kMaxScale = 0x1p32;
constexpr double kMaxGrownWeight = 0x1p64;

// A bias is large at this many times the scale, or at this much outright. It is cancelled by a
// shift that makes it this many times smaller.
constexpr double kLargeRatio = 1024;

struct Affine {
  double scale = 1;
  double bias = 0;
};

std::optional<Affine> FoldColumn(const ColumnSteps& steps, int64_t column) {
  Affine folded;
  const float* operand = steps.operands.data<float>() + column;
  for (int64_t step = 0; step < std::ssize(steps.operations); ++step) {
    const char operation = steps.operations[step];
    const double value = operand[step * steps.operands.dim(1)];
    if (operation == ColumnSteps::kAdd) {
      const double before = std::abs(folded.bias);
      folded.bias += value;
      const bool was_large = before >= kLargeRatio * std::min(1.0, std::abs(folded.scale));
      if (was_large && kLargeRatio * std::abs(folded.bias) < before) return std::nullopt;
    } else {
      const double factor = operation == ColumnSteps::kMultiply ? value : 1 / value;
      folded = {folded.scale * factor, folded.bias * factor};
    }
    const double size = std::abs(folded.scale);
    const bool is_scale_usable = size == 0 || (size >= kLeastNormal && size <= kMaxScale);
    const bool bias_overflows = std::isfinite(folded.bias) && std::abs(folded.bias) > kLargest;
    if (!is_scale_usable || bias_overflows) return std::nullopt;
  }
  return folded;
}

// Whether weights in this range stay normal, and far from overflow, when they are scaled.
bool CanScale(const simd::MagnitudeRange& range, float scale) {
  const double size = std::abs(scale);
  if (size == 0 || size == 1) return true;
  return size < 1 ? range.least * size >= kLeastNormal : range.largest * size <= kMaxGrownWeight;
}

bool CanScaleColumn(const simd::Matrix& weights, int64_t column, float scale) {
  for (int64_t row = 0; row < weights.rows; ++row) {
    const float magnitude =
        std::abs(weights.data[row * weights.row_stride + column * weights.column_stride]);
    if (magnitude > 0 && !CanScale({magnitude, magnitude}, scale)) return false;
  }
  return true;
}

void ApplySteps(const ColumnSteps& steps, float* row) {
  const int64_t columns = steps.operands.dim(1);
  const float* operands = steps.operands.data<float>();
  for (const char operation : steps.operations) {
    const auto apply = [&](auto function) {
      std::transform(row, row + columns, operands, row, function);
    };
    if (operation == ColumnSteps::kAdd) {
      apply(std::plus());
    } else if (operation == ColumnSteps::kMultiply) {
      apply(std::multiplies());
    } else {
      apply(std::divides());
    }
    operands += columns;
  }
}

}  // namespace

bool FoldSteps(const simd::Matrix& weights, const ColumnSteps& steps, float* scales, float* bias) {
  // The range of all weights nearly always settles the matter, and is quick to find.
  const simd::MagnitudeRange range =
      simd::Loops<simd::MagnitudeLoops>().range(weights.data, weights.rows * weights.columns);
  for (int64_t column = 0; column < weights.columns; ++column) {
    const std::optional<Affine> folded = FoldColumn(steps, column);
    if (!folded) return false;
    const auto scale = static_cast<float>(folded->scale);
    if (!CanScale(range, scale) && !CanScaleColumn(weights, column, scale)) return false;
    scales[column] = scale;
    bias[column] = static_cast<float>(folded->bias);
  }
  return true;
}

void ComputeWithSteps(const ColumnSteps& steps, const simd::Epilogue& epilogue, Tensor& output,
                      ThreadPool& pool, FunctionRef<void(const simd::Epilogue&)> compute) {
  if (steps.empty()) return compute(epilogue);
  compute({});
  const int64_t columns = steps.operands.dim(1);
  const auto cost = static_cast<double>(steps.operands.num_elements());
  pool.ParallelFor(output.num_elements() / columns, cost, [&](int64_t begin, int64_t end) {
    for (int64_t offset = begin * columns; offset < end * columns; offset += columns) {
      float* row = output.data<float>() + offset;
      ApplySteps(steps, row);
      MultiplyLoops().finish(epilogue.At(offset, 0), row, 1, columns, columns);
    }
  });
}

}  // namespace runnel
