// Calls, branches and loops of both generations. None has a kernel: the compiler turns them into
// the executor's own instructions.
#include "core/op/op.h"

namespace runnel {
namespace {

Status ListedShapes(ShapeContext& context) {
  const std::vector<PartialShape>& shapes = context.attrs()["output_shapes"].AsShapes();
  RN_REQUIRE(shapes.empty() || std::ssize(shapes) == context.num_outputs(), "output_shapes lists ",
             shapes.size(), " shapes for ", context.num_outputs(), " outputs");
  for (int i = 0; i < std::ssize(shapes); ++i) context.set_output(i, shapes[i]);
  return OkStatus();
}

Status WhileShape(ShapeContext& context) {
  for (int i = 0; i < context.num_outputs(); ++i) {
    context.set_output(i, context.input(i));
    context.set_output_handle(i, context.input_handle(i));
  }
  return ListedShapes(context);
}

Status SwitchShape(ShapeContext& context) {
  RN_RETURN_IF_ERROR(context.InputOfRank(1, 0).status());
  for (const int i : {0, 1}) {
    context.set_output(i, context.input(0));
    context.set_output_handle(i, context.input_handle(0));
  }
  return OkStatus();
}

Status MergeShape(ShapeContext& context) {
  PartialShape shape = context.input(0);
  for (int i = 1; i < context.num_inputs(); ++i) shape = CommonShape(shape, context.input(i));
  context.set_output(0, shape);
  context.set_output(1, PartialShape::Scalar());
  return OkStatus();
}

// A loop variable's shape may change from one iteration to the next.
Status EnterShape(ShapeContext& context) {
  if (context.attrs()["is_constant"].AsBool()) context.set_output(0, context.input(0));
  context.set_output_handle(0, context.input_handle(0));
  return OkStatus();
}

// The gradient comes back along whichever side was taken. A side that sends none sends zeros.
void SwitchGradient(GradientContext& context) {
  const bool is_handle = context.input(0).type() == DType::kResource;
  std::vector<Value> sides;
  for (const int side : {0, 1}) {
    sides.push_back(context.has_gradient(side) || !is_handle
                        ? context.gradient(side)
                        : Apply("Fill", {Apply("VariableShape", {context.output(side)}),
                                         ScalarLike(context.gradient(1 - side), 0)}));
  }
  context.Set(0, Apply("Merge", sides));
}

// The gradient goes back to the one input that was live.
void MergeGradient(GradientContext& context) {
  Builder& builder = context.builder();
  for (int i = 0; i < context.num_inputs(); ++i) {
    if (!context.wants(i)) continue;
    const Value was_live = Apply("Equal", {context.output(1), builder.Int(i)});
    context.Set(i, builder.ApplyAll("Switch", 2, {context.gradient(), was_live})[1]);
  }
}

// An op that calls functions has whatever effects they have.
constexpr OpEntry Stateless(std::string_view name, OpEntry entry) {
  entry.name = name;
  return entry;
}

constexpr OpEntry Stateful(std::string_view name, OpEntry entry) {
  entry.name = name;
  entry.traits = kStateful;
  entry.effect = Effect::kWritesVariables;
  return entry;
}

constexpr OpEntry kCall = {
    .inputs = "args: Tin",
    .outputs = "output: Tout",
    .attrs =
        "Tin: list(type) >= 0; Tout: list(type) >= 0; f: func; config: string = ''; config_proto: "
        "string = ''; executor_type: string = ''"};
constexpr OpEntry kIf = {
    .inputs = "cond: Tcond; input: Tin",
    .outputs = "output: Tout",
    .attrs =
        "Tcond: type; Tin: list(type) >= 0; Tout: list(type) >= 0; then_branch: func; else_branch: "
        "func; output_shapes: list(shape) = []",
    .shape = ListedShapes};
constexpr OpEntry kCase = {.inputs = "branch_index: int32; input: Tin",
                           .outputs = "output: Tout",
                           .attrs =
                               "Tin: list(type) >= 0; Tout: list(type) >= 0; branches: list(func) "
                               ">= 1; output_shapes: list(shape) = []",
                           .shape = ListedShapes};
constexpr OpEntry kWhile = {.inputs = "input: T",
                            .outputs = "output: T",
                            .attrs =
                                "T: list(type) >= 0; cond: func; body: func; output_shapes: "
                                "list(shape) = []; parallel_iterations: int = 10",
                            .shape = WhileShape};

constexpr OpEntry Forwarding(std::string_view name, std::string_view attrs = "T: type",
                             ShapeRule shape = UnchangedShape) {
  const bool is_ref = name.starts_with("Ref");
  return {.name = name,
          .inputs = is_ref ? "data: Ref(T)" : "data: T",
          .outputs = is_ref ? "output: Ref(T)" : "output: T",
          .attrs = attrs,
          .effect = is_ref ? Effect::kOtherState : Effect::kPure,
          .shape = shape};
}

constexpr std::string_view kEnterAttrs =
    "T: type; frame_name: string; is_constant: bool = false; parallel_iterations: int = 10";

constexpr OpEntry kOps[] = {
    Stateless("PartitionedCall", kCall),
    Stateful("StatefulPartitionedCall", kCall),
    Stateless("StatelessIf", kIf),
    Stateful("If", kIf),
    Stateless("StatelessCase", kCase),
    Stateful("Case", kCase),
    Stateless("StatelessWhile", kWhile),
    Stateful("While", kWhile),
    {.name = "For",
     .inputs = "start: int32; limit: int32; delta: int32; input: T",
     .outputs = "output: T",
     .attrs = "T: list(type) >= 0; body: func"},
    {.name = "SymbolicGradient",
     .inputs = "input: Tin",
     .outputs = "output: Tout",
     .attrs = "Tin: list(type) >= 1; Tout: list(type) >= 1; f: func"},
    {.name = "Switch",
     .inputs = "data: T; pred: bool",
     .outputs = "output_false: T; output_true: T",
     .attrs = "T: type",
     .shape = SwitchShape,
     .gradient = SwitchGradient},
    {.name = "RefSwitch",
     .inputs = "data: Ref(T); pred: bool",
     .outputs = "output_false: Ref(T); output_true: Ref(T)",
     .attrs = "T: type",
     .traits = kAllowsUninitialized,
     .effect = Effect::kOtherState,
     .shape = SwitchShape,
     .gradient = SwitchGradient},
    {.name = "Merge",
     .inputs = "inputs: N * T",
     .outputs = "output: T; value_index: int32",
     .attrs = "T: type; N: int >= 1",
     .shape = MergeShape,
     .gradient = MergeGradient},
    {.name = "RefMerge",
     .inputs = "inputs: Ref(N * T)",
     .outputs = "output: Ref(T); value_index: int32",
     .attrs = "T: type; N: int >= 1",
     .effect = Effect::kOtherState,
     .shape = MergeShape,
     .gradient = MergeGradient},
    Forwarding("Enter", kEnterAttrs, EnterShape),
    Forwarding("RefEnter", kEnterAttrs, UnchangedShape),
    Forwarding("Exit"),
    Forwarding("RefExit"),
    Forwarding("NextIteration"),
    Forwarding("RefNextIteration"),
    {.name = "ControlTrigger", .gradient = NoGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
