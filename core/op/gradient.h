// How an op passes gradients from its outputs back to its inputs.
#pragma once

#include <span>
#include <vector>

#include "core/op/builder.h"

namespace runnel {

// One application of an op, as its gradient rule sees it. Gradients are always dense. That of a
// variable's handle has the shape and type of the variable's value, and that of a tensor list is a
// list.
class GradientContext {
 public:
  // An absent value in `output_gradients` means that no gradient reaches that output.
  GradientContext(Builder& builder, const Op& op, const AttrMap& attrs, std::vector<Value> inputs,
                  std::vector<Value> outputs, std::vector<Value> output_gradients,
                  std::vector<bool> wanted);
  ~GradientContext();

  Builder& builder() const { return builder_; }
  const Op& op() const { return op_; }
  const AttrMap& attrs() const { return attrs_; }
  int num_inputs() const { return static_cast<int>(inputs_.size()); }
  int num_outputs() const { return static_cast<int>(outputs_.size()); }
  Value input(int index) const { return inputs_[index]; }
  Value output(int index = 0) const { return outputs_[index]; }

  bool has_gradient(int output_index) const {
    return static_cast<bool>(output_gradients_[output_index]);
  }
  // The gradient at an output; zeros if none reaches it.
  Value gradient(int output_index = 0);

  // A rule may skip the inputs that are not wanted.
  bool wants(int input_index) const { return wanted_[input_index]; }
  // An input that is not set gets no gradient.
  void Set(int input_index, Value gradient) { input_gradients_[input_index] = gradient; }
  std::span<const Value> input_gradients() const { return input_gradients_; }

 private:
  Builder& builder_;
  const Op& op_;
  const AttrMap& attrs_;
  std::vector<Value> inputs_;
  std::vector<Value> outputs_;
  std::vector<Value> output_gradients_;
  std::vector<bool> wanted_;
  std::vector<Value> input_gradients_;
};

// Reports errors through builder().Fail().
using GradientRule = void (*)(GradientContext& context);

// For ops through which nothing flows back, such as Shape and comparisons.
void NoGradient(GradientContext& context);
// Input 0 gets the gradient of output 0.
void PassGradient(GradientContext& context);

}  // namespace runnel
