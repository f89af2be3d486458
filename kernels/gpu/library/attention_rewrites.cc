// Finds attention where it is spelled as two products around a softmax.
#include <cmath>
#include <optional>
#include <utility>

#include "core/op/rewrite.h"
#include "kernels/fusion/patterns.h"
#include "kernels/gpu/library/attention.h"
#include "kernels/product/contraction.h"

namespace runnel::gpu {
namespace {

using enum AttentionForm::Operand;

// Mixed precision takes the softmax in float, as the kernel does anyway. This looks through a Cast
// of that kind: one from a 16-bit float to float if `widens`, and otherwise the reverse.
Value BeforeCast(Rewriter& rewriter, Value value, bool widens) {
  const MatchedOp cast = rewriter.MatchSoleUse(value, "Cast");
  if (!cast) return value;
  const Value wide = widens ? value : cast.inputs[0];
  const Value narrow = widens ? cast.inputs[0] : value;
  return wide.type() == DType::kFloat && kHalfTypes.contains(narrow.type()) ? cast.inputs[0]
                                                                            : value;
}

// product * scale + bias.
struct Scores {
  Contraction product;
  double scale = 1;
  Value bias;
};

std::optional<Scores> MatchScores(Rewriter& rewriter, Value value, int steps_left = 4) {
  value = BeforeCast(rewriter, value, /*widens=*/true);
  if (steps_left < 0 || rewriter.UseCount(value) != 1) return std::nullopt;
  const MatchedOp step = rewriter.Producer(value);
  if (const std::optional<Contraction> product = Contraction::Of(step)) return Scores{*product};
  const bool adds = step.op == "AddV2";
  if (!adds && step.op != "Mul" && step.op != "RealDiv") return std::nullopt;
  for (int i = 0; i < (step.op == "RealDiv" ? 1 : 2); ++i) {
    std::optional<Scores> scores = MatchScores(rewriter, step.inputs[i], steps_left - 1);
    if (!scores) continue;
    const Value other = step.inputs[1 - i];
    const std::optional<double> number = math::ScalarOf(other);
    // A softmax does not see a small shift of all of its scores.
    if (adds && number && std::abs(*number) <= 1) return scores;
    if (scores->bias || (!adds && !number)) continue;
    if (adds) {
      scores->bias = other;
    } else {
      scores->scale *= step.op == "Mul" ? *number : 1 / *number;
    }
    if (std::isnormal(static_cast<float>(scores->scale))) return scores;
  }
  return std::nullopt;
}

// Empty unless `transpose` is a Transpose by a constant.
std::vector<int64_t> OrderOf(const MatchedOp& transpose) {
  if (transpose.op != "Transpose") return {};
  const std::optional<Tensor> order = transpose.inputs[1].constant();
  return order && order->rank() == 1 ? IntsAsVector(*order) : std::vector<int64_t>();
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
  const std::optional<Contraction> last = Contraction::Of(root);
  if (!last) return;
  for (const Contraction& mix : {*last, last->Swapped()}) {
    const MatchedOp softmax =
        rewriter.MatchSoleUse(BeforeCast(rewriter, mix.left, /*widens=*/false), "Softmax");
    const auto scores = softmax ? MatchScores(rewriter, softmax.inputs[0]) : std::nullopt;
    if (!scores) continue;
    for (const Contraction& first : {scores->product, scores->product.Swapped()}) {
      Attention attention = {{first.equation, mix.equation, static_cast<float>(scores->scale)},
                             {first.left, first.right, mix.right}};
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
    {"recognize_attention", RewritePhase::kRecognize, "BatchMatMulV2 BatchMatMulV3 Einsum",
     RecognizeAttention, "GPU"},
    {"absorb_transpose_into_attention", RewritePhase::kRecognize, "Transpose",
     AbsorbOutputTranspose, "GPU"},
};
RN_REGISTER_REWRITES(kRewrites);

}  // namespace
}  // namespace runnel::gpu
