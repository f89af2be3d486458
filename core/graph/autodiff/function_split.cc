#include "core/graph/autodiff/function_split.h"

#include <algorithm>
#include <set>

#include "core/graph/autodiff/backprop.h"
#include "core/graph/reached_ops.h"

namespace runnel {
namespace {

constexpr int kMaxDepth = 32;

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

DifferentiableBody::DifferentiableBody(FunctionLibrary& library, std::unique_ptr<FunctionBody> body,
                                       std::string name, int depth)
    : body_(std::move(body)),
      shapes_(body_->graph),
      builder_(body_->graph, shapes_, library, "gradients"),
      name_(std::move(name)),
      depth_(depth) {
  body_->graph.library() = library;  // For the shapes of the calls in it.
}

StatusOr<std::unique_ptr<DifferentiableBody>> DifferentiableBody::Create(
    FunctionLibrary& library, const FunctionValue& function, int depth) {
  if (depth >= kMaxDepth) {
    return Unimplemented("function '", function.name, "' is recursive, or calls nest deeper than ",
                         kMaxDepth);
  }
  RN_ASSIGN_OR_RETURN(auto body, InstantiateFunction(library, function));
  return std::unique_ptr<DifferentiableBody>(
      new DifferentiableBody(library, std::move(body), function.name, depth + 1));
}

void DifferentiableBody::Describe(int argument, const PartialShape& shape,
                                  const HandleData& handle) {
  const Output output{body_->arguments[argument], 0};
  shapes_.RefineShape(output, shape).IgnoreError();  // Nothing was known, so nothing can conflict.
  shapes_.SetHandle(output, handle);
}

bool DifferentiableBody::PassesThrough(int index) const {
  Output result = body_->results[index];
  while (result.node->op_name() == "Identity") result = result.node->input(0);
  return result.node == body_->arguments[index];
}

StatusOr<FunctionSplit> DifferentiableBody::Split(const Request& request) {
  Graph& graph = body_->graph;
  const int num_forward_nodes = graph.num_nodes();
  std::vector<Value> seeds;
  for (const DType type : request.seed_types) {
    const Output result = body_->results[seeds.size()];
    seeds.push_back(type != DType::kInvalid ? builder_.Placeholder(type) : Value());
    if (type == result.type())
      RN_RETURN_IF_ERROR(shapes_.RefineShape(GraphBuilder::Unwrap(seeds.back()),
                                             PartialShape(shapes_.ShapeOf(result))));
  }
  std::vector<Output> arguments;
  std::vector<Output> xs;
  std::vector<Output> backward_inputs;
  for (Node* argument : body_->arguments) {
    if (request.wanted[arguments.size()]) xs.push_back({argument, 0});
    if (request.given[arguments.size()]) backward_inputs.push_back({argument, 0});
    arguments.push_back({argument, 0});
  }
  RN_ASSIGN_OR_RETURN(const std::vector<Value> found,
                      Backpropagate(builder_, body_->results, seeds, xs, depth_));

  FunctionSplit split;
  std::vector<Output> gradients;
  for (size_t i = 0, next = 0; i < arguments.size(); ++i) {
    Value gradient = request.wanted[i] ? found[next++] : Value();
    if (!gradient && !request.zero_filled.empty() && request.zero_filled[i])
      gradient = Apply("ZerosLike", {builder_.Wrap(arguments[i])});
    split.gradient_types.push_back(gradient.type());
    if (gradient) gradients.push_back(GraphBuilder::Unwrap(gradient));
  }
  RN_RETURN_IF_ERROR(builder_.status());

  // The backward function holds the new nodes and copies of constants. What else it reads is saved.
  std::erase(seeds, Value());
  std::set<std::pair<Node*, int>> supplied;
  for (const Output& input : backward_inputs) supplied.emplace(input.node, input.index);
  for (const Output& seed : GraphBuilder::Unwrap(seeds)) supplied.emplace(seed.node, seed.index);
  std::vector<Output> forward_outputs = body_->results;
  const std::vector<Node*> backward_nodes = AncestorsOf(gradients, [&](Output output) {
    if (supplied.contains({output.node, output.index})) return true;
    const bool is_constant =
        output.node->op_name() == "Const" && output.node->control_inputs().empty();
    if (is_constant || output.node->id() >= num_forward_nodes) return false;
    supplied.emplace(output.node, output.index);
    forward_outputs.push_back(output);
    backward_inputs.push_back(output);
    split.saved_types.push_back(output.type());
    return true;
  });
  for (const Output& seed : GraphBuilder::Unwrap(seeds)) backward_inputs.push_back(seed);

  // A loop among the forward nodes has gained inputs, which are new nodes.
  std::vector<Output> roots;
  for (int id = 0; id < num_forward_nodes; ++id) roots.push_back({graph.node(id), kControlIndex});
  const std::set<Node*> argument_nodes(body_->arguments.begin(), body_->arguments.end());
  const std::vector<Node*> forward_nodes =
      AncestorsOf(roots, [&](Output output) { return argument_nodes.contains(output.node); });

  FunctionLibrary& library = builder_.library();
  RN_ASSIGN_OR_RETURN(split.forward, AddFunction(library, graph,
                                                 {.name = name_ + "_forward",
                                                  .body = forward_nodes,
                                                  .inputs = arguments,
                                                  .outputs = forward_outputs,
                                                  .control_outputs = body_->control_results}));
  RN_ASSIGN_OR_RETURN(split.backward, AddFunction(library, graph,
                                                  {.name = name_ + "_backward",
                                                   .body = backward_nodes,
                                                   .inputs = backward_inputs,
                                                   .outputs = gradients}));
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
