// Works out the shapes of the compiler's values.
#pragma once

#include "core/compiler/ir.h"
#include "core/compiler/stable_variables.h"

namespace runnel::ir {

// Sets the shapes of the node's outputs from those of its inputs, or of its blocks' results.
void InferShapes(Node& node, StableVariables& variables);

// Gives a loop's carried parameters the shapes that hold in every iteration.
void InferCarriedShapes(Node& loop, StableVariables& variables);

}  // namespace runnel::ir
