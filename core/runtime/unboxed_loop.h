// Runs loops of nothing but small element-wise steps without making a tensor for each value.
#pragma once

#include "core/compiler/program.h"

namespace runnel {

// Call between two iterations of the loop that ends in `jump_back`. If it is such a loop, runs
// further whole iterations, and stops before one that would leave the loop or fail, or when the run
// is cancelled. Either way `slots` are then as the executor would have left them at that point.
void FastForwardLoop(const Routine& routine, const Step& jump_back, Tensor* slots,
                     const Cancellation* cancellation);

}  // namespace runnel
