// What the ops on stacks, tensor arrays, queues, tables, optionals and iterators have in common.
#pragma once

#include <string_view>

#include "core/op/op.h"

namespace runnel {

// These handles were once two strings, a container and a name, and graphs still record that shape.
// At run time they are scalars.
inline Status OldHandleShape(ShapeContext& context) {
  context.set_output(0, {2});
  return OkStatus();
}

// For ops whose attr `output_shapes` has an entry for each output.
inline Status DeclaredShapes(ShapeContext& context) {
  const std::vector<PartialShape>& shapes = context.attrs()["output_shapes"].AsShapes();
  RN_REQUIRE(std::ssize(shapes) == context.num_outputs(), "there are ", shapes.size(),
             " output_shapes for ", context.num_outputs(), " output_types");
  for (int i = 0; i < context.num_outputs(); ++i) context.set_output(i, shapes[i]);
  return OkStatus();
}

// Completes `shared`, which holds what the generations have in common. The older one takes its
// object as `Ref(string)`, and TensorFlow does not mark it as stateful.
constexpr OpEntry HandleOp(std::string_view name, std::string_view inputs, OpEntry shared) {
  shared.name = name;
  shared.inputs = inputs;
  if (inputs.find("Ref(string)") == std::string_view::npos) shared.traits |= kStateful;
  if (shared.effect == Effect::kPure) shared.effect = Effect::kOtherState;
  return shared;
}

// The same, for an op through whose object no gradient flows.
constexpr OpEntry OpaqueHandleOp(std::string_view name, std::string_view inputs, OpEntry shared) {
  if (shared.gradient == nullptr) shared.gradient = NoGradient;
  return HandleOp(name, inputs, shared);
}

}  // namespace runnel
