// Turns the compiler's blocks into flat steps: binds kernels, numbers slots and finds last uses.
#pragma once

#include "core/compiler/ir.h"
#include "core/compiler/program.h"

namespace runnel::ir {

// Schedules module.main() or module.prologue(), whose operands must be resolved. A node that cannot
// run is an error now if it is certain to be reached, and otherwise when it is.
StatusOr<Routine> Schedule(Module& module, Block& block, ResourceManager& resources);

}  // namespace runnel::ir
