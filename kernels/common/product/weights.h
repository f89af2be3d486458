// The right operand of float products, or the filter of convolutions, in the forms that loops read.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>

#include "core/base/function_ref.h"
#include "core/op/packed_value.h"
#include "core/op/precision.h"
#include "core/tensor/tensor.h"
#include "kernels/common/product/column_steps.h"
#include "kernels/common/product/float_product.h"

namespace runnel {

struct LayerUse;

// Which form is best depends on the shape of the other operand, so each is made when it is first
// needed, and then kept. Large weights without scales let go of the given values once they have
// panels, from which any later form can be made. Thread-safe.
class Weights final : public PackingObject {
 public:
  static constexpr std::string_view kKind = "set of weights";

  struct Options {
    // The values are a matrix with this many columns, and their leading axes are its rows.
    int64_t columns = 0;
    // The values are that matrix's transpose instead.
    bool transposed = false;
    // A float factor for each column, or no value.
    Tensor scales;
    // Whether many runs will use the weights, so that the time to make a form does not count.
    bool reused = false;
    // What could not be folded into the scales and a bias. The weights only keep these steps:
    // whoever multiplies by them applies the steps through ComputeWithSteps.
    ColumnSteps unfolded;
    // The narrowest type that products with reused weights may compute in.
    Precision precision = Precision::kFloat32;
  };

  Weights(Tensor values, Options options);

  std::string_view kind() const override { return kKind; }
  static DType dtype() { return DType::kFloat; }
  const Shape& shape() const { return shape_; }
  int64_t rows() const { return matrix_.rows; }
  int64_t columns() const { return matrix_.columns; }
  bool transposed() const { return options_.transposed; }
  bool reused() const { return options_.reused; }
  Precision precision() const { return options_.precision; }
  const ColumnSteps& unfolded() const { return options_.unfolded; }
  // The values, without their scales. Only for weights that are not reused.
  const simd::Matrix& matrix() const { return matrix_; }

  // Makes one of `groups` equal ranges of columns the right operand of `product`, whose left
  // operand is set. Of the numbers of groups above one, only the first to come is kept packed.
  void Supply(FloatProduct& product, int64_t group, int64_t groups) const;

  // Whether Supply, for one group, sets `packed_right` or `reduced_right` for any left operand.
  bool IsAlwaysPacked() const { return reused() && columns() > kMaxNarrowColumns; }

  // The weights in a narrower type, if that is permitted and the faster for this use. Else null.
  const ReducedWeights* Reduced(const LayerUse& use) const;

  // The scaled values, row by row.
  const float* Rows() const;

  // What SurveyFilter gives for a filter of this many taps: null unless Winograd's method suits it.
  const float* InputImportances(int64_t taps) const;

  // The packed points of a 3x3 filter, which are inputs * RoundUp(columns(), PointWidth()) apart.
  const float* WinogradPoints(const simd::WinogradTransforms& transforms) const;
  // The width of their panels. A narrow filter has narrow ones, since the points are many.
  int64_t PointWidth() const;

  // The same for winograd_rows.h. The rows of a point are [height, chunks of the width, inputs].
  const float* RowPoints(int64_t height, int64_t width) const;

  // A filter of [planes, taps, inputs, columns] as one of [taps, planes * inputs, columns]. It is
  // for float32 alone. Null if an earlier call took the filter to have other planes.
  const Weights* WithPlanesAsChannels(int64_t planes, int64_t taps) const;

 private:
  struct Form {
    std::atomic<bool> ready = false;
    Tensor floats;
  };

  using Filler = FunctionRef<void(const simd::Matrix& values, float* to)>;

  const float* Get(Form& form, FunctionRef<Tensor()> make) const;
  // The same for a form of `size` floats.
  const float* Get(Form& form, int64_t size, Filler fill) const;
  const float* Panels(int64_t groups) const;
  const float* Pairings(const float* panels) const;
  const float* scales() const;
  void CopyScaled(const simd::Matrix& values, float* to, int64_t row_stride,
                  int64_t column_stride) const;
  bool PanelsReplaceValues() const;

  // These need making_.
  Tensor PlainValues() const;
  Tensor Filled(int64_t size, Filler fill) const;

  Shape shape_;
  Options options_;
  simd::Matrix matrix_;  // Without data if PanelsReplaceValues().

  mutable std::mutex making_;
  mutable Tensor plain_;  // No value once packed_ is set.
  mutable std::shared_ptr<const PackedValue> packed_;
  mutable Form rows_;
  mutable Form columns_;
  mutable Form panels_;
  mutable Form pairings_;
  mutable Form grouped_panels_;
  mutable int64_t packed_groups_ = 0;  // Set while grouped_panels_ is made.
  mutable Form importances_;
  mutable bool suits_winograd_ = false;  // Set while importances_ is made.
  mutable Form two_by_two_;
  mutable Form four_by_four_;
  mutable Form row_points_;
  mutable Form stacking_;  // Has no floats. The next two are set while it is made.
  mutable int64_t stacked_planes_ = 0;
  mutable std::unique_ptr<const Weights> stacked_;
  mutable Form reduction_;                                 // Has no floats.
  mutable std::shared_ptr<const ReducedWeights> reduced_;  // Set while reduction_ is made.
};

}  // namespace runnel
