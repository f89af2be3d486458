// Restates the ops of a tensor array as ops on a tensor list, which are pure and have gradients.
// The list takes the place of the array's `flow`, and nothing takes that of its handle.
#pragma once

#include <set>
#include <utility>
#include <vector>

#include "core/graph/autodiff/graph_builder.h"

namespace runnel {

// Whether the node makes, reads or writes a tensor array.
bool IsArrayOp(const Node& node);

// The node's inputs, less an array's handle.
std::span<const Output> InputsWithoutArray(const Node& node);

// What stands for each output of an array op. `inputs` stand for InputsWithoutArray(node).
std::vector<Value> ApplyListOp(Builder& builder, const Node& node,
                               const std::vector<Value>& inputs);

// The outputs in a graph that carry the flow of an array made in that graph.
class ArrayFlows {
 public:
  explicit ArrayFlows(const Graph& graph);
  bool Contains(Output output) const { return flows_.contains({output.node, output.index}); }

 private:
  std::set<std::pair<const Node*, int>> flows_;
};

}  // namespace runnel
