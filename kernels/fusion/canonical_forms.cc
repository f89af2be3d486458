// Rewrites that give one spelling to what graphs write in several, so that later rules match only
// that one.
#include <optional>

#include "core/op/rewrite.h"
#include "kernels/common/formula/formula.h"
#include "kernels/fusion/patterns.h"

namespace runnel::math {
namespace {

// An invariant sum is left alone. No rule looks for one, and what a rewrite makes would be hoisted
// even from a branch that is never taken.
void UseAddV2(Rewriter& rewriter, const MatchedOp& root) {
  if (root.outputs[0].type() != DType::kString && !rewriter.IsInvariant(root.outputs[0]))
    rewriter.Replace(root.outputs[0], Call("AddV2", root.inputs[0], root.inputs[1]));
}

// How many elements each result of a reduction combines; negative if that is not known.
int64_t CountTerms(const MatchedOp& reduction) {
  const std::optional<Tensor> axes = reduction.inputs[1].constant();
  if (!axes || axes->num_elements() > kMaxRank) return kUnknownDim;
  const PartialShape shape = reduction.inputs[0].shape();
  int64_t count = 1;
  for (const int64_t axis : IntsAsShape(*axes)) count = MultiplyDims(count, shape.dim(axis));
  return count;
}

// Sum(x) / n and Sum(x) * (1 / n) are Mean(x). A narrow sum would round or overflow on its own.
void UseMean(Rewriter& rewriter, const MatchedOp& root) {
  const DType type = root.outputs[0].type();
  if (!kFloatAndDouble.contains(type)) return;
  EitherOrder(root, [&](Value total, Value other) {
    const MatchedOp sum = rewriter.MatchSoleUse(total, "Sum");
    const auto count = static_cast<double>(sum ? CountTerms(sum) : 0);
    if (count <= 0) return false;
    const double inverse = type == DType::kFloat ? static_cast<float>(1 / count) : 1 / count;
    const bool averages = root.op == "Mul" ? ScalarOf(other) == inverse
                                           : other == root.inputs[1] && ScalarOf(other) == count;
    if (averages) rewriter.Replace(root.outputs[0], Apply("Mean", sum.inputs, *sum.attrs));
    return averages;
  });
}

constexpr RewriteEntry kRewrites[] = {
    {"use_add_v2", RewritePhase::kSimplify, "Add", UseAddV2},
    {"use_mean", RewritePhase::kSimplify, "Mul RealDiv", UseMean, kOnAllDevices, -1},
};
RN_REGISTER_REWRITES(kRewrites);

}  // namespace
}  // namespace runnel::math
