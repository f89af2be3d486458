// Conversions between levels, quantized tensors and real numbers.
#include "kernels/quantized/levels.h"

#include "kernels/common/arguments/input_shaped.h"

namespace runnel {

Tensor LevelsOf(const Tensor& quantized) {
  return Converted(quantized.Reinterpreted(StorageType(quantized.dtype()), quantized.shape()),
                   DType::kInt32);
}

Tensor FromLevels(const Tensor& levels, DType type) {
  return Converted(levels, StorageType(type)).Reinterpreted(type, levels.shape());
}

StatusOr<PartialShape> RangesShape(ShapeContext& context, int min_index) {
  const int64_t axis = context.attrs()["axis"].AsInt();
  const PartialShape input = context.input(min_index - 1);
  RN_REQUIRE(axis >= -1 && (!input.has_rank() || axis < input.rank()),
             "axis must be -1 or an axis of the shape ", input, ", but is ", axis);
  PartialShape ranges = axis == -1 ? PartialShape::Scalar() : PartialShape{input.dim(axis)};
  for (const int i : {min_index, min_index + 1}) {
    if (axis == -1 && MergeDims(context.input(i).num_elements(), 1).ok()) continue;
    RN_ASSIGN_OR_RETURN(
        ranges, InputShaped(context, i, i == min_index ? "min_range" : "max_range", ranges));
  }
  return ranges;
}

Levels::Levels(DType type) {
  const int64_t count = int64_t{1} << 8 * ElementSize(type);
  lowest = kSignedTypes.contains(StorageType(type)) ? -count / 2 : 0;
  highest = lowest + count - 1;
}

StatusOr<Range> RangeIn(const KernelContext& context, int min_index, int max_index) {
  const Tensor& min = context.input(min_index);
  const Tensor& max = context.input(max_index);
  RN_REQUIRE(min.num_elements() == 1 && max.num_elements() == 1,
             "the ends of a range must be scalars, but have the shapes ", min.shape(), " and ",
             max.shape());
  return Range{min.scalar<float>(), max.scalar<float>()};
}

void SetOutputRange(KernelContext& context, Range range) {
  context.set_output(context.num_outputs() - 2, Tensor::Scalar(range.min));
  context.set_output(context.num_outputs() - 1, Tensor::Scalar(range.max));
}

Status InferRanges(ShapeContext& context, int first_range) {
  for (int i = first_range; i < context.num_inputs(); ++i) {
    RN_REQUIRE(MergeDims(context.input(i).num_elements(), 1).ok(),
               "the ends of a range must be scalars, but input ", i, " has the shape ",
               context.input(i));
  }
  context.set_output(context.num_outputs() - 2, PartialShape::Scalar());
  context.set_output(context.num_outputs() - 1, PartialShape::Scalar());
  return OkStatus();
}

Status UnchangedShapeAndRange(ShapeContext& context) {
  context.set_output(0, context.input(0));
  return InferRanges(context, 1);
}

Grid::Grid(DType type, Range range) : levels_(type), range_(range) {
  const auto steps = static_cast<double>(levels_.steps());
  const auto lowest = static_cast<float>(levels_.lowest);
  const bool is_point = range.min == range.max;
  step_ = static_cast<float>((range.max - range.min) / steps);
  inverse_step_ = is_point ? 0 : static_cast<float>(steps / (range.max - range.min));
  level_offset_ = std::round(range.min * inverse_step_) - lowest;
  value_offset_ = (is_point ? range.min : std::round(range.min / step_) * step_) - lowest * step_;
}

double Grid::UnclampedLevel(float value) const {
  const auto lowest = static_cast<double>(levels_.lowest);
  if (range_.min == range_.max) return lowest;
  const auto count = static_cast<double>(levels_.steps() + 1);
  const double scale = count / ((range_.max - range_.min) * (count / (count - 1)));
  return std::round(value * scale) - std::round(range_.min * scale) + lowest;
}

float Grid::ValueAt(int64_t level) const {
  if (range_.min == range_.max) return range_.min;
  const double step = (range_.max - range_.min) / static_cast<double>(levels_.steps());
  const float start = std::round(range_.min / step_) * step_;
  const double steps_up = double{static_cast<float>(level)} - static_cast<double>(levels_.lowest);
  return static_cast<float>(start + steps_up * step);
}

Tensor Regridded(const Tensor& levels, const Grid& from, const Grid& to) {
  return Mapped<int32_t, int32_t>(
      levels, [&](int32_t level) { return to.Level(from.ValueInFloat(level)); });
}

}  // namespace runnel
