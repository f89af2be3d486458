// Restates a loop of Enter, Merge, Switch and Exit nodes as a While, which can be differentiated.
#pragma once

#include <vector>

#include "core/graph/autodiff/graph_builder.h"
#include "core/graph/while_loop.h"

namespace runnel {

// What enters the loop: its variables' initial values, and then its invariants.
std::vector<Output> InputsOf(const WhileLoop& loop);

// Adds a While that computes what `loop` does from `inputs`, which stand for InputsOf(loop), with
// lists for the flows of tensor arrays. Returns its outputs, which begin with the variables'.
// Both loops will run, so there may be no other side effects.
StatusOr<std::vector<Value>> RestateLoop(GraphBuilder& builder, const WhileLoop& loop,
                                         const std::vector<Value>& inputs);

}  // namespace runnel
