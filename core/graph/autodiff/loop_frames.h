// Restates a loop of Enter, Merge, Switch and Exit nodes as a While, which can be differentiated.
#pragma once

#include <map>

#include "core/graph/autodiff/graph_builder.h"

namespace runnel {

// Adds a While that computes what the loop of `exit` does, and maps each of the loop's Exit nodes
// to its output. Both will run, so the loop may have no side effects.
Status RestateLoop(GraphBuilder& builder, const Node& exit,
                   std::map<const Node*, Output>& stand_ins);

}  // namespace runnel
