// Differentiable nodes that compute what a graph's loops of Enter and Exit nodes and its tensor
// arrays do, and through which their gradients pass.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "core/graph/autodiff/graph_builder.h"
#include "core/graph/autodiff/tensor_arrays.h"

namespace runnel {

class StandIns {
 public:
  explicit StandIns(GraphBuilder& builder) : builder_(builder) {}

  // Whether a gradient can pass the node only by way of a stand-in.
  static bool AreNeededFor(const Node& node) { return node.op_name() == "Exit" || IsArrayOp(node); }

  // Adds stand-ins for the node's outputs, and for the array writes that they depend on.
  Status Add(Node& node);
  // `output` itself if it has none.
  Output Of(Output output) const;

 private:
  // The flows that need a stand-in before `node` can have one.
  StatusOr<std::vector<Output>> FlowsInto(const Node& node) const;
  Status Restate(Node& node);
  Value Operand(Output input) const;

  GraphBuilder& builder_;
  std::optional<ArrayFlows> flows_;
  std::set<const Node*> seen_;
  std::map<std::pair<const Node*, int>, Output> stand_ins_;
};

}  // namespace runnel
