#include "core/compiler/expression_table.h"

namespace runnel::ir {

bool ExpressionTable::Entry::operator==(const Entry& other) const {
  const Node& a = *node;
  const Node& b = *other.node;
  return hash == other.hash && a.op == b.op && a.guard == b.guard && a.inputs == b.inputs &&
         a.assignment.accelerator == b.assignment.accelerator && *a.attrs == *b.attrs;
}

Node* ExpressionTable::FindOrAdd(Node& node) {
  size_t hash = node.attrs->Hash() ^ reinterpret_cast<uintptr_t>(node.op);
  for (const Value* input : node.inputs) hash = hash * 1'000'003 + input->id;
  if (node.guard != nullptr) hash = hash * 1'000'003 + node.guard->id;

  const auto [entry, is_new] = entries_.insert({hash, &node});
  if (is_new) return nullptr;
  if (!entry->node->is_removed) return entry->node != &node ? entry->node : nullptr;
  entries_.erase(entry);
  entries_.insert({hash, &node});
  return nullptr;
}

}  // namespace runnel::ir
