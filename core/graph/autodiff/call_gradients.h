// The gradients of the nodes that call functions: calls, If, Case and While.
#pragma once

#include <vector>

#include "core/graph/autodiff/graph_builder.h"

namespace runnel {

// A node that gradients have reached.
struct CallSite {
  GraphBuilder& builder;
  Node& node;
  int depth = 0;
  std::vector<bool> wanted;  // For each input.
  std::vector<Value> seeds;  // For each output; some may be absent.
};

bool CallsFunctions(const FunctionLibrary& library, const Node& node);

// The gradient of each input, or an absent value. The node comes to call functions that also give
// what the gradients need, so nothing runs twice and random draws agree in both directions.
StatusOr<std::vector<Value>> CallGradients(const CallSite& site);

}  // namespace runnel
