// Finds attention where it is spelled as two products around a softmax.
#include <cmath>
#include <optional>
#include <utility>

#include "core/op/precision.h"
#include "core/op/rewrite.h"
#include "kernels/fusion/patterns.h"
#include "kernels/gpu/library/attention.h"
#include "kernels/product/attention_pattern.h"
#include "kernels/product/contraction.h"

namespace runnel::gpu {
namespace {

using enum AttentionForm::Operand;

// product * scale + bias, which is all that the kernel does to its scores.
struct Scores {
  // Mixed precision takes the softmax in float, as the kernel does anyway, so casts are passed
  // over.
  static std::optional<Scores> Of(const AttentionPattern& pattern) {
    Scores scores;
    bool is_after_softmax = false;
    for (const auto& [step, input] : pattern.steps) {
      if (step.op == "Cast") continue;
      if (is_after_softmax) return std::nullopt;
      is_after_softmax = step.op == "Softmax";
      if (!is_after_softmax && !scores.Take(step, input)) return std::nullopt;
    }
    return scores;
  }

  bool Take(const MatchedOp& step, int input) {
    const bool adds = step.op == "AddV2";
    if (!adds && step.op != "Mul" && step.op != "RealDiv") return false;
    const Value other = step.inputs[1 - input];
    const std::optional<double> number = math::ScalarOf(other);
    // A softmax does not see a small shift of all of its scores.
    if (adds && number && std::abs(*number) <= 1) return true;
    if (bias || (!adds && !number)) return false;
    if (adds) {
      bias = other;
    } else {
      scale *= step.op == "Mul" ? *number : 1 / *number;
    }
    return std::isnormal(static_cast<float>(scale));
  }

  double scale = 1;
  Value bias;
};

// Empty unless `transpose` is a Transpose by a constant.
std::vector<int64_t> OrderOf(const MatchedOp& transpose) {
  const Shape order = TransposeOrder(transpose).value_or(Shape());
  return {order.begin(), order.end()};
}

// One use of the op.
struct Attention {
  bool HasKernel() const {
    std::vector<PartialShape> shapes(inputs.size());
    std::ranges::transform(inputs, shapes.begin(), &Value::shape);
    AttentionProblem problem;
    return form.Plan(shapes, problem).ok();
  }

  // Takes in the Transposes that make those of query, key and value whose bits are set.
  Attention Absorbing(Rewriter& rewriter, unsigned operands) const {
    Attention absorbing = *this;
    for (const int i : {kQuery, kKey, kValue}) {
      const MatchedOp transpose = rewriter.Producer(inputs[i]);
      if ((operands >> i & 1) == 0 || OrderOf(transpose).empty()) continue;
      absorbing.form.orders[i] = OrderOf(transpose);
      absorbing.inputs[i] = transpose.inputs[0];
    }
    return absorbing;
  }

  void Replace(Rewriter& rewriter, const MatchedOp& root) const {
    AttrMap attrs = form.ToAttrs();
    attrs.Set("N", static_cast<int>(inputs.size()) - 3);
    rewriter.Replace(root.outputs[0], rewriter.Apply("_Attention", inputs, attrs));
  }

  AttentionForm form;
  std::vector<Value> inputs;
};

void RecognizeAttention(Rewriter& rewriter, const MatchedOp& root) {
  const std::optional<AttentionPattern> pattern = AttentionPattern::Match(rewriter, root);
  const std::optional<Scores> scores = pattern ? Scores::Of(*pattern) : std::nullopt;
  if (!scores) return;
  const Contraction& mix = pattern->mix;
  for (const Contraction& first : {pattern->scores, pattern->scores.Swapped()}) {
    Attention attention = {{first.equation, mix.equation, static_cast<float>(scores->scale)},
                           {first.left, first.right, mix.right}};
    attention.form.allows_tf32 = PermittedPrecision(rewriter) != Precision::kFloat32;
    if (scores->bias) attention.inputs.push_back(scores->bias);
    const auto has_root_type = [&](Value x) { return x.type() == root.outputs[0].type(); };
    if (!std::ranges::all_of(attention.inputs, has_root_type)) return;
    // A Transpose has to stay if it is what makes an operand's rows contiguous.
    for (unsigned operands = 8; operands-- > 0;) {
      const Attention absorbing = attention.Absorbing(rewriter, operands);
      if (absorbing.HasKernel()) return absorbing.Replace(rewriter, root);
    }
  }
}

void AbsorbOutputTranspose(Rewriter& rewriter, const MatchedOp& root) {
  const MatchedOp producer = rewriter.MatchSoleUse(root.inputs[0], "_Attention");
  if (!producer) return;
  const StatusOr<AttentionForm> form = AttentionForm::Read(*producer.attrs);
  if (!form.ok() || !form->orders[kOutput].empty()) return;
  Attention attention = {*form, producer.inputs};
  attention.form.orders[kOutput] = OrderOf(root);
  if (!OrderOf(root).empty() && attention.HasKernel()) attention.Replace(rewriter, root);
}

constexpr RewriteEntry kRewrites[] = {
    {"recognize_attention", RewritePhase::kRecognize, kAttentionRoots, RecognizeAttention, "GPU"},
    {"absorb_transpose_into_attention", RewritePhase::kRecognize, "Transpose",
     AbsorbOutputTranspose, "GPU"},
};
RN_REGISTER_REWRITES(kRewrites);

}  // namespace
}  // namespace runnel::gpu
