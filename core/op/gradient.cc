#include "core/op/gradient.h"

namespace runnel {

GradientContext::GradientContext(Builder& builder, const Op& op, const AttrMap& attrs,
                                 std::vector<Value> inputs, std::vector<Value> outputs,
                                 std::vector<Value> output_gradients, std::vector<bool> wanted)
    : builder_(builder),
      op_(op),
      attrs_(attrs),
      inputs_(std::move(inputs)),
      outputs_(std::move(outputs)),
      output_gradients_(std::move(output_gradients)),
      wanted_(std::move(wanted)),
      input_gradients_(inputs_.size()) {}

GradientContext::~GradientContext() = default;

Value GradientContext::gradient(int output_index) {
  Value& gradient = output_gradients_[output_index];
  if (!gradient) gradient = builder_.Apply("ZerosLike", {outputs_[output_index]});
  return gradient;
}

void NoGradient(GradientContext& /*context*/) {}

void PassGradient(GradientContext& context) { context.Set(0, context.gradient()); }

}  // namespace runnel
