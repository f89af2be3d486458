// Makes and changes nodes as their ops' signatures allow, with awkward shapes, values and attrs.
#pragma once

#include <vector>

#include "core/graph/function.h"
#include "fuzz/random.h"

namespace runnel::fuzz {

// Those that have a kernel or an expansion.
const std::vector<const Op*>& ImplementedOps();

// Appends a node of `op`, and new constants for those of its inputs that no other node gives.
void AddNode(const Op& op, std::vector<NodeDef>& nodes, Random& random);

// Changes a constant, an attr, a type or an edge, or adds a node.
void MutateNodes(std::vector<NodeDef>& nodes, Random& random);

}  // namespace runnel::fuzz
