#include "core/graph/autodiff/loop_frames.h"

#include <algorithm>
#include <map>

#include "core/graph/autodiff/function_split.h"
#include "core/graph/autodiff/tensor_arrays.h"
#include "core/graph/node_order.h"

namespace runnel {
namespace {

// The nodes that compute a loop's condition or its next values.
class LoopCode {
 public:
  // Adds the loop's constant Enter nodes, as it finds them, to `invariants`.
  LoopCode(const WhileLoop& loop, std::vector<Output> results, std::vector<Node*>& invariants)
      : results_(std::move(results)) {
    for (size_t i = 0; i < loop.variables.size(); ++i) {
      argument_of_[loop.variables[i].merge] = argument_of_[loop.variables[i].branch] = i;
    }
    const std::string& frame = loop.variables[0].enter->attrs()["frame_name"].AsString();
    for (std::vector<Output> pending = results_; !pending.empty();) {
      Node* node = pending.back().node;
      pending.pop_back();
      if (argument_of_.contains(node) || position_of_.contains(node)) continue;
      if (node->op_name() == "Enter" && node->attrs()["frame_name"].AsString() == frame) {
        const size_t index = std::ranges::find(invariants, node) - invariants.begin();
        if (index == invariants.size()) invariants.push_back(node);
        argument_of_[node] = loop.variables.size() + index;
        continue;
      }
      position_of_[node] = static_cast<int>(nodes_.size());
      nodes_.push_back(node);
      std::ranges::copy(InputsWithoutArray(*node), std::back_inserter(pending));
    }
  }

  // Arguments from `first_passed` on are results too.
  StatusOr<FunctionValue> Define(FunctionLibrary& library, std::string name,
                                 std::span<const DType> types, size_t first_passed) const {
    return DefineFunction(library, std::move(name), types,
                          [&](GraphBuilder& builder, const std::vector<Value>& arguments) {
                            StatusOr<std::vector<Output>> copied =
                                CopyInto(builder, GraphBuilder::Unwrap(arguments));
                            if (!copied.ok()) return std::vector{builder.Fail(copied.status())};
                            std::vector<Value> results = builder.Wrap(*copied);
                            for (size_t i = first_passed; i < arguments.size(); ++i)
                              results.push_back(arguments[i]);
                            return results;
                          });
  }

 private:
  static bool IsBackEdge(Output input) { return input.node->op_name() == "NextIteration"; }

  // Only straight code and inner loops can be copied, and the latter not beside tensor arrays.
  Status CheckCopyable(const FunctionLibrary& library) const {
    const bool has_inner_loop =
        std::ranges::any_of(nodes_, [](const Node* node) { return node->op_name() == "Enter"; });
    for (const Node* node : nodes_) {
      std::string_view obstacle;
      if (IsArrayOp(*node)) {
        if (has_inner_loop) obstacle = "both an inner loop and a tensor array";
      } else if (!IsRepeatable(library, *node)) {
        obstacle = "side effects";
      } else if (node->op_name() == "Merge" && std::ranges::none_of(node->inputs(), IsBackEdge)) {
        obstacle = "branches of Switch and Merge nodes";
      }
      if (!obstacle.empty()) {
        return Unimplemented("a loop of Enter and Exit nodes has no gradient if it has ", obstacle,
                             "; see node '", node->name(), "'");
      }
    }
    return OkStatus();
  }

  std::vector<int> Order() const {
    std::vector<Dependency> dependencies;
    for (const Node* node : nodes_) {
      const auto depend_on = [&](const Node* source) {
        if (position_of_.contains(source))
          dependencies.emplace_back(position_of_.at(source), position_of_.at(node));
      };
      for (const Output& input : node->inputs()) {
        if (!IsBackEdge(input)) depend_on(input.node);
      }
      std::ranges::for_each(node->control_inputs(), depend_on);
    }
    return TopologicalOrder(static_cast<int>(nodes_.size()), dependencies);
  }

  // Control edges are kept among the copied nodes only, where they hold an inner loop's constants
  // in its frame.
  StatusOr<std::vector<Output>> CopyInto(GraphBuilder& builder,
                                         const std::vector<Output>& arguments) const {
    RN_RETURN_IF_ERROR(CheckCopyable(builder.library()));
    std::map<const Node*, std::vector<Value>> lists;  // What stands for the outputs of array ops.
    std::map<const Node*, Node*> copies;
    const auto copy_of = [&](Output output) {
      if (IsArrayOp(*output.node)) return GraphBuilder::Unwrap(lists[output.node][output.index]);
      const auto argument = argument_of_.find(output.node);
      return argument != argument_of_.end() ? arguments[argument->second]
                                            : Output{copies[output.node], output.index};
    };
    const std::vector<int> order = Order();
    RN_REQUIRE(order.size() == nodes_.size(), "the loop has a cycle");
    for (const int position : order) {
      const Node& node = *nodes_[position];
      NodeSpec spec{.name = node.name(), .op = &node.op(), .attrs = node.attrs()};
      for (const Output& input : InputsWithoutArray(node)) {
        spec.inputs.push_back(IsBackEdge(input) ? Output() : copy_of(input));
        if (spec.inputs.back().node == nullptr && !IsBackEdge(input)) {
          return Unimplemented(
              "a loop of Enter and Exit nodes has no gradient if it passes on the handle of a "
              "tensor array that it makes; see node '",
              node.name(), "'");
        }
      }
      if (IsArrayOp(node)) {
        lists[&node] = ApplyListOp(builder, node, builder.Wrap(spec.inputs));
        RN_RETURN_IF_ERROR(builder.status());
        continue;
      }
      // An Identity may now pass on a list, where it had a flow.
      if (node.op_name() == "Identity" && spec.inputs[0].node != nullptr)
        spec.attrs.Set("T", BaseType(spec.inputs[0].type()));
      for (const Node* source : node.control_inputs()) {
        if (copies.contains(source)) spec.control_inputs.push_back(copies[source]);
      }
      RN_ASSIGN_OR_RETURN(copies[&node], builder.graph().AddNode(std::move(spec)));
    }
    for (const Node* node : nodes_) {
      for (int i = 0; i < node->num_inputs() && copies.contains(node); ++i) {
        if (IsBackEdge(node->input(i)))
          RN_RETURN_IF_ERROR(builder.graph().SetInput(copies[node], i, copy_of(node->input(i))));
      }
    }
    std::vector<Output> results;
    for (const Output& result : results_) results.push_back(copy_of(result));
    return results;
  }

  std::vector<Output> results_;
  std::map<const Node*, size_t> argument_of_;
  std::map<const Node*, int> position_of_;
  std::vector<const Node*> nodes_;
};

std::vector<Output> NextValuesOf(const WhileLoop& loop) {
  std::vector<Output> values;
  for (const LoopVariable& variable : loop.variables)
    values.push_back(variable.next_iteration->input(0));
  return values;
}

struct LoopParts {
  explicit LoopParts(const WhileLoop& loop)
      : condition(loop, {loop.condition->input(0)}, invariants),
        body(loop, NextValuesOf(loop), invariants) {}

  std::vector<Node*> invariants;
  LoopCode condition;
  LoopCode body;
};

}  // namespace

std::vector<Output> InputsOf(const WhileLoop& loop) {
  const LoopParts parts(loop);
  std::vector<Output> inputs;
  for (const LoopVariable& variable : loop.variables) inputs.push_back(variable.enter->input(0));
  for (const Node* enter : parts.invariants) inputs.push_back(enter->input(0));
  return inputs;
}

StatusOr<std::vector<Value>> RestateLoop(GraphBuilder& builder, const WhileLoop& loop,
                                         const std::vector<Value>& inputs) {
  const LoopParts parts(loop);
  const std::vector<DType> types = TypesOf(inputs);
  RN_ASSIGN_OR_RETURN(
      const FunctionValue condition,
      parts.condition.Define(builder.library(), "frame_condition", types, types.size()));
  RN_ASSIGN_OR_RETURN(const FunctionValue body, parts.body.Define(builder.library(), "frame_body",
                                                                  types, loop.variables.size()));
  std::vector<Value> outputs = builder.ApplyAll(
      builder.IsStateful(body) ? "While" : "StatelessWhile", static_cast<int>(types.size()), inputs,
      {{"cond", condition},
       {"body", body},
       {"output_shapes", std::vector<PartialShape>(types.size())}});
  RN_RETURN_IF_ERROR(builder.status());

  // The new loop has to see the same writes to variables.
  std::vector<Node*> enters = parts.invariants;
  for (const LoopVariable& variable : loop.variables) enters.push_back(variable.enter);
  Node* restated = GraphBuilder::Unwrap(outputs[0]).node;
  for (const Node* enter : enters) {
    for (Node* source : enter->control_inputs())
      RN_RETURN_IF_ERROR(builder.graph().AddControlInput(restated, source));
  }
  return outputs;
}

}  // namespace runnel
