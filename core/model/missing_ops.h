// Finds the nodes that a model needs and that cannot run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/formats/meta_graph.h"

namespace runnel {

struct MissingOp {
  std::string op;
  std::string reason;
  std::string node;
  std::optional<std::string> function;   // None for a node of the graph itself.
  std::optional<std::string> signature;  // None if loading needs it.
};

// For loading, and then for each signature. `graph` stands for that of `meta_graph`.
std::vector<MissingOp> FindMissingOps(const GraphDef& graph, const MetaGraph& meta_graph);

}  // namespace runnel
