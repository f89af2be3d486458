// Rewrites that drop arithmetic which changes nothing, and that turn small powers into products.
#include <cmath>

#include "core/op/rewrite.h"
#include "kernels/common/formula/formula.h"
#include "kernels/fusion/patterns.h"

namespace runnel::math {
namespace {

// x * 1, 1 * x, x / 1 and x - 0. A sum with zero is kept, since it changes the sign of -0.
void DropNeutralOperand(Rewriter& rewriter, const MatchedOp& root) {
  const std::optional<double> right = ScalarOf(root.inputs[1]);
  if (right == (root.op == "Sub" ? 0 : 1) && !std::signbit(*right)) {
    rewriter.Replace(root.outputs[0], root.inputs[0]);
  } else if (root.op == "Mul" && ScalarOf(root.inputs[0]) == 1) {
    rewriter.Replace(root.outputs[0], root.inputs[1]);
  }
}

void DropCastToSameType(Rewriter& rewriter, const MatchedOp& root) {
  if (root.inputs[0].type() == root.outputs[0].type()) {
    rewriter.Replace(root.outputs[0], root.inputs[0]);
  }
}

// The narrow floating types are left alone, as each product would round.
void ExpandSmallPower(Rewriter& rewriter, const MatchedOp& root) {
  const Value x = root.inputs[0];
  if (!kFloatAndDouble.contains(x.type())) return;
  const std::optional<double> exponent = ScalarOf(root.inputs[1]);
  Value power;
  if (exponent == -1) power = Call("Reciprocal", x);
  if (exponent == 1) power = x;
  if (exponent == 2) power = Call("Square", x);
  if (exponent == 3) power = Call("Square", x) * x;
  if (exponent == 4) power = Call("Square", Call("Square", x));
  if (power) rewriter.Replace(root.outputs[0], power);
}

constexpr RewriteEntry kRewrites[] = {
    {"drop_neutral_operand", RewritePhase::kSimplify, "Mul Div RealDiv Sub", DropNeutralOperand},
    {"drop_cast_to_same_type", RewritePhase::kSimplify, "Cast", DropCastToSameType},
    {"expand_small_power", RewritePhase::kSimplify, "Pow", ExpandSmallPower},
};
RN_REGISTER_REWRITES(kRewrites);

}  // namespace
}  // namespace runnel::math
