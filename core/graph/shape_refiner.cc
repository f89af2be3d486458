// Infers what can be known of a graph's shapes before it runs.
#include "core/graph/shape_refiner.h"

#include <algorithm>

#include "core/base/float_mode.h"
#include "core/graph/constant_evaluator.h"
#include "core/graph/control_flow.h"
#include "core/graph/function_body.h"
#include "core/graph/list_allowance.h"
#include "core/graph/unbound_attrs.h"
#include "core/op/early_evaluation.h"

namespace runnel {
namespace {

// The largest tensor that is worth computing to learn a shape.
constexpr int64_t kMaxEvaluatedElements = 1 << 16;
constexpr int kMaxCallDepth = 16;
constexpr int64_t kMaxNodesPerCall = 1 << 16;
// What each call in the graph adds to the budget for looking at one function several times.
constexpr int64_t kRepeatedNodesPerCall = 64;

// Shapes that the graph's producer knew.
constexpr std::string_view kShapeHintsAttr = "_output_shapes";

// A loop's back edge says nothing of shapes, and may not be connected yet.
bool IsBackEdge(Output input) {
  return input.node == nullptr || IsNextIteration(input.node->op_name());
}

// The function whose body would tell more of the node's outputs, if there is one.
std::optional<FunctionValue> CalleeToInspect(const Node& node, const FunctionLibrary& library) {
  const bool gives_handles = std::ranges::any_of(
      node.output_types(), [](DType type) { return kHandleTypes.contains(type); });
  if (node.attrs().Has(kShapeHintsAttr) && !gives_handles) return std::nullopt;
  if (node.op_name() == "PartitionedCall" || node.op_name() == "StatefulPartitionedCall") {
    return node.attrs()["f"].AsFunction();
  }
  if (node.op().entry != nullptr || library.Find(node.op_name()) == nullptr) return std::nullopt;
  return FunctionValue{node.op_name(), node.attrs()};
}

int64_t UnwrittenTensors(const FunctionBody& body) {
  int64_t count = ListAllowance::Excess(std::ssize(body.arguments));
  for (int id = 0; id < body.graph.num_nodes(); ++id)
    count += ListAllowance::Excess(body.graph.node(id)->num_outputs());
  return count;
}

}  // namespace

// What a rule sees of one node. The node's inputs have been inferred.
class ShapeRefiner::Context final : public ShapeContext {
 public:
  Context(ShapeRefiner& refiner, const Node& node)
      : refiner_(refiner), node_(node), outputs_(node.num_outputs()) {}

  const Op* op() const override { return &node_.op(); }
  const AttrMap& attrs() const override { return node_.attrs(); }
  int num_inputs() const override { return node_.num_inputs(); }
  int num_outputs() const override { return node_.num_outputs(); }
  DType input_type(int index) const override { return BaseType(node_.input_types()[index]); }
  PartialShape input(int index) const override { return InputFacts(index).shape; }
  HandleData input_handle(int index) const override { return InputFacts(index).handle; }

  const Tensor* input_value(int index) override {
    return IsBackEdge(node_.input(index))
               ? nullptr
               : ValueForShapeRule(refiner_.constants_->ValueOf(node_.input(index)));
  }
  std::optional<std::vector<std::optional<int64_t>>> input_elements(int index) override {
    return IsBackEdge(node_.input(index)) ? std::nullopt
                                          : refiner_.constants_->ElementsOf(node_.input(index));
  }

  void set_output(int index, PartialShape shape) override {
    outputs_[index].shape = std::move(shape);
  }
  void set_output_handle(int index, const HandleData& data) override {
    outputs_[index].handle = data;
  }

  std::vector<OutputFacts>& outputs() { return outputs_; }

 private:
  OutputFacts InputFacts(int index) const {
    return IsBackEdge(node_.input(index)) ? OutputFacts() : refiner_.FactsOf(node_.input(index));
  }

  ShapeRefiner& refiner_;
  const Node& node_;
  std::vector<OutputFacts> outputs_;
};

ShapeRefiner::ShapeRefiner(const Graph& graph) : ShapeRefiner(graph.library(), kMaxCallDepth) {}

ShapeRefiner::ShapeRefiner(const FunctionLibrary& library, int max_call_depth)
    : max_call_depth_(max_call_depth),
      library_(library),
      constants_(std::make_unique<ConstantEvaluator>(*this, kMaxEvaluatedElements)) {}

ShapeRefiner::ShapeRefiner(const ShapeRefiner& caller, CallBudget& budget)
    : library_(caller.library_),
      budget_(&budget),
      constants_(std::make_unique<ConstantEvaluator>(*this, kMaxEvaluatedElements)) {}

ShapeRefiner::~ShapeRefiner() = default;

Status ShapeRefiner::Check(const Node& node) {
  const ScopedFloatMode mode(ScopedFloatMode::Denormals::kKeep);
  try {
    InferInputsOf(node);
    return WithContext(Infer(node), "node '", node.name(), "' (", node.op_name(), ")");
  } catch (...) {
    for (NodeFacts& facts : nodes_) {
      if (facts.state == NodeFacts::State::kWaitingForInputs)
        facts.state = NodeFacts::State::kUnvisited;
    }
    throw;
  }
}

const Tensor* ShapeRefiner::ValueOf(Output output) { return constants_->ValueOf(output); }

Status ShapeRefiner::RefineShape(Output output, const PartialShape& shape) {
  RN_ASSIGN_OR_RETURN(FactsOf(output).shape, MergeShapes(ShapeOf(output), shape));
  return OkStatus();
}

void ShapeRefiner::NodeChanged(const Node& node) {
  FactsOf(node).outputs.resize(node.num_outputs());
  constants_->Truncate(0);
}

void ShapeRefiner::NodeGainedOutputs(const Node& node) {
  FactsOf(node).outputs.resize(node.num_outputs());
  constants_->NodeGainedOutputs(node);
}

void ShapeRefiner::Truncate(int count) {
  while (std::ssize(nodes_) > count) nodes_.pop_back();
  constants_->Truncate(count);
}

ShapeRefiner::NodeFacts& ShapeRefiner::FactsOf(const Node& node) {
  if (node.id() >= std::ssize(nodes_)) nodes_.resize(node.id() + 1);
  return nodes_[node.id()];
}

// On a cycle, which editing edges can make, a node that still waits has unknown outputs.
ShapeRefiner::OutputFacts& ShapeRefiner::FactsOf(Output output) {
  NodeFacts& facts = FactsOf(*output.node);
  if (facts.state == NodeFacts::State::kUnvisited) Check(*output.node).IgnoreError();
  return facts.outputs[output.index];
}

// Walks depth first, with a stack of its own.
void ShapeRefiner::InferInputsOf(const Node& node) {
  struct Visit {
    const Node* node;
    int next_input;
  };
  std::vector<Visit> stack;
  const auto enter = [&](const Node& entered) {
    stack.push_back({&entered, 0});
    FactsOf(entered).outputs.resize(entered.num_outputs());
    FactsOf(entered).state = NodeFacts::State::kWaitingForInputs;
  };
  enter(node);
  while (true) {
    Visit& visit = stack.back();
    if (visit.next_input < visit.node->num_inputs()) {
      const Output input = visit.node->input(visit.next_input++);
      if (!IsBackEdge(input) && FactsOf(*input.node).state == NodeFacts::State::kUnvisited)
        enter(*input.node);
      continue;
    }
    if (stack.size() == 1) return;
    Infer(*visit.node).IgnoreError();
    stack.pop_back();
  }
}

Status ShapeRefiner::Infer(const Node& node) {
  Context context(*this, node);
  Status verdict;
  if (CheckAttrsAreBound(node).ok()) {
    if (const auto callee = CalleeToInspect(node, library_)) {
      InferCall(*callee, context);
    } else if (const OpEntry* entry = node.op().entry;
               entry != nullptr && entry->shape != nullptr) {
      verdict = CatchExceptions([&] { return entry->shape(context); });
      // That says nothing about the node, so it must not be remembered.
      if (absl::IsResourceExhausted(verdict)) throw StatusException(verdict);
    }
  }
  std::vector<OutputFacts>& outputs = context.outputs();
  if (!verdict.ok()) outputs.assign(outputs.size(), {});

  const std::vector<PartialShape>& hints = node.attrs()[kShapeHintsAttr].AsShapes();
  for (size_t i = 0; i < std::min(hints.size(), outputs.size()); ++i) {
    if (auto merged = MergeShapes(outputs[i].shape, hints[i]); merged.ok())
      outputs[i].shape = *std::move(merged);
  }
  FactsOf(node) = {NodeFacts::State::kInferred, std::move(outputs)};
  return verdict;
}

// A callee that is missing or malformed is reported when it is run, not here.
void ShapeRefiner::InferCall(const FunctionValue& callee, Context& context) {
  CallBudget fresh{max_call_depth_, kMaxNodesPerCall, repeated_nodes_left_};
  if (budget_ == nullptr) repeated_nodes_left_ += kRepeatedNodesPerCall;
  CallBudget& budget = budget_ != nullptr ? *budget_ : fresh;
  const std::shared_ptr<const Function> function = library_.Find(callee.name);
  if (function == nullptr || budget.depth == 0) return;
  const int64_t cost = std::ssize(function->def.nodes) + 1;
  budget.nodes -= cost;
  if (budget.nodes < 0) return;
  if (!budget.visited.insert(function.get()).second) {
    if (budget.repeated_nodes < cost) return;
    budget.repeated_nodes -= cost;
  }
  const auto body = InstantiateFunction(library_, callee);
  if (!body.ok()) return;
  budget.nodes -= UnwrittenTensors(**body);
  if (budget.nodes < 0) return;
  const std::vector<Node*>& arguments = (*body)->arguments;
  const std::vector<Output>& results = (*body)->results;
  if (std::ssize(arguments) != context.num_inputs() || std::ssize(results) != context.num_outputs())
    return;

  ShapeRefiner inner(*this, budget);
  for (int i = 0; i < context.num_inputs(); ++i) {
    inner.FactsOf({arguments[i], 0}) = {context.input(i), context.input_handle(i)};
    const Tensor* value = context.input_value(i);
    if (value != nullptr) inner.constants_->Assume(*arguments[i], *value);
  }
  --budget.depth;
  for (int i = 0; i < context.num_outputs(); ++i) context.outputs()[i] = inner.FactsOf(results[i]);
  ++budget.depth;
}

}  // namespace runnel
