// The one entry that declares an op. This is the header that kernel files include:
//
//   constexpr OpEntry kOps[] = {
//       {.name = "L2Loss",
//        .inputs = "t: T",
//        .outputs = "output: T",
//        .attrs = "T: {half, bfloat16, float, double}",
//        .traits = kHalfThroughFloat,
//        .shape = ScalarShape,
//        .kernel = KernelFrom<L2Loss>,
//        .gradient = L2LossGradient},
//   };
//   RN_REGISTER_OPS(kOps);
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/op/builder.h"
#include "core/op/gradient.h"
#include "core/op/kernel.h"
#include "core/op/shape_rule.h"

namespace runnel {

// What running an op does besides computing its outputs. Only pure ops are merged, hoisted or
// dropped.
enum class Effect : uint8_t {
  // The outputs depend on the inputs and attrs alone. An op that is kStateful, or takes a resource
  // or a reference, must declare another effect.
  kPure,
  // Takes nothing and gives a handle to the session's resource of some name, the same on every
  // run unless `shared_name` is kAnonymousResourceName. The compiler runs it once.
  kNamesResource,
  // The outputs depend only on the inputs and on the values of the variables among them.
  kReadsVariables,
  // May change the variables among its inputs.
  kWritesVariables,
  // Touches state other than variables' values: tables, stacks, random streams, files, the log.
  kOtherState,
  // Like kOtherState, and may wait for another step or thread. Runs after independent steps.
  kBlocks,
};

// These four are reported in the op's OpDef, as TensorFlow has them.
inline constexpr uint32_t kStateful = 1 << 0;
inline constexpr uint32_t kCommutative = 1 << 1;
inline constexpr uint32_t kAggregate = 1 << 2;
inline constexpr uint32_t kAllowsUninitialized = 1 << 3;
// The kernel never sees half or bfloat16: such inputs are converted to float, its type attrs say
// float, and its outputs are rounded back.
inline constexpr uint32_t kHalfThroughFloat = 1 << 4;
// Output 0 is always input 0, so the compiler may bypass the op.
inline constexpr uint32_t kPassesInput = 1 << 5;
// The outputs depend on the inputs' shapes and not on their elements.
inline constexpr uint32_t kReadsOnlyShapes = 1 << 6;
// The kernel finishes on another thread, so a program may run other steps meanwhile. See
// AsynchronousSteps.
inline constexpr uint32_t kAsynchronous = 1 << 16;
// The kernel may wait in FinishWhenDone (core/op/waiting.h), or may end another's wait. Where no
// edge orders two such nodes, a program goes on with one while the other waits.
inline constexpr uint32_t kWaitsOrWakes = 1 << 17;

// Writes an op in terms of others, in place of a kernel. Returns all of its outputs.
using Expansion = std::vector<Value> (*)(Builder& builder, std::span<const Value> inputs,
                                         const AttrMap& attrs);

struct OpEntry {
  // A leading underscore marks an op that only the compiler makes.
  std::string_view name;
  // See ParseSignature.
  std::string_view inputs;
  std::string_view outputs;
  std::string_view attrs;
  uint32_t traits = 0;
  Effect effect = Effect::kPure;
  // The values of the attr "T" (else "dtype") that the kernel handles. Empty means all that the
  // signature allows.
  DTypeSet dtypes;
  // Without one, the outputs' shapes are unknown.
  ShapeRule shape = nullptr;
  KernelFactory kernel = nullptr;
  Expansion expansion = nullptr;
  // NoGradient if the op is not differentiable by nature; null if no rule is written.
  GradientRule gradient = nullptr;
};

}  // namespace runnel

// Puts a table in a linker section, where the registry finds it. Nothing runs at load time.
#define RN_REGISTER_IN_SECTION(section_name, Entry, table)        \
  [[gnu::used, gnu::retain, gnu::section(section_name)]] alignas( \
      16) static constinit std::span<const Entry>                 \
  RN_CONCAT(rn_registered_, __LINE__) = table

#define RN_REGISTER_OPS(table) RN_REGISTER_IN_SECTION("runnel_ops", ::runnel::OpEntry, table)
