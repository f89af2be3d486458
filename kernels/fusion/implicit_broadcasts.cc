// Rewrites that let element-wise ops broadcast by themselves, where gradients spell that out.
#include <algorithm>

#include "core/op/rewrite.h"
#include "kernels/common/formula/formula.h"

namespace runnel::math {
namespace {

// A few terms of one shape become plain sums, which chains can take in.
void UsePlainSums(Rewriter& rewriter, const MatchedOp& root) {
  constexpr size_t kMaxTerms = 8;
  const auto fits = [&](Value term) { return rewriter.SameShape(term, root.inputs[0]); };
  if (!kFloatAndDouble.contains(root.outputs[0].type()) || root.inputs.size() > kMaxTerms ||
      rewriter.IsInvariant(root.outputs[0]) || !std::ranges::all_of(root.inputs, fits)) {
    return;
  }
  // One pass adds up to three terms either way. More take several, which only a chain repays.
  const auto ends_chain = [&](Value term) {
    const MatchedOp producer = rewriter.Producer(term);
    return producer && rewriter.UseCount(term) == 1 &&
           (producer.op == "Mul" || producer.op == "AddV2" || producer.op == "Sub");
  };
  if (root.inputs.size() > 3 && std::ranges::none_of(root.inputs, ends_chain)) return;
  Value sum = root.inputs[0];
  for (size_t i = 1; i < root.inputs.size(); ++i) sum = sum + root.inputs[i];
  rewriter.Replace(root.outputs[0], sum);
}

// Whether broadcasting `narrow` with `other` gives what broadcasting `wide` with `other` does.
bool BroadcastsAlike(Rewriter& rewriter, Value narrow, Value wide, Value other) {
  const int rank = wide.shape().rank();
  const PartialShape shape = narrow.shape();
  const int other_rank = other.shape().rank();
  if (!shape.has_rank() || shape.rank() > rank || std::max(shape.rank(), other_rank) < rank)
    return false;
  for (int axis = 0; axis < rank; ++axis) {
    const int own_axis = axis - rank + shape.rank();
    if (rewriter.SameSize(narrow, own_axis, wide, axis)) continue;
    const bool repeats = own_axis < 0 || shape.dim(own_axis) == 1;
    if (!repeats || !rewriter.SameSize(other, axis - rank + other_rank, wide, axis)) return false;
  }
  return true;
}

// A BroadcastTo goes if the other operand has its shape. It moves behind an op with a scalar.
void DelayBroadcast(Rewriter& rewriter, const MatchedOp& root) {
  if (!kFloatAndDouble.contains(root.outputs[0].type())) return;
  for (const int side : {0, 1}) {
    const MatchedOp broadcast = rewriter.Match(root.inputs[side], "BroadcastTo");
    if (!broadcast) continue;
    const Value other = root.inputs[1 - side];
    std::vector<Value> inputs = root.inputs;
    inputs[side] = broadcast.inputs[0];
    if (BroadcastsAlike(rewriter, inputs[side], root.inputs[side], other))
      return rewriter.Replace(root.outputs[0], Apply(root.op, inputs));
    if (other.shape().rank() == 0 && rewriter.UseCount(root.inputs[side]) == 1) {
      return rewriter.Replace(root.outputs[0],
                              Call("BroadcastTo", Apply(root.op, inputs), broadcast.inputs[1]));
    }
  }
}

constexpr RewriteEntry kRewrites[] = {
    {"use_plain_sums", RewritePhase::kSimplify, "AddN", UsePlainSums, "CPU"},
    {"delay_broadcast", RewritePhase::kSimplify, "AddV2 Sub Mul RealDiv", DelayBroadcast, "CPU",
     -7},
};
RN_REGISTER_REWRITES(kRewrites);

}  // namespace
}  // namespace runnel::math
