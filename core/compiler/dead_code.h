// Removes what no result and no effect depends on.
#pragma once

#include "core/compiler/ir.h"

namespace runnel::ir {

// Drops nodes, branches' outputs and loops' carried values. Afterwards every operand in `main` is
// resolved and Value::uses is exact. Not for use after Hoist.
void RemoveDeadCode(Module& module);

}  // namespace runnel::ir
