// LSTM ops for one step and for a block of steps. A block op takes the number of steps first, and
// has a leading axis of time on its input and activations.
#include "core/base/function_ref.h"
#include "core/op/op.h"
#include "kernels/common/arguments/input_shaped.h"
#include "kernels/sequence/lstm.h"

namespace runnel {
namespace {

// The inputs of a one-step op. A backward op goes on with the activations, and then with the
// gradients at the state and the output, or at all activations.
enum Input : uint8_t {
  kInputs,
  kFirstState,
  kFirstOutput,
  kWeights,
  kInputPeephole,
  kForgetPeephole,
  kOutputPeephole,
  kBias,
  kActivations,
};
constexpr int kNumActivations = 7;
constexpr int kStateActivation = 1;
constexpr int kOutputActivation = 6;

int FirstInput(const ShapeContext& context) {
  return context.input_type(0) == DType::kInt64 ? 1 : 0;
}
int FirstInput(const KernelContext& context) {
  return context.input(0).dtype() == DType::kInt64 ? 1 : 0;
}

// Checks all inputs, and gives the shape of an activation.
StatusOr<PartialShape> ActivationShape(const ShapeContext& context) {
  const int first = FirstInput(context);
  if (first > 0) {
    RN_RETURN_IF_ERROR(CheckInputShape(context, 0, "seq_len_max", PartialShape::Scalar()));
  }
  RN_ASSIGN_OR_RETURN(const PartialShape x, context.InputOfRank(first + kInputs, 2 + first));
  RN_ASSIGN_OR_RETURN(const PartialShape bias, context.InputOfRank(first + kBias, 1));
  RN_REQUIRE(bias.dim(0) < 0 || bias.dim(0) % 4 == 0,
             "b must have 4 elements for each cell, but has ", bias.dim(0));
  PartialShape state = {x.dim(-2), bias.dim(0) < 0 ? kUnknownDim : bias.dim(0) / 4};
  RN_ASSIGN_OR_RETURN(state, InputShaped(context, first + kFirstState, "cs_prev", state));
  RN_ASSIGN_OR_RETURN(state, InputShaped(context, first + kFirstOutput, "h_prev", state));
  const int64_t cells = state.dim(1);
  const int64_t gates = MultiplyDims(4, cells);
  RN_RETURN_IF_ERROR(CheckInputShape(context, first + kBias, "b", {gates}));
  RN_RETURN_IF_ERROR(
      CheckInputShape(context, first + kWeights, "w", {AddDims(x.dim(-1), cells), gates}));
  for (const Input peephole : {kInputPeephole, kForgetPeephole, kOutputPeephole}) {
    RN_RETURN_IF_ERROR(
        CheckInputShape(context, first + peephole, "each peephole",
                        {context.attrs()["use_peephole"].AsBool() ? cells : kUnknownDim}));
  }
  PartialShape activation = first > 0 ? ConcatShapes({x.dim(0)}, state) : state;
  for (int i = first + kActivations; i < context.num_inputs(); ++i) {
    RN_RETURN_IF_ERROR(CheckInputShape(context, i, "each activation and gradient", activation));
  }
  return activation;
}

Status ForwardShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape activation, ActivationShape(context));
  for (int i = 0; i < kNumActivations; ++i) context.set_output(i, activation);
  return OkStatus();
}

Status CellBackwardShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape activation, ActivationShape(context));
  context.set_output(0, activation);
  context.set_output(1, {activation.dim(0), MultiplyDims(4, activation.dim(1))});
  for (int i = 0; i < 3; ++i) context.set_output(2 + i, context.input(kInputPeephole + i));
  return OkStatus();
}

Status BlockBackwardShape(ShapeContext& context) {
  for (int i = 0; i < context.num_outputs(); ++i) context.set_output(i, context.input(1 + i));
  return ActivationShape(context).status();
}

// The shape rule must have passed.
StatusOr<LstmLayer> LayerOf(const KernelContext& context, bool forget_comes_second) {
  const int first = FirstInput(context);
  const auto input = [&](Input index) { return context.input(first + index); };
  const Tensor x = input(kInputs);
  const int64_t steps = first > 0 ? context.input(0).scalar<int64_t>() : 1;
  RN_REQUIRE(first == 0 || (steps >= 0 && steps <= x.dim(0)), "seq_len_max must be from 0 to ",
             x.dim(0), ", but is ", steps);
  return LstmLayer{.forget_comes_second = forget_comes_second,
                   .has_peepholes = context.attrs()["use_peephole"].AsBool(),
                   .forget_bias = context.attrs()["forget_bias"].AsFloat(),
                   .cell_clip = context.attrs()["cell_clip"].AsFloat(),
                   .steps = steps,
                   .inputs = x.View(0, {SaturatingMul(steps, x.dim(-2)), x.dim(-1)}),
                   .first_state = input(kFirstState),
                   .first_output = input(kFirstOutput),
                   .weights = input(kWeights),
                   .bias = input(kBias),
                   .input_peephole = input(kInputPeephole),
                   .forget_peephole = input(kForgetPeephole),
                   .output_peephole = input(kOutputPeephole)};
}

// The steps that do not run give zeros.
template <bool kForgetComesSecond>
Status Forward(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const std::vector<PartialShape> shapes, context.RunShapeRule());
  RN_ASSIGN_OR_RETURN(const LstmLayer layer, LayerOf(context, kForgetComesSecond));
  const auto out = [&](int index) {
    return context.AllocateZeros(index, shapes[index].dims()).template data<float>();
  };
  return RunLstm(layer, {out(0), out(1), out(2), out(3), out(4), out(5), out(6)},
                 context.threads());
}

StatusOr<LstmGradients> Backpropagate(const KernelContext& context, const LstmLayer& layer) {
  const auto data = [&](int index) { return context.input(index).data<float>(); };
  const auto all_from = [&](int first) {
    return LstmActivations<const float*>{data(first),     data(first + 1), data(first + 2),
                                         data(first + 3), data(first + 4), data(first + 5),
                                         data(first + 6)};
  };
  const int first_saved = FirstInput(context) + kActivations;
  const int end = context.num_inputs();
  const LstmActivations<const float*> incoming =
      end == first_saved + 2 * kNumActivations
          ? all_from(end - kNumActivations)
          : LstmActivations<const float*>{.state = data(end - 2), .output = data(end - 1)};
  return BackpropagateLstm(layer, all_from(first_saved), incoming, context.threads());
}

Status CellBackward(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  RN_ASSIGN_OR_RETURN(const LstmLayer layer, LayerOf(context, false));
  RN_ASSIGN_OR_RETURN(const LstmGradients at, Backpropagate(context, layer));
  const Tensor results[] = {at.first_state, at.gates, at.input_peephole, at.forget_peephole,
                            at.output_peephole};
  for (int i = 0; i < context.num_outputs(); ++i) context.set_output(i, results[i]);
  return OkStatus();
}

template <bool kForgetComesSecond>
Status BlockBackward(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  RN_ASSIGN_OR_RETURN(const LstmLayer layer, LayerOf(context, kForgetComesSecond));
  RN_ASSIGN_OR_RETURN(const LstmGradients at, Backpropagate(context, layer));
  const Tensor& outputs = context.input(1 + kActivations + kOutputActivation);
  RN_ASSIGN_OR_RETURN(const LstmProductGradients through,
                      BackpropagateLstmProducts(layer, outputs, at.gates, context.threads()));
  Tensor& at_inputs = context.AllocateZeros(0, context.input(1 + kInputs).shape());
  CopyElements(through.inputs, 0, at_inputs, 0, through.inputs.num_elements());
  const Tensor results[] = {at.first_state,    at.first_output,    through.weights,
                            at.input_peephole, at.forget_peephole, at.output_peephole,
                            through.bias};
  for (int i = 1; i < context.num_outputs(); ++i) context.set_output(i, results[i - 1]);
  return OkStatus();
}

// The gradients of a block's inputs after the first. `inputs` are the block's inputs and
// activations, and `incoming` gives the gradient at an activation. TensorFlow's backward ops know
// neither of clipping nor of gradients at the gates, so they serve only without those.
std::vector<Value> BlockGradients(GradientContext& context, bool forget_comes_second,
                                  std::vector<Value> inputs, FunctionRef<Value(int)> incoming) {
  const auto is_state_or_output = [](int activation) {
    return activation == kStateActivation || activation == kOutputActivation;
  };
  bool is_general = context.attrs()["cell_clip"].AsFloat() > 0;
  for (int i = 0; i < kNumActivations; ++i)
    is_general |= context.has_gradient(i) && !is_state_or_output(i);
  for (int i = 0; i < kNumActivations; ++i) {
    if (is_general || is_state_or_output(i)) inputs.push_back(incoming(i));
  }
  return context.builder().ApplyAll(
      StrCat(is_general ? "_General" : "", "BlockLSTMGrad", forget_comes_second ? "V2" : ""),
      kActivations, inputs, context.attrs().Subset({"use_peephole", "cell_clip"}));
}

// A cell is a block of one step.
void CellGradient(GradientContext& context) {
  Builder& builder = context.builder();
  const auto one_step = [&](Value value) { return Apply("ExpandDims", {value, builder.Int(0)}); };
  std::vector<Value> inputs = {builder.Int(1, DType::kInt64), one_step(context.input(kInputs))};
  for (int i = kFirstState; i <= kBias; ++i) inputs.push_back(context.input(i));
  for (int i = 0; i < kNumActivations; ++i) inputs.push_back(one_step(context.output(i)));
  const std::vector<Value> gradients =
      BlockGradients(context, /*forget_comes_second=*/false, inputs,
                     [&](int activation) { return one_step(context.gradient(activation)); });
  context.Set(kInputs, ReshapeLike(gradients[kInputs], context.input(kInputs)));
  for (int i = kFirstState; i <= kBias; ++i) context.Set(i, gradients[i]);
}

template <bool kForgetComesSecond>
void BlockGradient(GradientContext& context) {
  std::vector<Value> inputs;
  inputs.reserve(context.num_inputs() + kNumActivations);
  for (int i = 0; i < context.num_inputs(); ++i) inputs.push_back(context.input(i));
  for (int i = 0; i < kNumActivations; ++i) inputs.push_back(context.output(i));
  const std::vector<Value> gradients =
      BlockGradients(context, kForgetComesSecond, inputs,
                     [&](int activation) { return context.gradient(activation); });
  for (int i = kInputs; i <= kBias; ++i) context.Set(1 + i, gradients[i]);
}

constexpr std::string_view kActivationOutputs = "i: T; cs: T; f: T; o: T; ci: T; co: T; h: T";
constexpr std::string_view kForwardAttrs =
    "forget_bias: float = 1; cell_clip: float = 3; use_peephole: bool = false; T: {half, float}";
constexpr std::string_view kBackwardAttrs = "use_peephole: bool; T: {half, float}";

template <bool kForgetComesSecond>
constexpr OpEntry BlockOp(std::string_view name, std::string_view attrs) {
  return {.name = name,
          .inputs =
              "seq_len_max: int64; x: T; cs_prev: T; h_prev: T; w: T; wci: T; wcf: T; "
              "wco: T; b: T",
          .outputs = kActivationOutputs,
          .attrs = attrs,
          .traits = kHalfThroughFloat,
          .shape = ForwardShape,
          .kernel = KernelFrom<Forward<kForgetComesSecond>>,
          .gradient = BlockGradient<kForgetComesSecond>};
}

template <bool kForgetComesSecond>
constexpr OpEntry BlockBackwardOp(std::string_view name) {
  return {.name = name,
          .inputs =
              "seq_len_max: int64; x: T; cs_prev: T; h_prev: T; w: T; wci: T; wcf: T; "
              "wco: T; b: T; i: T; cs: T; f: T; o: T; ci: T; co: T; h: T; cs_grad: T; "
              "h_grad: T",
          .outputs =
              "x_grad: T; cs_prev_grad: T; h_prev_grad: T; w_grad: T; wci_grad: T; "
              "wcf_grad: T; wco_grad: T; b_grad: T",
          .attrs = kBackwardAttrs,
          .traits = kHalfThroughFloat,
          .shape = BlockBackwardShape,
          .kernel = KernelFrom<BlockBackward<kForgetComesSecond>>};
}

template <bool kForgetComesSecond>
constexpr OpEntry GeneralBackwardOp(std::string_view name) {
  OpEntry op = BlockBackwardOp<kForgetComesSecond>(name);
  op.inputs =
      "seq_len_max: int64; x: T; cs_prev: T; h_prev: T; w: T; wci: T; wcf: T; wco: T; b: T; "
      "i: T; cs: T; f: T; o: T; ci: T; co: T; h: T; "
      "i_grad: T; cs_grad: T; f_grad: T; o_grad: T; ci_grad: T; co_grad: T; h_grad: T";
  op.attrs = "cell_clip: float; use_peephole: bool; T: {half, float}";
  return op;
}

constexpr OpEntry kOps[] = {
    {.name = "LSTMBlockCell",
     .inputs = "x: T; cs_prev: T; h_prev: T; w: T; wci: T; wcf: T; wco: T; b: T",
     .outputs = kActivationOutputs,
     .attrs = kForwardAttrs,
     .traits = kHalfThroughFloat,
     .shape = ForwardShape,
     .kernel = KernelFrom<Forward<false>>,
     .gradient = CellGradient},
    {.name = "LSTMBlockCellGrad",
     .inputs = "x: T; cs_prev: T; h_prev: T; w: T; wci: T; wcf: T; wco: T; b: T; i: T; cs: T; "
               "f: T; o: T; ci: T; co: T; cs_grad: T; h_grad: T",
     .outputs = "cs_prev_grad: T; dicfo: T; wci_grad: T; wcf_grad: T; wco_grad: T",
     .attrs = kBackwardAttrs,
     .traits = kHalfThroughFloat,
     .shape = CellBackwardShape,
     .kernel = KernelFrom<CellBackward>},
    BlockOp<false>("BlockLSTM", kForwardAttrs),
    BlockOp<true>("BlockLSTMV2",
                  "cell_clip: float = 0; use_peephole: bool = false; T: {half, float}"),
    BlockBackwardOp<false>("BlockLSTMGrad"),
    BlockBackwardOp<true>("BlockLSTMGradV2"),
    GeneralBackwardOp<false>("_GeneralBlockLSTMGrad"),
    GeneralBackwardOp<true>("_GeneralBlockLSTMGradV2"),
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
