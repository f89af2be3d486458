// Computes small constant expressions while compiling. Larger ones are left to the prologue.
#pragma once

#include <optional>
#include <vector>

#include "core/compiler/ir.h"

namespace runnel::ir {

// The constants that the node's outputs come to; empty if they are unknown or large, or if it
// fails.
std::optional<std::vector<Value*>> FoldConstants(Module& module, Node& node);

}  // namespace runnel::ir
