// One step of a gated recurrent unit, written with other ops.
#include <array>

#include "core/op/op.h"
#include "kernels/common/arguments/index_values.h"
#include "kernels/common/arguments/input_shaped.h"

namespace runnel {
namespace {

// The backward op has the last four too.
enum Input : uint8_t {
  kInputs,
  kState,
  kGateWeights,
  kCandidateWeights,
  kGateBias,
  kCandidateBias,
  kReset,
  kUpdate,
  kCandidate,
  kAtOutput,
};

Status GruShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape x, context.InputOfRank(kInputs, 2));
  RN_ASSIGN_OR_RETURN(const PartialShape state,
                      InputShaped(context, kState, "h_prev", {x.dim(0), kUnknownDim}));
  const int64_t cells = state.dim(1);
  const int64_t gates = MultiplyDims(2, cells);
  const int64_t depth = AddDims(x.dim(1), cells);
  RN_RETURN_IF_ERROR(CheckInputShape(context, kGateWeights, "w_ru", {depth, gates}));
  RN_RETURN_IF_ERROR(CheckInputShape(context, kCandidateWeights, "w_c", {depth, cells}));
  RN_RETURN_IF_ERROR(CheckInputShape(context, kGateBias, "b_ru", {gates}));
  RN_RETURN_IF_ERROR(CheckInputShape(context, kCandidateBias, "b_c", {cells}));
  for (int i = kReset; i < context.num_inputs(); ++i) {
    RN_RETURN_IF_ERROR(CheckInputShape(context, i, "each of r, u, c and d_h", state));
  }
  for (int i = 0; i < context.num_outputs(); ++i) context.set_output(i, state);
  if (context.num_inputs() > kReset) {
    context.set_output(0, x);
    context.set_output(3, {state.dim(0), gates});
  }
  return OkStatus();
}

Value SideBySide(Builder& builder, Value left, Value right) {
  return builder.Apply("ConcatV2", {left, right, builder.Int(1)});
}

std::vector<Value> Forward(Builder& builder, std::span<const Value> in, const AttrMap& /*attrs*/) {
  const auto affine = [&](Value state, Input weights, Input bias) {
    const Value product = Apply("MatMul", {SideBySide(builder, in[kInputs], state), in[weights]});
    return Apply("BiasAdd", {product, in[bias]});
  };
  const std::vector<Value> gates = builder.ApplyAll(
      "Split", 2, {builder.Int(1), Apply("Sigmoid", {affine(in[kState], kGateWeights, kGateBias)})},
      {{"num_split", 2}});
  const Value candidate =
      Apply("Tanh", {affine(in[kState] * gates[0], kCandidateWeights, kCandidateBias)});
  return {gates[0], gates[1], candidate, gates[1] * (in[kState] - candidate) + candidate};
}

// The gradients of the input, the state, and the candidate and gates before their activations.
// `from_outside` has what reaches the reset gate, the update gate and the candidate other than
// through the cell's output; any may be absent.
std::vector<Value> Backpropagate(Builder& builder, std::span<const Value> in,
                                 const std::array<Value, 3>& from_outside) {
  const auto before = [&](std::string_view backward_op, Input activation, Value gradient) {
    const Value more = from_outside[activation - kReset];
    return Apply(backward_op, {in[activation], more ? gradient + more : gradient});
  };
  const Value widths = Apply("Pack", {DimOf(in[kInputs], builder.Int(1)), builder.Int(-1)});
  const auto through = [&](Value gradient, Input weights) {
    const Value product = Apply("MatMul", {gradient, in[weights]}, {{"transpose_b", true}});
    return builder.ApplyAll("SplitV", 2, {product, widths, builder.Int(1)}, {{"num_split", 2}});
  };
  const Value at_candidate = before("TanhGrad", kCandidate, in[kAtOutput] * (1 - in[kUpdate]));
  const std::vector<Value> by_candidate = through(at_candidate, kCandidateWeights);
  const Value at_gates =
      SideBySide(builder, before("SigmoidGrad", kReset, by_candidate[1] * in[kState]),
                 before("SigmoidGrad", kUpdate, in[kAtOutput] * (in[kState] - in[kCandidate])));
  const std::vector<Value> by_gates = through(at_gates, kGateWeights);
  return {by_gates[0] + by_candidate[0],
          by_gates[1] + by_candidate[1] * in[kReset] + in[kAtOutput] * in[kUpdate], at_candidate,
          at_gates};
}

std::vector<Value> Backward(Builder& builder, std::span<const Value> in, const AttrMap& /*attrs*/) {
  return Backpropagate(builder, in, {});
}

void GruGradient(GradientContext& context) {
  Builder& builder = context.builder();
  std::vector<Value> in;
  for (int i = kInputs; i < kReset; ++i) in.push_back(context.input(i));
  in.insert(in.end(),
            {context.output(0), context.output(1), context.output(2), context.gradient(3)});
  std::array<Value, 3> from_outside;
  for (int i = 0; i < std::ssize(from_outside); ++i) {
    if (context.has_gradient(i)) from_outside[i] = context.gradient(i);
  }
  const std::vector<Value> at = Backpropagate(builder, in, from_outside);
  const auto set_affine = [&](Value state, Input weights, Input bias, Value gradient) {
    context.Set(weights, Apply("MatMul", {SideBySide(builder, in[kInputs], state), gradient},
                               {{"transpose_a", true}}));
    context.Set(bias, Apply("BiasAddGrad", {gradient}));
  };
  context.Set(kInputs, at[0]);
  context.Set(kState, at[1]);
  set_affine(in[kState] * in[kReset], kCandidateWeights, kCandidateBias, at[2]);
  set_affine(in[kState], kGateWeights, kGateBias, at[3]);
}

constexpr OpEntry kOps[] = {
    {.name = "GRUBlockCell",
     .inputs = "x: T; h_prev: T; w_ru: T; w_c: T; b_ru: T; b_c: T",
     .outputs = "r: T; u: T; c: T; h: T",
     .attrs = "T: {float}",
     .shape = GruShape,
     .expansion = Forward,
     .gradient = GruGradient},
    {.name = "GRUBlockCellGrad",
     .inputs = "x: T; h_prev: T; w_ru: T; w_c: T; b_ru: T; b_c: T; r: T; u: T; c: T; d_h: T",
     .outputs = "d_x: T; d_h_prev: T; d_c_bar: T; d_r_bar_u_bar: T",
     .attrs = "T: {float}",
     .shape = GruShape,
     .expansion = Backward},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
