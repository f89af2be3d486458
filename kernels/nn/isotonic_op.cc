// The closest sequence that never rises, along the last axis, by pooling adjacent violators.
#include <algorithm>

#include "core/op/op.h"
#include "kernels/common/arguments/index_values.h"

namespace runnel {
namespace {

Status IsotonicShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape shape, context.InputOfRankAtLeast(0, 1));
  context.set_output(0, shape);
  context.set_output(1, shape);
  return OkStatus();
}

// Replaces each value by the mean of its segment.
void FitRow(std::span<double> values, int32_t* segments) {
  struct Segment {
    double Mean() const { return sum / static_cast<double>(size); }
    double sum;
    int64_t size;
  };
  std::vector<Segment> found;
  for (const double value : values) {
    Segment last = {value, 1};
    for (; !found.empty() && last.Mean() > found.back().Mean(); found.pop_back()) {
      last = {last.sum + found.back().sum, last.size + found.back().size};
    }
    found.push_back(last);
  }
  double* out = values.data();
  for (int64_t i = 0; i < std::ssize(found); ++i) {
    out = std::fill_n(out, found[i].size, found[i].Mean());
    segments = std::fill_n(segments, found[i].size, static_cast<int32_t>(i));
  }
}

Status IsotonicRegression(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  Tensor values = Converted(context.input(0), DType::kDouble).Clone();
  const int64_t length = values.dim(-1);
  for (int64_t at = 0; at < values.num_elements(); at += length) {
    FitRow(values.flat<double>().subspan(at, length), context.output(1).data<int32_t>() + at);
  }
  context.set_output(0, Converted(values, context.output_type(0)));
  return OkStatus();
}

// Each element gets the mean gradient of its segment.
void IsotonicGradient(GradientContext& context) {
  const Value input = context.input(0);
  if (!kFloatTypes.contains(input.type())) return;
  const Value gradient = Flattened(CastTo(context.gradient(0), input.type()));
  const Value size = Apply("Size", {input});
  const Value length = DimOf(input, AxisOf(input, context.builder().Int(-1)));
  const Value ids =
      Iota(size) - Apply("FloorMod", {Iota(size), length}) + Flattened(context.output(1));
  const auto sum_in_segment = [&](Value terms) {
    return Apply("Gather", {Apply("UnsortedSegmentSum", {terms, ids, size}), ids});
  };
  context.Set(
      0,
      ReshapeLike(sum_in_segment(gradient) / sum_in_segment(Apply("OnesLike", {gradient})), input));
}

constexpr OpEntry kOps[] = {
    {.name = "IsotonicRegression",
     .inputs = "input: T",
     .outputs = "output: output_dtype; segments: int32",
     .attrs = "T: realnumbertype; output_dtype: {half, bfloat16, float, double} = DT_FLOAT",
     .shape = IsotonicShape,
     .kernel = KernelFrom<IsotonicRegression>,
     .gradient = IsotonicGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
