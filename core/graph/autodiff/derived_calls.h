// The ops that amount to a call of a function which is derived from the one that they name.
#pragma once

#include <string_view>

#include "core/graph/graph.h"

namespace runnel {

inline bool IsDerivedCall(std::string_view op) { return op == "For" || op == "SymbolicGradient"; }

// Adds to `library` a function with the inputs, outputs and meaning of such a node.
StatusOr<FunctionValue> DeriveFunction(FunctionLibrary& library, const Node& node);

}  // namespace runnel
