// How the open dimensions of an op's outputs follow from those of its inputs.
#pragma once

#include "core/compiler/ir.h"

namespace runnel::ir {

// Refines the shapes that the op's shape rule has set. An op without a rule here is no error: each
// of its open dimensions is then equal only to itself.
void InferDims(Module& module, Node& node);

// See Rewriter::IsSafeReshape.
bool IsSafeReshape(Module& module, Node& node);

// Whether the node is a BroadcastTo whose operands fit in every run.
bool IsSafeBroadcast(Module& module, Node& node);

}  // namespace runnel::ir
