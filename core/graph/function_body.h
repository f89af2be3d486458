// A function made into a graph, for one choice of its attrs.
#pragma once

#include <memory>
#include <vector>

#include "core/graph/graph.h"

namespace runnel {

// The graph's own library is empty; its nodes refer to the library that it was instantiated from.
struct FunctionBody {
  std::shared_ptr<const Function> function;  // Null when the body is one op.
  Graph graph;
  // Placeholder nodes, one for each flat input.
  std::vector<Node*> arguments;
  std::vector<Output> results;
  std::vector<Node*> control_results;
};

// `callee` names a function of `library`, or a registered op, which gives a body of one node.
// NOT_FOUND if it is neither; INVALID_ARGUMENT if the attrs or the body are malformed.
StatusOr<std::unique_ptr<FunctionBody>> InstantiateFunction(const FunctionLibrary& library,
                                                            const FunctionValue& callee);

}  // namespace runnel
