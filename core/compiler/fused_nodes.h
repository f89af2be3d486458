// Remembers which of a graph's nodes a rewrite's node stands for, for profiles and listings.
#pragma once

#include <span>
#include <vector>

#include "core/compiler/ir.h"
#include "core/compiler/program.h"

namespace runnel::ir {

// Credits the nodes that one rewrite of `root` removed to the main one of those that it added.
void RecordFusion(const Node& root, std::span<Node* const> added, std::span<Node* const> removed);

// The graph's nodes whose work `node` does, in their order. Empty if no rewrite made it.
std::vector<FusedNode> FusedNodesOf(const Node& node);

}  // namespace runnel::ir
