// Rounds floats to the values that a quantized model could hold, as quantization-aware training
// does.
#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "core/op/op.h"
#include "kernels/common/arguments/input_shaped.h"
#include "kernels/common/movement/strided_copy.h"
#include "kernels/simd/nn/loops.h"

namespace runnel {
namespace {

// Where the range comes from: attrs, two scalar inputs, or two vectors along the last axis.
enum class Ranges { kAttrs, kScalars, kPerChannel };
using enum Ranges;

using simd::EvenSteps;

// The levels of a range that is shifted by less than a step, so that zero is one of them.
EvenSteps Nudged(float min, float max, float lowest_level, float highest_level) {
  // A range that has not been learned yet makes everything zero, and stops no gradient.
  constexpr float kHuge = std::numeric_limits<float>::max() / 2;
  if (min == 0 && max == 0) return {.min = -kHuge, .max = kHuge};
  const float step = (max - min) / (highest_level - lowest_level);
  const float zero = std::round(std::clamp(lowest_level - min / step, lowest_level, highest_level));
  return {.min = (lowest_level - zero) * step,
          .max = (highest_level - zero) * step,
          .step = step,
          .inverse_step = (highest_level - lowest_level) / (max - min),
          .steps_below_zero = zero - lowest_level};
}

// One for each channel, or one in all. Ranges that are inputs are the last two.
StatusOr<std::vector<EvenSteps>> ReadRanges(const KernelContext& context, Ranges source) {
  const AttrMap& attrs = context.attrs();
  const int64_t bits = attrs["num_bits"].AsInt();
  RN_REQUIRE(bits >= 2 && bits <= 16, "num_bits must be from 2 to 16, but is ", bits);
  const float lowest = attrs["narrow_range"].AsBool() ? 1 : 0;
  const auto highest = static_cast<float>((1 << bits) - 1);
  std::vector<EvenSteps> ranges;
  if (source == kAttrs) {
    const float min = attrs["min"].AsFloat();
    const float max = attrs["max"].AsFloat();
    RN_REQUIRE(min < max, "min must be less than max, but they are ", min, " and ", max);
    ranges.push_back(Nudged(min, max, lowest, highest));
    return ranges;
  }
  const Tensor& mins = context.input(context.num_inputs() - 2);
  const Tensor& maxes = context.input(context.num_inputs() - 1);
  for (int64_t i = 0; i < mins.num_elements(); ++i) {
    ranges.push_back(Nudged(mins.data<float>()[i], maxes.data<float>()[i], lowest, highest));
  }
  return ranges;
}

// Of the forward and the backward ops. The latter's outputs have the shapes of the former's inputs.
template <Ranges kRanges>
Status FakeQuantShape(ShapeContext& context) {
  const int num_tensors = context.num_inputs() - (kRanges == kAttrs ? 0 : 2);
  RN_ASSIGN_OR_RETURN(PartialShape shape,
                      context.InputOfRankAtLeast(0, kRanges == kPerChannel ? 1 : 0));
  RN_ASSIGN_OR_RETURN(shape, InputShaped(context, num_tensors - 1, "inputs", shape));
  context.set_output(0, shape);
  if (kRanges == kAttrs) return OkStatus();
  PartialShape ends = kRanges == kPerChannel ? PartialShape{shape.dim(-1)} : PartialShape::Scalar();
  RN_ASSIGN_OR_RETURN(ends, InputShaped(context, num_tensors, "min", ends));
  RN_ASSIGN_OR_RETURN(ends, InputShaped(context, num_tensors + 1, "max", ends));
  for (int i = 1; i < context.num_outputs(); ++i) context.set_output(i, ends);
  return OkStatus();
}

template <Ranges kRanges>
Status FakeQuant(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  RN_ASSIGN_OR_RETURN(const std::vector<EvenSteps> ranges, ReadRanges(context, kRanges));
  const Tensor& input = context.input(0);
  if (input.num_elements() == 0) return OkStatus();
  // Transposing lays each range's values side by side.
  const int64_t channels = std::ssize(ranges);
  const int64_t count = input.num_elements() / channels;
  const Tensor grouped = Transposed(input.Reshaped({count, channels}), {1, 0}, context.threads());
  Tensor rounded = context.output(0).Reshaped(grouped.shape());
  for (int64_t c = 0; c < channels; ++c) {
    simd::Loops<simd::NnLoops>().round_to_steps(ranges[c], grouped.data<float>() + c * count, count,
                                                rounded.data<float>() + c * count);
  }
  context.set_output(0, Transposed(rounded, {1, 0}, context.threads()).Reshaped(input.shape()));
  return OkStatus();
}

// The rounding is ignored. A clamped value's gradient goes to the end that clamped it.
template <Ranges kRanges>
Status FakeQuantBackward(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  RN_ASSIGN_OR_RETURN(const std::vector<EvenSteps> ranges, ReadRanges(context, kRanges));
  const float* gradients = context.input(0).data<float>();
  const std::span<const float> in = context.input(1).flat<float>();
  std::vector<double> below(ranges.size());
  std::vector<double> above(ranges.size());
  for (size_t i = 0; i < in.size(); ++i) {
    const size_t c = kRanges == kPerChannel ? i % ranges.size() : 0;
    const bool is_below = in[i] < ranges[c].min;
    const bool is_above = in[i] > ranges[c].max;
    context.output(0).data<float>()[i] = is_below || is_above ? 0 : gradients[i];
    if (is_below) below[c] += gradients[i];
    if (is_above) above[c] += gradients[i];
  }
  if (kRanges != kAttrs) {
    std::ranges::copy(below, context.output(1).data<float>());
    std::ranges::copy(above, context.output(2).data<float>());
  }
  return OkStatus();
}

// In the order of Ranges.
constexpr std::string_view kBackwardOps[] = {"FakeQuantWithMinMaxArgsGradient",
                                             "FakeQuantWithMinMaxVarsGradient",
                                             "FakeQuantWithMinMaxVarsPerChannelGradient"};

template <Ranges kRanges>
void FakeQuantGradient(GradientContext& context) {
  std::vector<Value> inputs = {context.gradient()};
  for (int i = 0; i < context.num_inputs(); ++i) inputs.push_back(context.input(i));
  const std::vector<Value> gradients = context.builder().ApplyAll(
      kBackwardOps[static_cast<int>(kRanges)], context.num_inputs(), inputs, context.attrs());
  for (int i = 0; i < context.num_inputs(); ++i) context.Set(i, gradients[i]);
}

// The backward op is linear in its gradients, each of which goes to one of its outputs. A nudged
// range holds zero, so the sign of a clamped value tells which end clamped it.
template <Ranges kRanges>
void FakeQuantBackwardGradient(GradientContext& context) {
  const Value values = context.input(1);
  const Value zero = ScalarLike(values, 0);
  std::vector<Value> inputs = {Apply("OnesLike", {values})};
  for (int i = 1; i < context.num_inputs(); ++i) inputs.push_back(context.input(i));
  const Value passed = Apply(kBackwardOps[static_cast<int>(kRanges)], inputs, context.attrs());
  const Value at_ends = kRanges == kAttrs
                            ? zero
                            : Apply("SelectV2", {Apply("Less", {values, zero}), context.gradient(1),
                                                 context.gradient(2)});
  context.Set(0,
              Apply("SelectV2", {Apply("Greater", {passed, zero}), context.gradient(0), at_ends}));
}

template <Ranges kRanges>
constexpr OpEntry ForwardOp(OpEntry op) {
  op.shape = FakeQuantShape<kRanges>;
  op.kernel = KernelFrom<FakeQuant<kRanges>>;
  op.gradient = FakeQuantGradient<kRanges>;
  return op;
}

template <Ranges kRanges>
constexpr OpEntry BackwardOp(OpEntry op) {
  op.shape = FakeQuantShape<kRanges>;
  op.kernel = KernelFrom<FakeQuantBackward<kRanges>>;
  op.gradient = FakeQuantBackwardGradient<kRanges>;
  return op;
}

constexpr OpEntry kOps[] = {
    ForwardOp<kAttrs>(
        {.name = "FakeQuantWithMinMaxArgs",
         .inputs = "inputs: float",
         .outputs = "outputs: float",
         .attrs =
             "min: float = -6; max: float = 6; num_bits: int = 8; narrow_range: bool = false"}),
    ForwardOp<kScalars>({.name = "FakeQuantWithMinMaxVars",
                         .inputs = "inputs: float; min: float; max: float",
                         .outputs = "outputs: float",
                         .attrs = "num_bits: int = 8; narrow_range: bool = false"}),
    ForwardOp<kPerChannel>({.name = "FakeQuantWithMinMaxVarsPerChannel",
                            .inputs = "inputs: float; min: float; max: float",
                            .outputs = "outputs: float",
                            .attrs = "num_bits: int = 8; narrow_range: bool = false"}),
    BackwardOp<kAttrs>(
        {.name = "FakeQuantWithMinMaxArgsGradient",
         .inputs = "gradients: float; inputs: float",
         .outputs = "backprops: float",
         .attrs =
             "min: float = -6; max: float = 6; num_bits: int = 8; narrow_range: bool = false"}),
    BackwardOp<kScalars>(
        {.name = "FakeQuantWithMinMaxVarsGradient",
         .inputs = "gradients: float; inputs: float; min: float; max: float",
         .outputs = "backprops_wrt_input: float; backprop_wrt_min: float; backprop_wrt_max: float",
         .attrs = "num_bits: int = 8; narrow_range: bool = false"}),
    BackwardOp<kPerChannel>(
        {.name = "FakeQuantWithMinMaxVarsPerChannelGradient",
         .inputs = "gradients: float; inputs: float; min: float; max: float",
         .outputs = "backprops_wrt_input: float; backprop_wrt_min: float; backprop_wrt_max: float",
         .attrs = "num_bits: int = 8; narrow_range: bool = false"}),
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
