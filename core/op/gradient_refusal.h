// For ops whose results vary with an input for which no derivative is written. Leaving such an
// input's gradient unset would silently drop a term from a sum.
#pragma once

#include "core/op/gradient.h"

namespace runnel {

// Fails the rule with NOT_FOUND if the gradient of that input is wanted.
void RefuseGradientOf(GradientContext& context, int input_index);

// Whole rules. The first refuses every input of floating-point, complex or variant type, and the
// second only input 0. The other inputs get no gradient, as the results are constant near them.
void RefuseContinuousInputs(GradientContext& context);
void RefuseFirstInput(GradientContext& context);

}  // namespace runnel
