// Moves work whose result does not change to the prologue, or to the set-up of its loop.
#pragma once

#include "core/compiler/ir.h"
#include "core/compiler/stable_variables.h"

namespace runnel::ir {

// Where work on `value` alone could run, if `block` holds it.
Invariance InvarianceIn(const Block& block, const Value& value);

// Sets node.invariance from that of its inputs. Drops the guard of a node that needs none.
void FindInvariance(Node& node, StableVariables& variables);

// The last pass before Schedule.
void Hoist(Module& module, StableVariables& variables);

}  // namespace runnel::ir
