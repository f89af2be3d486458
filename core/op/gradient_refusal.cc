#include "core/op/gradient_refusal.h"

#include "core/op/registry.h"

namespace runnel {

void RefuseGradientOf(GradientContext& context, int input_index) {
  constexpr DTypeSet kContinuous = kFloatTypes | kComplexTypes | DTypeSet{DType::kVariant};
  if (!context.wants(input_index) || !kContinuous.contains(context.input(input_index).type()))
    return;
  context.builder().Fail(NotFound("No gradient defined for input ", input_index,
                                  " of op: ", context.op().name(),
                                  ". StopGradient makes that input count as a constant."));
}

void RefuseContinuousInputs(GradientContext& context) {
  for (int i = 0; i < context.num_inputs(); ++i) RefuseGradientOf(context, i);
}

void RefuseFirstInput(GradientContext& context) { RefuseGradientOf(context, 0); }

}  // namespace runnel
