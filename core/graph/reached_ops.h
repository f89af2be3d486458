// Looks through the functions that a node calls.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/graph/graph.h"

namespace runnel {

// Remembers its answers, so that all questions together cost one look at each function. While it
// is in use, the library may only gain functions that nothing has named yet.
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
  std::unordered_map<std::string, bool> answers_;
};

// The nodes of op `wanted` in the functions that applying `op` with `attrs` calls, at any depth.
// They live as long as the library's functions.
std::vector<const NodeDef*> ReachedNodesOf(std::string_view wanted, const FunctionLibrary& library,
                                           std::string_view op, const AttrMap& attrs);

}  // namespace runnel
