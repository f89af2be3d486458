// Makes a function from a part of a graph.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/graph/graph.h"

namespace runnel {

// Which part of a graph becomes a function. Any of it may be invalid; GraphToFunction checks.
struct FunctionOutline {
  std::string name;
  // Whether the name ends in a hash of the definition.
  bool append_hash = false;
  // Without a value: every node that gives none of the inputs.
  std::optional<std::span<Node* const>> body;
  std::span<const Output> inputs;
  std::span<const Output> outputs;
  std::span<Node* const> control_outputs;
  // Either empty, which names each after its node, or one name for each.
  std::vector<std::string> output_names;
  std::vector<std::string> control_output_names;
};

// The body may read and wait for nothing but itself and the inputs. Attrs that are placeholders
// become attrs of the function.
StatusOr<FunctionDef> GraphToFunction(const Graph& graph, const FunctionOutline& outline);

}  // namespace runnel
