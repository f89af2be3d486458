// Reverse-mode differentiation of a graph, by the ops' gradient rules.
#pragma once

#include <set>
#include <span>
#include <vector>

#include "core/graph/autodiff/graph_builder.h"

namespace runnel {

// The outputs that vary, differentiably, with some sources. Integers vary only with integers.
class Activity {
 public:
  void Add(Output source);
  // Takes in a node that was made after its inputs were added.
  void Extend(Node& node);
  // Whether any of the node's inputs varies.
  bool Reaches(const Node& node) const;
  bool Contains(Output output) const { return outputs_.contains({output.node, output.index}); }

 private:
  std::set<std::pair<const Node*, int>> outputs_;
};

// Adds nodes for the gradients of `ys`, weighted by `seeds`, with respect to each of `xs`; absent
// where none flows. An absent seed leaves that y out.
//
// Calls, branches and loops on the way gain outputs, which save what their gradients need. The
// stack that this takes does not depend on how deeply they nest.
StatusOr<std::vector<Value>> Backpropagate(GraphBuilder& builder, std::span<const Output> ys,
                                           std::span<const Value> seeds,
                                           std::span<const Output> xs);

// The gradient that stands for "none" at `value`: for a variable's handle, zeros of type `type`.
Value ZeroGradient(Value value, DType type);

}  // namespace runnel
