#include "core/compiler/fused_nodes.h"

#include <algorithm>

namespace runnel::ir {

void RecordFusion(const Node& root, std::span<Node* const> added, std::span<Node* const> removed) {
  // The others prepare its weights, which is hoisted, or reshape its result.
  const auto rank = [&](const Node* node) {
    return std::pair(node->invariance == root.invariance, node->op->name().starts_with('_'));
  };
  Node* heir = nullptr;
  for (Node* node : added) {
    if (!node->is_removed && (heir == nullptr || rank(node) >= rank(heir))) heir = node;
  }
  if (heir != nullptr) heir->replaced.assign(removed.begin(), removed.end());
}

std::vector<FusedNode> FusedNodesOf(const Node& node) {
  std::vector<const Node*> originals;
  for (std::vector<const Node*> pending = node.replaced; !pending.empty();) {
    const Node* next = pending.back();
    pending.pop_back();
    if (!next->is_from_rewrite) originals.push_back(next);
    pending.insert(pending.end(), next->replaced.begin(), next->replaced.end());
  }
  std::ranges::sort(originals, {}, &Node::id);
  std::vector<FusedNode> fused;
  for (const Node* original : originals) {
    FusedNode entry{original->origin.path(), std::string(original->origin.op_name)};
    // The parts of an expansion all have its origin.
    if (fused.empty() || fused.back().node_name != entry.node_name) fused.push_back(entry);
  }
  return fused;
}

}  // namespace runnel::ir
