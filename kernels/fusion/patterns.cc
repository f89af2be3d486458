// Matches scalars, and operands in either order.
#include "kernels/fusion/patterns.h"

namespace runnel::math {

std::optional<double> ScalarOf(Value value) {
  const std::optional<Tensor> constant = value.constant();
  if (!constant || constant->rank() != 0 || !kRealTypes.contains(constant->dtype())) {
    return std::nullopt;
  }
  return Converted(*constant, DType::kDouble).scalar<double>();
}

bool EitherOrder(const MatchedOp& binary, FunctionRef<bool(Value a, Value b)> test) {
  return binary &&
         (test(binary.inputs[0], binary.inputs[1]) || test(binary.inputs[1], binary.inputs[0]));
}

}  // namespace runnel::math
