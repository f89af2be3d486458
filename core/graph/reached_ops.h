// Looks through the functions that a node calls.
#pragma once

#include <functional>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/graph/graph.h"

namespace runnel {

// Remembers its answers, so that many calls of one function cost one look at it. The library and
// the nodes must not change while it is in use.
class OpSearch {
 public:
  // `matches` is given null for a name that is neither an op nor a function.
  OpSearch(const FunctionLibrary& library, std::function<bool(const Op*)> matches)
      : library_(library), matches_(std::move(matches)) {}

  // Whether the node's op matches, or one in a function that it calls at any depth.
  bool IsReachedBy(const Node& node);
  bool IsReachedBy(std::string_view op_or_function);

 private:
  const FunctionLibrary& library_;
  const std::function<bool(const Op*)> matches_;
  std::unordered_map<std::string_view, bool> answers_;
};

// The nodes of op `wanted` in the functions that applying `op` with `attrs` calls, at any depth.
// They live as long as the library's functions.
std::vector<const NodeDef*> ReachedNodesOf(std::string_view wanted, const FunctionLibrary& library,
                                           std::string_view op, const AttrMap& attrs);

}  // namespace runnel
