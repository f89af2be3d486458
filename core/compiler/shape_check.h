// Holds an op that is composed of others to its own shape rule. Its parts alone would accept more,
// such as shapes that merely broadcast.
#pragma once

#include "core/compiler/ir.h"

namespace runnel::ir {

// Whether the node's inputs have yet to be shown to satisfy its shape rule.
bool NeedsShapeCheck(const Node& node);

// A pure op that takes the shape of each input of a node, as an int64 vector, and fails as the
// node's shape rule does. Its output, a bool, means nothing. No graph can name this op.
const Op& ShapeCheckOp();
AttrMap ShapeCheckAttrs(const Node& node);

}  // namespace runnel::ir
