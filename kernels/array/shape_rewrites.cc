// Rules for the ops that read shapes. The compiler itself folds the arithmetic on them.
#include "core/op/rewrite.h"

namespace runnel {
namespace {

// Separate ops fold, and are merged with their equals, one by one.
void SeparateShapes(Rewriter& rewriter, const MatchedOp& root) {
  for (size_t i = 0; i < root.inputs.size(); ++i) {
    rewriter.Replace(root.outputs[i], Apply("Shape", {root.inputs[i]}, *root.attrs));
  }
}

// Spares computing a tensor of which only the shape matters.
void FillKnownShape(Rewriter& rewriter, const MatchedOp& root) {
  const Value like = root.inputs[0];
  if (!kNumberTypes.contains(like.type()) || !like.shape().IsFullyKnown()) return;
  const Value value = ScalarLike(like, root.op == "OnesLike" ? 1 : 0);
  rewriter.Replace(root.outputs[0], Apply("Fill", {ShapeVector(like, DType::kInt64), value}));
}

constexpr RewritePhase kPhase = RewritePhase::kSimplify;

constexpr RewriteEntry kRewrites[] = {
    {"fill_known_shape", kPhase, "ZerosLike OnesLike", FillKnownShape},
    {"separate_shapes", kPhase, "ShapeN", SeparateShapes},
};
RN_REGISTER_REWRITES(kRewrites);

}  // namespace
}  // namespace runnel
