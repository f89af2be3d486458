// Works out the shapes of the compiler's values.
#pragma once

#include "core/compiler/ir.h"
#include "core/compiler/stable_variables.h"

namespace runnel::ir {

// Sets the shapes, symbols and known elements of the node's outputs from those of its inputs, or of
// its blocks' results.
void InferShapes(Module& module, Node& node, StableVariables& variables);

// Gives a loop's carried parameters the shapes that hold in every iteration. What this leaves on
// the nodes within the loop is provisional: they have to be inferred again.
void InferCarriedShapes(Module& module, Node& loop, StableVariables& variables);

}  // namespace runnel::ir
