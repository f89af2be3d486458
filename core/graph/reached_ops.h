// Looks through the functions that a node calls.
#pragma once

#include "core/base/function_ref.h"
#include "core/graph/graph.h"

namespace runnel {

// Whether `matches` holds for the node's op, or for one in a function that it calls at any depth.
// It is given null for a name that is neither an op nor a function.
bool ReachesOp(const FunctionLibrary& library, const Node& node,
               FunctionRef<bool(const Op*)> matches);
// The same for an op or function that is applied with `attrs`.
bool ReachesOp(const FunctionLibrary& library, std::string_view applied,
               const AttrMap& applied_attrs, FunctionRef<bool(const Op*)> matches);

}  // namespace runnel
