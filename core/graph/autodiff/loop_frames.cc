#include "core/graph/autodiff/loop_frames.h"

#include <algorithm>
#include <set>

#include "core/graph/autodiff/function_split.h"
#include "core/graph/node_order.h"
#include "core/graph/while_loop.h"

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
      pending.insert(pending.end(), node->inputs().begin(), node->inputs().end());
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
    std::map<const Node*, Node*> copies;
    const auto copy_of = [&](Output output) {
      const auto argument = argument_of_.find(output.node);
      return argument != argument_of_.end() ? arguments[argument->second]
                                            : Output{copies[output.node], output.index};
    };
    const std::vector<int> order = Order();
    RN_REQUIRE(order.size() == nodes_.size(), "the loop has a cycle");
    for (const int position : order) {
      const Node& node = *nodes_[position];
      if (!IsRepeatable(builder.library(), node)) {
        return Unimplemented(
            "a loop of Enter and Exit nodes has no gradient if it has side effects, as node '",
            node.name(), "' does");
      }
      NodeSpec spec{.name = node.name(), .op = &node.op(), .attrs = node.attrs()};
      for (const Output& input : node.inputs())
        spec.inputs.push_back(IsBackEdge(input) ? Output() : copy_of(input));
      for (const Node* source : node.control_inputs()) {
        if (position_of_.contains(source)) spec.control_inputs.push_back(copies[source]);
      }
      RN_ASSIGN_OR_RETURN(copies[&node], builder.graph().AddNode(std::move(spec)));
    }
    for (const Node* node : nodes_) {
      for (int i = 0; i < node->num_inputs(); ++i) {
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

}  // namespace

Status RestateLoop(GraphBuilder& builder, const Node& exit,
                   std::map<const Node*, Output>& stand_ins) {
  RN_ASSIGN_OR_RETURN(const WhileLoop loop, FindWhileLoop(exit));
  std::vector<Value> inputs;
  std::vector<Output> next_values;
  for (const LoopVariable& variable : loop.variables) {
    inputs.push_back(builder.Wrap(variable.enter->input(0)));
    next_values.push_back(variable.next_iteration->input(0));
  }
  std::vector<Node*> invariants;
  const LoopCode condition_code(loop, {loop.condition->input(0)}, invariants);
  const LoopCode body_code(loop, next_values, invariants);
  for (const Node* enter : invariants) inputs.push_back(builder.Wrap(enter->input(0)));

  const std::vector<DType> types = TypesOf(inputs);
  RN_ASSIGN_OR_RETURN(
      const FunctionValue condition,
      condition_code.Define(builder.library(), "frame_condition", types, types.size()));
  RN_ASSIGN_OR_RETURN(const FunctionValue body,
                      body_code.Define(builder.library(), "frame_body", types, next_values.size()));
  const std::vector<Value> outputs = builder.ApplyAll(
      builder.IsStateful(body) ? "While" : "StatelessWhile", static_cast<int>(types.size()), inputs,
      {{"cond", condition},
       {"body", body},
       {"output_shapes", std::vector<PartialShape>(types.size())}});
  RN_RETURN_IF_ERROR(builder.status());
  for (size_t i = 0; i < loop.variables.size(); ++i) {
    if (loop.variables[i].exit != nullptr)
      stand_ins[loop.variables[i].exit] = GraphBuilder::Unwrap(outputs[i]);
  }
  return OkStatus();
}

}  // namespace runnel
