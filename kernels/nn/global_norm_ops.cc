// Batch normalization as graphs from before version 9 have it, written as plain arithmetic.
#include "core/op/op.h"
#include "kernels/common/arguments/input_shaped.h"

namespace runnel {
namespace {

// Input 0 is the images, and the inputs from 1 up to `end` have a number for each channel.
Status InferChannels(ShapeContext& context, int end) {
  RN_ASSIGN_OR_RETURN(PartialShape images, context.InputOfRank(0, 4));
  PartialShape vector = {images.dim(3)};
  for (int i = 1; i < end; ++i) {
    RN_ASSIGN_OR_RETURN(vector, InputShaped(context, i, "each statistic and parameter", vector));
  }
  images.dims()[3] = vector.dim(0);
  for (int i = 0; i < context.num_outputs(); ++i) context.set_output(i, i == 0 ? images : vector);
  return OkStatus();
}

Status ForwardShape(ShapeContext& context) { return InferChannels(context, 5); }

Status BackwardShape(ShapeContext& context) {
  RN_RETURN_IF_ERROR(CheckInputShape(context, 4, "backprop", context.input(0)));
  return InferChannels(context, 4);
}

bool Scales(const AttrMap& attrs) { return attrs["scale_after_normalization"].AsBool(); }

Value InverseDeviation(Value variance, const AttrMap& attrs) {
  return Apply("Rsqrt", {variance + attrs["variance_epsilon"].AsFloat()});
}

// The inputs are the images, mean, variance, beta and gamma.
std::vector<Value> Forward(Builder& /*builder*/, std::span<const Value> inputs,
                           const AttrMap& attrs) {
  const Value inverse = InverseDeviation(inputs[2], attrs);
  return {(inputs[0] - inputs[1]) * (Scales(attrs) ? inverse * inputs[4] : inverse) + inputs[3]};
}

// The inputs are the images, mean, variance, gamma and the result's gradient.
std::vector<Value> Backward(Builder& builder, std::span<const Value> inputs, const AttrMap& attrs) {
  const auto sum = [&](Value images) { return Apply("Sum", {images, builder.Ints({0, 1, 2})}); };
  const Value inverse = InverseDeviation(inputs[2], attrs);
  const Value gain = Scales(attrs) ? inverse * inputs[3] : inverse;
  const Value at_beta = sum(inputs[4]);
  const Value at_gain = sum(inputs[4] * (inputs[0] - inputs[1]));
  return {inputs[4] * gain, -at_beta * gain, at_gain * gain * inverse * inverse * -0.5, at_beta,
          Scales(attrs) ? at_gain * inverse : Apply("ZerosLike", {inputs[3]})};
}

void ForwardGradient(GradientContext& context) {
  const std::vector<Value> inputs = {context.input(0), context.input(1), context.input(2),
                                     context.input(4), context.gradient()};
  const std::vector<Value> gradients = Backward(context.builder(), inputs, context.attrs());
  for (int i = 0; i < context.num_inputs(); ++i) context.Set(i, gradients[i]);
}

constexpr OpEntry kOps[] = {
    {.name = "BatchNormWithGlobalNormalization",
     .inputs = "t: T; m: T; v: T; beta: T; gamma: T",
     .outputs = "result: T",
     .attrs = "T: numbertype; variance_epsilon: float; scale_after_normalization: bool",
     .dtypes = kFloatTypes,
     .shape = ForwardShape,
     .expansion = Forward,
     .gradient = ForwardGradient},
    {.name = "BatchNormWithGlobalNormalizationGrad",
     .inputs = "t: T; m: T; v: T; gamma: T; backprop: T",
     .outputs = "dx: T; dm: T; dv: T; db: T; dg: T",
     .attrs = "T: numbertype; variance_epsilon: float; scale_after_normalization: bool",
     .dtypes = kFloatTypes,
     .shape = BackwardShape,
     .expansion = Backward},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
