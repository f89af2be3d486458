// Matches scalars, sums and operands in either order.
#include "kernels/fusion/patterns.h"

namespace runnel::math {

std::optional<double> ScalarOf(Value value) {
  const std::optional<Tensor> constant = value.constant();
  if (!constant || constant->rank() != 0 || !kRealTypes.contains(constant->dtype())) {
    return std::nullopt;
  }
  return Converted(*constant, DType::kDouble).scalar<double>();
}

bool EitherOrder(const Application& binary, FunctionRef<bool(Value a, Value b)> test) {
  return binary &&
         (test(binary.inputs[0], binary.inputs[1]) || test(binary.inputs[1], binary.inputs[0]));
}

Application MatchSum(Rewriter& rewriter, Value value) {
  Application producer = rewriter.Producer(value);
  return producer.op == "AddV2" || producer.op == "Add" ? producer : Application();
}

}  // namespace runnel::math
