// Scales, packs and transforms weights on first need.
#include "kernels/common/product/weights.h"

#include <utility>

#include "core/base/arithmetic.h"
#include "kernels/common/product/filter_survey.h"
#include "kernels/simd/product/row_matrices.h"

namespace runnel {

Weights::Weights(Tensor values, Options options)
    : values_(std::move(values)), options_(std::move(options)) {
  const int64_t columns = options_.columns;
  const int64_t rows = columns == 0 ? 0 : values_.num_elements() / columns;
  matrix_ = {values_.data<float>(), rows, columns, columns, 1};
  if (options_.transposed) matrix_ = {values_.data<float>(), rows, columns, 1, rows};
}

const float* Weights::scales() const {
  return options_.scales.has_value() ? options_.scales.data<float>() : nullptr;
}

const float* Weights::Get(Form& form, int64_t size, FunctionRef<void(float*)> make) const {
  if (!form.ready.load(std::memory_order_acquire)) {
    const std::scoped_lock lock(making_);
    if (!form.ready.load(std::memory_order_relaxed)) {
      form.floats = Tensor(DType::kFloat, {size});
      make(form.floats.data<float>());
      form.ready.store(true, std::memory_order_release);
    }
  }
  return form.floats.data<float>();
}

void Weights::CopyScaled(float* to, int64_t row_stride, int64_t column_stride) const {
  const float* factors = scales();
  for (int64_t i = 0; i < rows(); ++i) {
    for (int64_t j = 0; j < columns(); ++j) {
      const float value = matrix_.data[i * matrix_.row_stride + j * matrix_.column_stride];
      to[i * row_stride + j * column_stride] = factors == nullptr ? value : value * factors[j];
    }
  }
}

const float* Weights::Rows() const {
  if (scales() == nullptr && !options_.transposed) return matrix_.data;
  return Get(rows_, values_.num_elements(), [&](float* to) { CopyScaled(to, columns(), 1); });
}

void Weights::Supply(FloatProduct& product, int64_t group, int64_t groups) const {
  const int64_t width = columns() / groups;
  const auto group_matrix = [&](int64_t index) {
    simd::Matrix matrix = matrix_;
    matrix.data += index * width * matrix.column_stride;
    matrix.columns = width;
    return matrix;
  };
  product.right = group_matrix(group);
  product.packed_right = nullptr;
  if (PrefersColumns(product.left, width)) {
    const float* all =
        Get(columns_, values_.num_elements(), [&](float* to) { CopyScaled(to, 1, rows()); });
    product.right = {all + group * width * rows(), rows(), width, 1, rows()};
    return;
  }
  if (!reused() && scales() == nullptr) return;

  const int64_t size = PackedSize(rows(), width);
  const float* all = Get(groups == 1 ? panels_ : grouped_panels_, groups * size, [&](float* to) {
    if (groups > 1) packed_groups_ = groups;
    for (int64_t index = 0; index < groups; ++index) {
      const float* factors = scales() == nullptr ? nullptr : scales() + index * width;
      MultiplyLoops().pack(group_matrix(index), factors, to + index * size);
    }
  });
  if (groups == 1 || groups == packed_groups_) {
    product.packed_right = all + group * size;
  } else {
    product.right = {Rows() + group * width, rows(), width, columns(), 1};
  }
}

const float* Weights::InputImportances(int64_t taps) const {
  const float* importances = Get(importances_, rows() / taps, [&](float* to) {
    suits_winograd_ = SurveyFilter(matrix_, taps, scales(), to);
  });
  return suits_winograd_ ? importances : nullptr;
}

const float* Weights::WinogradPoints(const simd::WinogradTransforms& transforms) const {
  const int64_t side = transforms.tile + 2;
  const int64_t inputs = rows() / 9;
  const int64_t size = PackedSize(inputs, columns());
  return Get(
      transforms.tile == 2 ? two_by_two_ : four_by_four_, side * side * size,
      [&](float* to) { transforms.filter(matrix_.data, inputs, columns(), scales(), to, size); });
}

const float* Weights::RowPoints(int64_t height, int64_t width) const {
  const int64_t chunks = CeilDiv(width, simd::kRowTile);
  const int64_t inputs = rows() / (height * width);
  const int64_t depth = height * chunks * inputs;
  const int64_t size = PackedSize(depth, columns());
  return Get(row_points_, simd::kRowPoints * size, [&](float* to) {
    const int64_t tap_size = inputs * columns();
    for (const auto& factors : simd::kRowFilterMatrix) {
      Tensor point = Tensor::Zeros(DType::kFloat, {depth, columns()});
      for (int64_t tap = 0; tap < height * width; ++tap) {
        const int64_t x = tap % width;
        const auto factor = static_cast<float>(factors[x % simd::kRowTile]);
        const float* weights = matrix_.data + tap * tap_size;
        float* sums = point.data<float>() + (tap / width * chunks + x / simd::kRowTile) * tap_size;
        for (int64_t i = 0; i < tap_size; ++i) sums[i] += factor * weights[i];
      }
      MultiplyLoops().pack({point.data<float>(), depth, columns(), columns()}, scales(), to);
      to += size;
    }
  });
}

}  // namespace runnel
