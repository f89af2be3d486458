// Loops of Enter, Merge, Switch, NextIteration and Exit nodes: building them and finding them.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/graph/graph.h"

namespace runnel {

class ShapeRefiner;

// The nodes that carry one loop variable.
struct LoopVariable {
  Node* enter = nullptr;           // Its input is the initial value.
  Node* merge = nullptr;           // Output 0 is the value that the condition reads.
  Node* branch = nullptr;          // The Switch. Output 1 is the value that the body reads.
  Node* next_iteration = nullptr;  // Its input is the body's result.
  Node* exit = nullptr;            // Gives the final value. An imported loop may lack it.
};

struct WhileLoop {
  Node* condition = nullptr;  // The LoopCond.
  std::vector<LoopVariable> variables;
};

// A loop's condition or body, in a graph of its own.
struct LoopPart {
  const Graph& graph;
  std::span<const Output> inputs;  // One Placeholder for each variable.
  std::span<const Output> outputs;
};

// Adds a loop whose variables start as `initial_values`, or on failure nothing. Its nodes are named
// under `name`, with a suffix if a loop has that name already. `shapes` is the refiner of `graph`.
StatusOr<WhileLoop> BuildWhileLoop(Graph& graph, ShapeRefiner& shapes, std::string_view name,
                                   std::span<const Output> initial_values,
                                   const LoopPart& condition, const LoopPart& body);

// The loop that ends in the Exit node `exit`. The edges are the record of a loop's structure, so
// this serves built, nested and imported loops alike. INVALID_ARGUMENT if they do not form one.
StatusOr<WhileLoop> FindWhileLoop(const Node& exit);

}  // namespace runnel
