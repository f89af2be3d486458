#include "core/graph/autodiff/function_split.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "core/graph/autodiff/saved_bundle.h"
#include "core/graph/reached_ops.h"

namespace runnel {
namespace {

// Each function passes on what the calls in it save, which for deep nesting would add up to a
// quadratic or exponential number of values. So after this many levels they are packed into one.
// That hides their shapes from the compiler, so ordinary models should stay below it.
constexpr int kMaxLevels = 8;

// Every level of nesting looks this deep into its calls for shapes, which multiplies the time.
constexpr int kShapeDepth = 3;

// The ancestors of `outputs`, short of those for which `stops` holds, in the graph's order.
template <typename Stops>
std::vector<Node*> AncestorsOf(std::vector<Output> outputs, const Stops& stops) {
  std::set<Node*> seen;
  while (!outputs.empty()) {
    const Output output = outputs.back();
    outputs.pop_back();
    if (stops(output) || !seen.insert(output.node).second) continue;
    outputs.insert(outputs.end(), output.node->inputs().begin(), output.node->inputs().end());
  }
  std::vector<Node*> nodes(seen.begin(), seen.end());
  std::ranges::sort(nodes, {}, &Node::id);
  return nodes;
}

}  // namespace

bool SplitRequest::Argument::operator==(const Argument& other) const {
  const auto same = [](const auto& a, const auto& b) {
    return a.shape == b.shape && a.type == b.type;
  };
  return std::tie(shape, is_wanted, is_given, is_zero_filled) ==
             std::tie(other.shape, other.is_wanted, other.is_given, other.is_zero_filled) &&
         std::ranges::equal(handle, other.handle, same);
}

size_t SplitRequest::Hash::operator()(const SplitRequest& request) const {
  std::string text = StrCat(request.function.name, StrJoin(request.seed_types));
  for (const Argument& argument : request.arguments) {
    text += StrCat(argument.shape, argument.is_wanted ? "+" : "-");
    for (const auto& item : argument.handle) text += StrCat(item.shape);
  }
  return std::hash<std::string>()(text) ^ request.function.attrs.Hash();
}

StatusOr<std::unique_ptr<FunctionBody>> BodyFor(const FunctionLibrary& library,
                                                const SplitRequest& request) {
  RN_ASSIGN_OR_RETURN(auto body, InstantiateFunction(library, request.function));
  RN_REQUIRE(body->arguments.size() == request.arguments.size() &&
                 body->results.size() == request.seed_types.size(),
             "function '", request.function.name, "' does not fit the node's inputs and outputs");
  return body;
}

DifferentiableBody::DifferentiableBody(FunctionLibrary& library, std::unique_ptr<FunctionBody> body,
                                       const SplitRequest& request)
    : request_(request),
      body_(std::move(body)),
      shapes_(library, kShapeDepth),
      builder_(body_->graph, shapes_, library, "gradients") {}

StatusOr<std::unique_ptr<DifferentiableBody>> DifferentiableBody::Create(
    FunctionLibrary& library, const SplitRequest& request) {
  RN_ASSIGN_OR_RETURN(auto instance, BodyFor(library, request));
  std::unique_ptr<DifferentiableBody> body(
      new DifferentiableBody(library, std::move(instance), request));
  RN_RETURN_IF_ERROR(body->ReplaceDirectCalls());
  RN_RETURN_IF_ERROR(body->AddSeeds());
  return body;
}

// A node whose op is a function cannot gain outputs for saved values, but a PartitionedCall can.
Status DifferentiableBody::ReplaceDirectCalls() {
  Graph& graph = body_->graph;
  std::map<const Node*, Node*> calls;
  for (int id = 0, count = graph.num_nodes(); id < count; ++id) {
    const Node& node = *graph.node(id);
    if (node.op().entry != nullptr || builder_.library().Find(node.op_name()) == nullptr ||
        !GradientNameOf(node.op_name(), node.attrs()).empty()) {
      continue;
    }
    const auto types = [](std::span<const DType> all) {
      return std::vector(all.begin(), all.end());
    };
    RN_ASSIGN_OR_RETURN(
        const Op* op,
        FindOp(node.op().signature.is_stateful ? "StatefulPartitionedCall" : "PartitionedCall"));
    NodeSpec spec{.name = node.name(),
                  .op = op,
                  .inputs = {node.inputs().begin(), node.inputs().end()},
                  .control_inputs = {node.control_inputs().begin(), node.control_inputs().end()},
                  .attrs = {{"f", FunctionValue{node.op_name(), node.attrs()}},
                            {"Tin", types(node.input_types())},
                            {"Tout", types(node.output_types())}},
                  .device = node.device()};
    while (graph.FindNode(spec.name) != nullptr) spec.name += "_call";
    RN_ASSIGN_OR_RETURN(calls[&node], graph.AddNode(std::move(spec)));
    replaced_.insert(&node);
  }
  if (calls.empty()) return OkStatus();

  const auto current = [&](Node* node) { return calls.contains(node) ? calls[node] : node; };
  for (int id = graph.num_nodes() - 1; id >= 0; --id) {
    Node* node = graph.node(id);
    for (int i = node->num_inputs() - 1; i >= 0; --i) {
      const Output input = node->input(i);
      if (calls.contains(input.node))
        RN_RETURN_IF_ERROR(graph.SetInput(node, i, {current(input.node), input.index}));
    }
    const std::vector awaited(node->control_inputs().begin(), node->control_inputs().end());
    if (std::ranges::none_of(awaited, [&](Node* source) { return calls.contains(source); }))
      continue;
    graph.RemoveControlInputs(node);
    for (Node* source : awaited) RN_RETURN_IF_ERROR(graph.AddControlInput(node, current(source)));
  }
  for (Output& result : body_->results) result.node = current(result.node);
  for (Node*& result : body_->control_results) result = current(result);
  return OkStatus();
}

Status DifferentiableBody::AddSeeds() {
  num_forward_nodes_ = body_->graph.num_nodes();
  for (size_t i = 0; i < request_.arguments.size(); ++i) {
    const Output argument{body_->arguments[i], 0};
    // Nothing was known, so nothing can conflict.
    shapes_.RefineShape(argument, request_.arguments[i].shape).IgnoreError();
    shapes_.SetHandle(argument, request_.arguments[i].handle);
    if (request_.arguments[i].is_wanted) wanted_arguments_.push_back(argument);
  }
  for (const DType type : request_.seed_types) {
    const Output result = body_->results[seeds_.size()];
    seeds_.push_back(type != DType::kInvalid ? builder_.Placeholder(type) : Value());
    RN_RETURN_IF_ERROR(builder_.status());
    if (type == result.type())
      RN_RETURN_IF_ERROR(shapes_.RefineShape(GraphBuilder::Unwrap(seeds_.back()),
                                             PartialShape(shapes_.ShapeOf(result))));
  }
  return OkStatus();
}

// The outputs get names that no node has, so that every node keeps its own. Registered gradients
// find what they capture by those, if the forward function is differentiated in turn.
StatusOr<FunctionValue> DifferentiableBody::AddForward(const std::vector<Output>& outputs) {
  const Graph& graph = body_->graph;
  std::vector<std::string> output_names;
  for (int number = 0; output_names.size() < outputs.size(); ++number) {
    std::string name = StrCat("output_", number);
    if (graph.FindNode(name) == nullptr) output_names.push_back(std::move(name));
  }
  std::vector<Output> arguments;
  for (Node* argument : body_->arguments) arguments.push_back({argument, 0});

  // A loop among the forward nodes has gained inputs, which are new nodes.
  std::vector<Output> roots;
  for (int id = 0; id < num_forward_nodes_; ++id) {
    if (!replaced_.contains(graph.node(id))) roots.push_back({graph.node(id), kControlIndex});
  }
  const std::set<Node*> argument_nodes(body_->arguments.begin(), body_->arguments.end());
  const std::vector<Node*> nodes =
      AncestorsOf(roots, [&](Output output) { return argument_nodes.contains(output.node); });
  return AddFunction(builder_.library(), graph,
                     {.name = StrCat(request_.function.name, kForwardSuffix),
                      .body = nodes,
                      .inputs = arguments,
                      .outputs = outputs,
                      .control_outputs = body_->control_results,
                      .output_names = std::move(output_names)});
}

StatusOr<FunctionSplit> DifferentiableBody::Split(const std::vector<Value>& found,
                                                  const CapturedValues& captured,
                                                  int inner_levels) {
  FunctionSplit split{.captures = captured.imports(), .levels = inner_levels + 1};
  std::vector<Output> gradients;
  std::vector<Output> backward_inputs;
  for (size_t i = 0, next = 0; i < request_.arguments.size(); ++i) {
    const SplitRequest::Argument& argument = request_.arguments[i];
    const Output output{body_->arguments[i], 0};
    Value gradient = argument.is_wanted ? found[next++] : Value();
    if (!gradient && argument.is_zero_filled)
      gradient = Apply("ZerosLike", {builder_.Wrap(output)});
    split.gradient_types.push_back(gradient.type());
    split.is_given.push_back(argument.is_given);
    if (gradient) gradients.push_back(GraphBuilder::Unwrap(gradient));
    if (argument.is_given) backward_inputs.push_back(output);
  }
  RN_RETURN_IF_ERROR(builder_.status());

  // The backward function holds the new nodes and copies of constants. What else it reads is saved.
  std::erase(seeds_, Value());
  std::vector<Output> last_inputs = GraphBuilder::Unwrap(seeds_);
  std::ranges::copy(captured.placeholders(), std::back_inserter(last_inputs));
  std::set<std::pair<Node*, int>> supplied;
  for (const auto* inputs : {&backward_inputs, &last_inputs}) {
    for (const Output& input : *inputs) supplied.emplace(input.node, input.index);
  }
  std::vector<Output> forward_outputs = body_->results;
  const std::vector<Node*> backward_nodes = AncestorsOf(gradients, [&](Output output) {
    if (supplied.contains({output.node, output.index})) return true;
    const bool is_constant =
        output.node->op_name() == "Const" && output.node->control_inputs().empty();
    if (is_constant || output.node->id() >= num_forward_nodes_) return false;
    supplied.emplace(output.node, output.index);
    forward_outputs.push_back(output);
    backward_inputs.push_back(output);
    split.saved_types.push_back(output.type());
    return true;
  });
  std::ranges::copy(last_inputs, std::back_inserter(backward_inputs));

  FunctionLibrary& library = builder_.library();
  RN_ASSIGN_OR_RETURN(split.forward, AddForward(forward_outputs));
  RN_ASSIGN_OR_RETURN(split.backward, AddFunction(library, body_->graph,
                                                  {.name = request_.function.name + "_backward",
                                                   .body = backward_nodes,
                                                   .inputs = backward_inputs,
                                                   .outputs = gradients}));
  if (split.levels >= kMaxLevels) RN_RETURN_IF_ERROR(BundleSavedValues(library, split));
  return split;
}

bool IsRepeatable(const FunctionLibrary& library, const Node& node) {
  OpSearch effect(library, [](const Op* op) {
    if (op == nullptr) return true;
    const auto is_function = [](const AttrSpec& attr) { return attr.kind == AttrKind::kFunction; };
    const bool only_calls =
        op->entry != nullptr && std::ranges::any_of(op->signature.attrs, is_function);
    const bool only_reads = op->effect == Effect::kPure || op->effect == Effect::kNamesResource ||
                            op->effect == Effect::kReadsVariables;
    return !only_calls && !only_reads && op->name() != "Assert";
  });
  return !effect.IsReachedBy(node);
}

}  // namespace runnel
