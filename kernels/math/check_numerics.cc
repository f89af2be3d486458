// Ops that pass a tensor on unless it holds NaN or infinity.
#include <cmath>

#include "kernels/common/iteration/elementwise.h"

namespace runnel::math {
namespace {

Status CheckNumerics(KernelContext& context) {
  const Tensor& x = context.input(0);
  bool has_nan = false;
  bool has_infinity = false;
  RN_RETURN_IF_ERROR(Dispatch<kFloatAndDouble>(x.dtype(), [&]<typename T>() {
    for (const T value : x.flat<T>()) {
      has_nan |= std::isnan(value);
      has_infinity |= std::isinf(value);
    }
  }));
  RN_REQUIRE(!has_nan && !has_infinity, context.attrs()["message"].AsString(), " : Tensor had ",
             has_infinity ? (has_nan ? "Inf and NaN" : "Inf") : "NaN", " values");
  context.set_output(0, context.TakeInput(0));
  return OkStatus();
}

void CheckNumericsGradient(GradientContext& context) {
  const std::string message = "in the gradient of: " + context.attrs()["message"].AsString();
  context.Set(0, Apply("CheckNumerics", {context.gradient()}, {{"message", message}}));
}

constexpr OpEntry CheckOp(std::string_view name) {
  return {.name = name,
          .inputs = "tensor: T",
          .outputs = "output: T",
          .attrs = "T: {bfloat16, half, float, double}; message: string",
          .traits = kStateful | kHalfThroughFloat,
          .effect = Effect::kOtherState,
          .shape = UnchangedShape,
          .kernel = KernelFrom<CheckNumerics>,
          .gradient = CheckNumericsGradient};
}

constexpr OpEntry kOps[] = {CheckOp("CheckNumerics"), CheckOp("CheckNumericsV2")};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel::math
