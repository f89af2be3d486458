#include "core/graph/autodiff/captured_values.h"

#include "core/graph/node_names.h"

namespace runnel {

Value CapturedValues::FindHere(const Capture& capture) const {
  for (const TensorPlace& place : capture.places) {
    // A forward function keeps the names of the nodes and arguments that it was split from.
    const bool is_here = function_ == place.function ||
                         function_.starts_with(StrCat(place.function, kForwardSuffix, "_"));
    if (!is_here) continue;
    const TensorNameView name = ParseTensorName(place.tensor);
    const Output output{builder_.graph().FindNode(name.node), name.index};
    if (builder_.graph().CheckOutput(output).ok() && output.type() == capture.type)
      return builder_.Wrap(output);
  }
  return {};
}

Value CapturedValues::Find(const Capture& capture) {
  Value& value = found_[{capture.gradient_name, capture.index}];
  if (!value) value = FindHere(capture);
  if (value) return value;
  if (function_.empty()) {
    return builder_.Fail(NotFound(
        "the custom gradient '", capture.gradient_name, "' uses a tensor or variable",
        capture.places.empty() ? "" : StrCat(", '", capture.places.back().tensor, "',"),
        " that is neither in the calling graph nor in the functions that it calls on the way"));
  }
  value = builder_.Placeholder(capture.type);
  imports_.push_back(capture);
  placeholders_.push_back(GraphBuilder::Unwrap(value));
  return value;
}

std::vector<Value> CapturedValues::FindAll(const std::vector<Capture>& captures) {
  std::vector<Value> values;
  values.reserve(captures.size());
  for (const Capture& capture : captures) values.push_back(Find(capture));
  return values;
}

}  // namespace runnel
