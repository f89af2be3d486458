// Packs the values that a forward function saves into one.
#pragma once

#include "core/graph/autodiff/function_split.h"

namespace runnel {

// Wraps both functions of `split`, so that they exchange one optional in place of all saved values
// but resources. A resource stays apart, because its gradient is not of its own type.
Status BundleSavedValues(FunctionLibrary& library, FunctionSplit& split);

}  // namespace runnel
