// Restates the ops of a tensor array as ops on a tensor list, which are pure and have gradients.
// The list takes the place of the array's `flow`, and nothing takes that of its handle.
#pragma once

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "core/graph/autodiff/graph_builder.h"

namespace runnel {

// Whether the node reads or writes a tensor array, or makes one together with its flow.
bool IsArrayOp(const Node& node);

// The node's inputs, less an array's handle.
std::span<const Output> InputsWithoutArray(const Node& node);

// The list that stands for a new array, which `creator` makes.
Value NewListFor(Builder& builder, const Node& creator, Value size);

// What stands for each output of an array op. `inputs` stand for InputsWithoutArray(node).
std::vector<Value> ApplyListOp(Builder& builder, const Node& node,
                               const std::vector<Value>& inputs);

// The outputs in a graph that carry the flow of an array made in that graph.
class ArrayFlows {
 public:
  explicit ArrayFlows(const Graph& graph);
  bool Contains(Output output) const { return flows_.contains({output.node, output.index}); }
  // Before V3, an array's first flow is a constant. If `node` is that of exactly one array, this
  // gives the node that makes the array, and otherwise null.
  const Node* ArrayStartedBy(const Node& node) const;

 private:
  void NoteStart(const Node& user);

  std::set<std::pair<const Node*, int>> flows_;
  std::map<const Node*, const Node*> creators_;
};

}  // namespace runnel
