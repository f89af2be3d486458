// QuantizeAndDequantize: rounds real numbers to the levels of a scale on which zero is exact.
#include <algorithm>
#include <cmath>
#include <limits>

#include "core/op/op.h"
#include "kernels/common/arguments/input_shaped.h"
#include "kernels/quantized/levels.h"

namespace runnel {
namespace {

struct Rounding {
  double lowest_level;
  double highest_level;
  bool ties_up;
  bool clamps;
};

// Rounds the values to which range number `slice` applies.
template <typename T>
void RoundSlice(const Rounding& rounding, T min, T max, const Tensor& input, int64_t axis,
                int64_t slice, Tensor& output) {
  const auto lowest = static_cast<T>(rounding.lowest_level);
  const auto highest = static_cast<T>(rounding.highest_level);
  const auto scale_for = [](T level, T value) {
    return level * value > 0 ? level / value : std::numeric_limits<T>::max();
  };
  // The end that needs the coarser steps stays, and the other one moves outward.
  const bool min_stays = scale_for(lowest, min) < scale_for(highest, max);
  const T scale = min_stays ? scale_for(lowest, min) : scale_for(highest, max);
  const T step = min_stays ? min / lowest : max / highest;
  (min_stays ? max : min) = (min_stays ? highest : lowest) * step;
  ForEachRunOfSlice(input.shape(), axis, slice, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const T x = input.data<T>()[i];
      const T level = (rounding.clamps ? std::max(std::min(x, max), min) : x) * scale;
      output.data<T>()[i] =
          (rounding.ties_up ? std::floor(level + T{0.5}) : std::rint(level)) * step;
    }
  });
}

Status RoundTripShape(ShapeContext& context) {
  context.set_output(0, context.input(0));
  if (context.num_inputs() == 4) {
    RN_RETURN_IF_ERROR(CheckInputShape(context, 3, "num_bits", PartialShape::Scalar()));
  }
  return RangesShape(context, 1).status();
}

Status RoundTrip(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  const AttrMap& attrs = context.attrs();
  const int64_t bits =
      context.num_inputs() == 4 ? IntAt(context.input(3), 0) : attrs["num_bits"].AsInt();
  RN_REQUIRE(bits > 0 && bits < 62, "num_bits must be from 1 to 61, but is ", bits);
  const double count = std::ldexp(1.0, static_cast<int>(bits));
  Rounding rounding = {0, count - 1, attrs["round_mode"].AsString() == "HALF_UP",
                       attrs["range_given"].AsBool()};
  if (attrs["signed_input"].AsBool()) {
    rounding.lowest_level = -count / 2 + (attrs["narrow_range"].AsBool() ? 1 : 0);
    rounding.highest_level = count / 2 - 1;
  }

  const Tensor& input = context.input(0);
  const int64_t axis = attrs["axis"].AsInt();
  return Dispatch<kFloatAndDouble>(input.dtype(), [&]<typename T>() -> Status {
    for (int64_t slice = 0; slice < context.input(1).num_elements(); ++slice) {
      T min = context.input(1).data<T>()[slice];
      T max = context.input(2).data<T>()[slice];
      if (rounding.clamps) {
        RN_REQUIRE(min <= max, "input_min ", min, " exceeds input_max ", max);
      } else {
        min = std::numeric_limits<T>::max();
        max = std::numeric_limits<T>::lowest();
        ForEachRunOfSlice(input.shape(), axis, slice, [&](int64_t begin, int64_t end) {
          const auto [least, greatest] =
              std::minmax_element(input.data<T>() + begin, input.data<T>() + end);
          min = std::min(min, *least);
          max = std::max(max, *greatest);
        });
      }
      RoundSlice(rounding, min, max, input, axis, slice, context.output(0));
    }
    return OkStatus();
  });
}

std::vector<Value> WithRangeInAttrs(Builder& builder, std::span<const Value> inputs,
                                    const AttrMap& attrs) {
  return {builder.Apply("QuantizeAndDequantizeV2",
                        {inputs[0], ScalarLike(inputs[0], attrs["input_min"].AsFloat()),
                         ScalarLike(inputs[0], attrs["input_max"].AsFloat())},
                        attrs.Subset({"signed_input", "num_bits", "range_given"}))};
}

Status BackwardShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape shape,
                      InputShaped(context, 0, "gradients", context.input(1)));
  RN_ASSIGN_OR_RETURN(const PartialShape ranges, RangesShape(context, 2));
  context.set_output(0, shape);
  context.set_output(1, ranges);
  context.set_output(2, ranges);
  return OkStatus();
}

// Gradients pass within the range. As in TensorFlow, its ends receive none.
Status Backward(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  const Tensor& input = context.input(1);
  const int64_t axis = context.attrs()["axis"].AsInt();
  return Dispatch<kFloatAndDouble>(input.dtype(), [&]<typename T>() {
    for (int64_t slice = 0; slice < context.input(2).num_elements(); ++slice) {
      const T low = context.input(2).data<T>()[slice];
      const T high = context.input(3).data<T>()[slice];
      ForEachRunOfSlice(input.shape(), axis, slice, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
          const T x = input.data<T>()[i];
          context.output(0).data<T>()[i] =
              x >= low && x <= high ? context.input(0).data<T>()[i] : 0;
        }
      });
      context.output(1).data<T>()[slice] = 0;
      context.output(2).data<T>()[slice] = 0;
    }
  });
}

void ClippedGradient(GradientContext& context) {
  // A range that is taken from the values clips none of them.
  if (!context.attrs()["range_given"].AsBool()) return PassGradient(context);
  const std::vector<Value> gradients = context.builder().ApplyAll(
      "QuantizeAndDequantizeV4Grad", 3,
      {context.gradient(), context.input(0), context.input(1), context.input(2)},
      context.attrs().Subset({"axis"}));
  for (const int i : {0, 1, 2}) context.Set(i, gradients[i]);
}

// The backward op only masks its gradients, and so is its own transpose.
void BackwardGradient(GradientContext& context) {
  context.Set(0, Apply("QuantizeAndDequantizeV4Grad",
                       {context.gradient(0), context.input(1), context.input(2), context.input(3)},
                       context.attrs().Subset({"axis"})));
}

constexpr OpEntry RoundTripOp(std::string_view name, std::string_view inputs,
                              std::string_view attrs, GradientRule gradient) {
  return {.name = name,
          .inputs = inputs,
          .outputs = "output: T",
          .attrs = attrs,
          .traits = kHalfThroughFloat,
          .shape = RoundTripShape,
          .kernel = KernelFrom<RoundTrip>,
          .gradient = gradient};
}

constexpr std::string_view kInputs = "input: T; input_min: T; input_max: T";
constexpr std::string_view kAttrs =
    "signed_input: bool = true; num_bits: int = 8; range_given: bool = false; "
    "T: {bfloat16, half, float, double}; "
    "round_mode: {'HALF_TO_EVEN', 'HALF_UP'} = 'HALF_TO_EVEN'; "
    "narrow_range: bool = false; axis: int = -1";

constexpr OpEntry kOps[] = {
    {.name = "QuantizeAndDequantize",
     .inputs = "input: T",
     .outputs = "output: T",
     .attrs = "signed_input: bool = true; num_bits: int = 8; range_given: bool = false; "
              "input_min: float = 0; input_max: float = 0; T: {bfloat16, half, float, double}",
     .shape = UnchangedShape,
     .expansion = WithRangeInAttrs,
     .gradient = PassGradient},
    RoundTripOp("QuantizeAndDequantizeV2", kInputs, kAttrs, PassGradient),
    RoundTripOp("QuantizeAndDequantizeV3", "input: T; input_min: T; input_max: T; num_bits: int32",
                "signed_input: bool = true; range_given: bool = true; "
                "T: {bfloat16, half, float, double}; narrow_range: bool = false; axis: int = -1",
                PassGradient),
    RoundTripOp("QuantizeAndDequantizeV4", kInputs, kAttrs, ClippedGradient),
    {.name = "QuantizeAndDequantizeV4Grad",
     .inputs = "gradients: T; input: T; input_min: T; input_max: T",
     .outputs = "input_backprop: T; input_min_backprop: T; input_max_backprop: T",
     .attrs = "T: {bfloat16, half, float, double}; axis: int = -1",
     .traits = kHalfThroughFloat,
     .shape = BackwardShape,
     .kernel = KernelFrom<Backward>,
     .gradient = BackwardGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
