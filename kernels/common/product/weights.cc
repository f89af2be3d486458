// Scales, packs and transforms weights on first need.
#include "kernels/common/product/weights.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/base/arithmetic.h"
#include "core/base/os/spill_file.h"
#include "core/tensor/buffer_pool.h"
#include "kernels/common/product/filter_survey.h"
#include "kernels/common/product/paired_product.h"
#include "kernels/common/product/panel_values.h"
#include "kernels/common/product/reduced_product.h"
#include "kernels/simd/product/row_matrices.h"

namespace runnel {
namespace {

// A second copy of fewer elements is not worth the time to unpack them.
constexpr int64_t kMinReplacedElements = 16 * int64_t{1024};

// One of `groups` equal ranges of columns.
simd::Matrix GroupOf(simd::Matrix matrix, int64_t group, int64_t groups) {
  matrix.columns /= groups;
  if (matrix.data != nullptr) matrix.data += group * matrix.columns * matrix.column_stride;
  return matrix;
}

}  // namespace

Weights::Weights(Tensor values, Options options)
    : shape_(values.shape()), options_(std::move(options)), plain_(std::move(values)) {
  const int64_t columns = options_.columns;
  const int64_t rows = columns == 0 ? 0 : plain_.num_elements() / columns;
  matrix_ = {plain_.data<float>(), rows, columns, columns, 1};
  if (options_.transposed) matrix_ = {plain_.data<float>(), rows, columns, 1, rows};
  if (PanelsReplaceValues()) matrix_.data = nullptr;
}

const float* Weights::scales() const {
  return options_.scales.has_value() ? options_.scales.data<float>() : nullptr;
}

bool Weights::PanelsReplaceValues() const {
  return IsAlwaysPacked() && scales() == nullptr && rows() * columns() >= kMinReplacedElements;
}

Tensor Weights::PlainValues() const {
  if (packed_ == nullptr) return plain_;
  Tensor values(DType::kFloat, shape_);
  packed_->Unpack(values);
  return values;
}

Tensor Weights::Filled(int64_t size, Filler fill) const {
  const Tensor values = PlainValues();
  simd::Matrix matrix = matrix_;
  matrix.data = values.data<float>();
  Tensor floats(DType::kFloat, {size});
  fill(matrix, floats.data<float>());
  if (reused()) DropSpilledPages(matrix.data);
  return floats;
}

const float* Weights::Get(Form& form, FunctionRef<Tensor()> make) const {
  if (!form.ready.load(std::memory_order_acquire)) {
    std::optional<BufferPool::Scope> heap;  // What outlasts the run is of no use to its pool.
    if (reused()) heap.emplace(nullptr);
    const std::scoped_lock lock(making_);
    if (!form.ready.load(std::memory_order_relaxed)) {
      form.floats = make();
      form.ready.store(true, std::memory_order_release);
    }
  }
  return form.floats.data<float>();
}

const float* Weights::Get(Form& form, int64_t size, Filler fill) const {
  return Get(form, [&] { return Filled(size, fill); });
}

void Weights::CopyScaled(const simd::Matrix& values, float* to, int64_t row_stride,
                         int64_t column_stride) const {
  const float* factors = scales();
  for (int64_t i = 0; i < rows(); ++i) {
    for (int64_t j = 0; j < columns(); ++j) {
      const float value = values.data[i * values.row_stride + j * values.column_stride];
      to[i * row_stride + j * column_stride] = factors == nullptr ? value : value * factors[j];
    }
  }
}

const float* Weights::Rows() const {
  if (scales() == nullptr && !options_.transposed)
    return matrix_.data != nullptr ? matrix_.data : Get(rows_, [&] { return PlainValues(); });
  return Get(rows_, rows() * columns(),
             [&](const simd::Matrix& values, float* to) { CopyScaled(values, to, columns(), 1); });
}

const float* Weights::Panels(int64_t groups) const {
  return Get(groups == 1 ? panels_ : grouped_panels_, [&] {
    const int64_t width = columns() / groups;
    const int64_t size = PackedSize(rows(), width);
    Tensor panels = Filled(groups * size, [&](const simd::Matrix& values, float* to) {
      for (int64_t group = 0; group < groups; ++group) {
        const float* factors = scales() == nullptr ? nullptr : scales() + group * width;
        MultiplyLoops().pack(GroupOf(values, group, groups), factors, to + group * size);
      }
    });
    if (groups > 1) {
      packed_groups_ = groups;
    } else if (PanelsReplaceValues()) {
      packed_ = std::make_shared<PanelValues>(panels, matrix_);
      plain_.Reset();
      Offer(packed_);
    }
    return panels;
  });
}

const float* Weights::Pairings(const float* panels) const {
  const float* pairings = Get(pairings_, [&] { return SurveyPairings(panels, rows(), columns()); });
  return pairings_.floats.num_elements() > 0 ? pairings : nullptr;
}

void Weights::Supply(FloatProduct& product, int64_t group, int64_t groups) const {
  product.right = GroupOf(matrix_, group, groups);
  product.packed_right = nullptr;
  product.pairings = nullptr;
  const int64_t width = product.right.columns;
  if (PrefersColumns(product.left, width)) {
    const float* all =
        Get(columns_, rows() * columns(),
            [&](const simd::Matrix& values, float* to) { CopyScaled(values, to, 1, rows()); });
    product.right = {all + group * width * rows(), rows(), width, 1, rows()};
    return;
  }
  if (!reused() && scales() == nullptr) return;
  product.reduced_right =
      groups == 1 && HasPlainRows(product.left) ? Reduced({.rows = product.rows}) : nullptr;
  if (product.reduced_right != nullptr) return;

  const float* all = Panels(groups);
  if (groups == 1 || groups == packed_groups_) {
    product.packed_right = all + group * PackedSize(rows(), width);
    if (groups == 1 && reused() && PairingPays(product)) product.pairings = Pairings(all);
  } else {
    product.right = {Rows() + group * width, rows(), width, columns(), 1};
  }
}

const ReducedWeights* Weights::Reduced(const LayerUse& use) const {
  if (precision() == Precision::kFloat32) return nullptr;
  if (!reduction_.ready.load(std::memory_order_acquire)) {
    const LayerShape layer = {use.taps, rows() / use.taps, columns()};
    const simd::ReducedKernel* kernel = ChooseReducedKernel(layer, precision(), use.stride);
    if (kernel == nullptr || !ReductionPays(*kernel, layer, use)) return nullptr;
    Get(reduction_, [&] {
      ReducedWeights::Floats floats = {PlainValues(), matrix_, options_.scales};
      floats.matrix.data = floats.values.data<float>();
      reduced_ = ReducedWeights::Make(*kernel, floats, use.taps);
      if (reduced_ == nullptr && kernel->reduction == simd::Reduction::kInt8) {
        kernel = ChooseReducedKernel(layer, Precision::kBFloat16, use.stride);
        if (kernel != nullptr) reduced_ = ReducedWeights::Make(*kernel, floats, use.taps);
      }
      return Tensor();
    });
  }
  const bool pays = reduced_ != nullptr && ReductionPays(reduced_->kernel, reduced_->shape, use);
  return pays ? reduced_.get() : nullptr;
}

const float* Weights::InputImportances(int64_t taps) const {
  const float* importances =
      Get(importances_, rows() / taps, [&](const simd::Matrix& values, float* to) {
        suits_winograd_ = SurveyFilter(values, taps, scales(), to);
      });
  return suits_winograd_ ? importances : nullptr;
}

int64_t Weights::PointWidth() const {
  constexpr int64_t kWidestVector = 16;
  return std::min(FloatKernel().panel_width, RoundUp(columns(), kWidestVector));
}

const float* Weights::WinogradPoints(const simd::WinogradTransforms& transforms) const {
  const int64_t side = transforms.tile + 2;
  const int64_t inputs = rows() / 9;
  const int64_t size = inputs * RoundUp(columns(), PointWidth());
  return Get(transforms.tile == 2 ? two_by_two_ : four_by_four_, side * side * size,
             [&](const simd::Matrix& values, float* to) {
               transforms.filter(values.data, inputs, columns(), scales(), PointWidth(), to, size);
             });
}

const Weights* Weights::WithPlanesAsChannels(int64_t planes, int64_t taps) const {
  if (planes == 1 && precision() == Precision::kFloat32) return this;
  Get(stacking_, [&] {
    const int64_t size = rows() / (planes * taps) * columns();
    Tensor stacked = Filled(rows() * columns(), [&](const simd::Matrix& values, float* to) {
      for (int64_t i = 0; i < planes * taps; ++i)
        std::copy_n(values.data + i * size, size, to + (i % taps * planes + i / taps) * size);
    });
    stacked_ = std::make_unique<Weights>(
        std::move(stacked),
        Options{.columns = columns(), .scales = options_.scales, .reused = reused()});
    stacked_planes_ = planes;
    return Tensor();
  });
  return planes == stacked_planes_ ? stacked_.get() : nullptr;
}

const float* Weights::RowPoints(int64_t height, int64_t width) const {
  const int64_t chunks = CeilDiv(width, simd::kRowTile);
  const int64_t inputs = rows() / (height * width);
  const int64_t depth = height * chunks * inputs;
  const int64_t size = PackedSize(depth, columns());
  return Get(row_points_, simd::kRowPoints * size, [&](const simd::Matrix& values, float* to) {
    const int64_t tap_size = inputs * columns();
    for (const auto& factors : simd::kRowFilterMatrix) {
      Tensor point = Tensor::Zeros(DType::kFloat, {depth, columns()});
      for (int64_t tap = 0; tap < height * width; ++tap) {
        const int64_t x = tap % width;
        const auto factor = static_cast<float>(factors[x % simd::kRowTile]);
        const float* weights = values.data + tap * tap_size;
        float* sums = point.data<float>() + (tap / width * chunks + x / simd::kRowTile) * tap_size;
        for (int64_t i = 0; i < tap_size; ++i) sums[i] += factor * weights[i];
      }
      MultiplyLoops().pack({point.data<float>(), depth, columns(), columns()}, scales(), to);
      to += size;
    }
  });
}

}  // namespace runnel
