// Finds the nodes of a block that have to be able to pass one that waits.
#pragma once

#include <vector>

#include "core/base/function_ref.h"
#include "core/compiler/ir.h"

namespace runnel::ir {

struct PlannedTask {
  Node* node = nullptr;    // Null for a task that only joins others.
  std::vector<int> after;  // Positions of earlier tasks.
};

// One task for each node from the first to the last that may wait or wake, in the block's order.
// Empty if edges order all such nodes, since then nothing is gained by passing one. `reads_of`
// gives a node's inputs, and the outer values that its blocks use.
std::vector<PlannedTask> PlanTasks(const Block& block, const Precedence& precedence,
                                   FunctionRef<const std::vector<Value*>&(Node&)> reads_of);

}  // namespace runnel::ir
