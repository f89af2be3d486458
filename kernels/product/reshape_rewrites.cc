// Rewrites by which a fused product takes in the reshapes around it, such as those of tensordot
// and those that split and join the heads of attention.
#include <algorithm>
#include <vector>

#include "core/op/rewrite.h"
#include "kernels/product/fused_ops.h"

namespace runnel {
namespace {

// Whether the axes of `value` from `first` on are known, and have `size` elements.
bool EndsWith(Value value, int first, int64_t size) {
  const PartialShape shape = value.shape();
  return first >= 0 && first < shape.rank() &&
         PartialShape(shape.dims().Slice(first)).num_elements() == size;
}

// Replaces `result`, which has the elements of the product, by a product that reads `x` in place of
// fusion.x, which has the same elements. That is possible if the two start with the same axes, and
// the rest are the depth and the columns.
bool Regroup(Rewriter& rewriter, Fusion fusion, Value x, Value result) {
  const int64_t depth = fusion.weights.shape().num_elements() / fusion.columns();
  const auto depth_rank = static_cast<int>(fusion.attrs["depth_rank"].AsInt());
  if (fusion.residual || depth <= 0 ||
      !EndsWith(fusion.x, fusion.x.shape().rank() - depth_rank, depth)) {
    return false;
  }
  int row_rank = 0;
  while (rewriter.SameSize(x, row_rank, result, row_rank)) ++row_rank;
  for (; row_rank >= 0; --row_rank) {
    if (!EndsWith(x, row_rank, depth) || !EndsWith(result, row_rank, fusion.columns())) continue;
    const Shape columns = result.shape().dims().Slice(row_rank);
    fusion.x = x;
    fusion.attrs.Set("depth_rank", x.shape().rank() - row_rank);
    fusion.attrs.Set("column_shape", std::vector<int64_t>(columns.begin(), columns.end()));
    rewriter.Replace(result, fusion.Apply(rewriter));
    return true;
  }
  return false;
}

bool RegroupBeforeReshape(Rewriter& rewriter, const Fusion& fusion, Value result) {
  const MatchedOp reshape = rewriter.Producer(fusion.x);
  return rewriter.IsSafeReshape(reshape) && Regroup(rewriter, fusion, reshape.inputs[0], result);
}

void AbsorbReshapeOfInput(Rewriter& rewriter, const MatchedOp& root) {
  if (const Fusion fusion = Fusion::Of(root))
    RegroupBeforeReshape(rewriter, fusion, root.outputs[0]);
}

void AbsorbReshapeOfResult(Rewriter& rewriter, const MatchedOp& root) {
  const Fusion fusion = Fusion::Of(rewriter.MatchSoleUse(root.inputs[0], "_FusedProduct"));
  if (!fusion || !rewriter.IsSafeReshape(root)) return;
  if (!RegroupBeforeReshape(rewriter, fusion, root.outputs[0]))
    Regroup(rewriter, fusion, fusion.x, root.outputs[0]);
}

constexpr RewriteEntry kRewrites[] = {
    {"absorb_reshape_of_input", RewritePhase::kFuse, "_FusedProduct", AbsorbReshapeOfInput},
    {"absorb_reshape_of_result", RewritePhase::kFuse, "Reshape Squeeze ExpandDims",
     AbsorbReshapeOfResult},
};
RN_REGISTER_REWRITES(kRewrites);

}  // namespace
}  // namespace runnel
