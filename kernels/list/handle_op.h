// Declares the two generations of an op on a stack, tensor array, queue or table.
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

// Completes `shared`, which holds what the generations have in common. The older one takes its
// object as `Ref(string)`, and TensorFlow does not mark it as stateful.
constexpr OpEntry HandleOp(std::string_view name, std::string_view inputs, OpEntry shared) {
  shared.name = name;
  shared.inputs = inputs;
  if (inputs.find("Ref(string)") == std::string_view::npos) shared.traits |= kStateful;
  if (shared.effect == Effect::kPure) shared.effect = Effect::kOtherState;
  return shared;
}

// The same, for an op through which no gradient flows.
constexpr OpEntry OpaqueHandleOp(std::string_view name, std::string_view inputs, OpEntry shared) {
  shared.gradient = NoGradient;
  return HandleOp(name, inputs, shared);
}

}  // namespace runnel
