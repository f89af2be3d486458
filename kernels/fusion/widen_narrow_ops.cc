// The rewrite that spells out the casts around an op that computes half and bfloat16 in float.
//
// Left to itself, such an op converts its tensors in scalar code. A Cast uses vector instructions,
// joins the chain of element-wise ops beside it, and is hoisted if its input is invariant.
#include <vector>

#include "core/op/rewrite.h"
#include "kernels/fusion/fused_elementwise.h"

namespace runnel::math {
namespace {

void WidenNarrowOp(Rewriter& rewriter, const MatchedOp& root) {
  // The steps of a chain convert for themselves, and a bias usually becomes one.
  if (!ComputesInFloat(root.op, *root.attrs) || root.op == "BiasAdd" ||
      FusableKernel(root.op, *root.attrs) != nullptr) {
    return;
  }
  AttrMap attrs = *root.attrs;
  for (const auto& [name, value] : *root.attrs) {
    if (value.kind() == AttrKind::kType && kHalfTypes.contains(value.AsType())) {
      attrs.Set(name, DType::kFloat);
    }
  }
  std::vector<Value> inputs = root.inputs;
  for (Value& input : inputs) {
    if (kHalfTypes.contains(input.type())) input = CastTo(input, DType::kFloat);
  }
  const std::vector<Value> results =
      rewriter.ApplyAll(root.op, static_cast<int>(root.outputs.size()), inputs, attrs);
  for (size_t i = 0; i < results.size(); ++i) {
    rewriter.Replace(root.outputs[i], CastTo(results[i], root.outputs[i].type()));
  }
}

constexpr RewriteEntry kRewrites[] = {
    {"widen_narrow_op", RewritePhase::kFuse, "", WidenNarrowOp, "CPU"},
};
RN_REGISTER_REWRITES(kRewrites);

}  // namespace
}  // namespace runnel::math
