// Look-ups in variables that a program does not write, on a device that replays programs.
#pragma once

#include "core/compiler/module_rewriter.h"

namespace runnel::ir {

// Turns such a ResourceGather into a read, which is hoisted and copies nothing, and a GatherV2.
// That is pure, so the program can be replayed. Returns whether it has.
bool SplitStableGather(ModuleRewriter& rewriter, Node& node, StableVariables& variables);

}  // namespace runnel::ir
