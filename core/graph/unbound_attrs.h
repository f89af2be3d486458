// Finds the nodes that are fit only to become part of a function.
#pragma once

#include "core/graph/graph.h"

namespace runnel {

// INVALID_ARGUMENT if an attr that the node's op declares is a placeholder. Such an attr has passed
// none of the signature's checks, so no kernel or rule may be given it.
inline Status CheckAttrsAreBound(const Node& node) {
  for (const auto& [name, value] : node.attrs()) {
    if (value.kind() != AttrKind::kPlaceholder) continue;
    RN_REQUIRE(node.op().signature.FindAttr(name) == nullptr, "attr '", name, "' of node '",
               node.name(), "' is a placeholder, which has a value only within a function");
  }
  return OkStatus();
}

}  // namespace runnel
