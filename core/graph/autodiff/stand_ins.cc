#include "core/graph/autodiff/stand_ins.h"

#include <algorithm>

#include "core/graph/autodiff/loop_frames.h"

namespace runnel {

Status StandIns::Add(Node& node) {
  if (!flows_) flows_.emplace(builder_.graph());
  std::vector<std::pair<Node*, bool>> pending = {{&node, false}};  // True once its flows are done.
  while (!pending.empty()) {
    const auto [next, is_ready] = pending.back();
    pending.pop_back();
    if (is_ready) {
      RN_RETURN_IF_ERROR(Restate(*next));
    } else if (seen_.insert(next).second) {
      pending.emplace_back(next, true);
      RN_ASSIGN_OR_RETURN(const std::vector<Output> flows, FlowsInto(*next));
      for (const Output& flow : flows) pending.emplace_back(flow.node, false);
    }
  }
  return OkStatus();
}

Output StandIns::Of(Output output) const {
  const auto found = stand_ins_.find({output.node, output.index});
  return found != stand_ins_.end() ? found->second : output;
}

StatusOr<std::vector<Output>> StandIns::FlowsInto(const Node& node) const {
  if (node.op_name() == "Enter" || node.op_name() == "NextIteration")
    return Unimplemented("a tensor array in a loop has a gradient only from outside of that loop");
  std::vector<Output> inputs(node.inputs().begin(), node.inputs().end());
  if (node.op_name() == "Exit") {
    RN_ASSIGN_OR_RETURN(const WhileLoop loop, FindWhileLoop(node));
    inputs = InputsOf(loop);
  }
  std::erase_if(inputs, [&](Output input) { return !flows_->Contains(input); });
  return inputs;
}

Value StandIns::Operand(Output input) const {
  return builder_.Wrap(flows_->Contains(input) ? Of(input) : input);
}

Status StandIns::Restate(Node& node) {
  const auto operands = [&](std::span<const Output> inputs) {
    std::vector<Value> values;
    for (const Output& input : inputs) values.push_back(Operand(input));
    return values;
  };
  if (node.op_name() == "Exit") {
    RN_ASSIGN_OR_RETURN(const WhileLoop loop, FindWhileLoop(node));
    RN_ASSIGN_OR_RETURN(const std::vector<Value> finals,
                        RestateLoop(builder_, loop, operands(InputsOf(loop))));
    for (size_t i = 0; i < loop.variables.size(); ++i) {
      const Node* exit = loop.variables[i].exit;
      seen_.insert(exit);
      stand_ins_[{exit, 0}] = GraphBuilder::Unwrap(finals[i]);
    }
    return OkStatus();
  }
  if (const Node* creator = flows_->ArrayStartedBy(node)) {
    const Value list = NewListFor(builder_, *creator, builder_.Wrap(creator->input(0)));
    stand_ins_[{&node, 0}] = GraphBuilder::Unwrap(list);
    return builder_.status();
  }
  const std::vector<Value> inputs = operands(InputsWithoutArray(node));
  const std::vector<Value> outputs =
      IsArrayOp(node) ? ApplyListOp(builder_, node, inputs)
                      : builder_.ApplyAll(node.op_name(), node.num_outputs(), inputs);
  for (int i = 0; i < node.num_outputs(); ++i) {
    if (outputs[i]) stand_ins_[{&node, i}] = GraphBuilder::Unwrap(outputs[i]);
  }
  return builder_.status();
}

}  // namespace runnel
