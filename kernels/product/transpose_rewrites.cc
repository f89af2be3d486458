// Rewrites by which a contraction reads and writes through strides, in place of the transposes
// around it. They come last, so that the rules which look for larger patterns see the transposes.
#include <algorithm>
#include <optional>
#include <ranges>
#include <string>

#include "core/op/rewrite.h"
#include "kernels/product/contraction.h"

namespace runnel {
namespace {

// Only a transpose that keeps the innermost axis leaves rows that a product can read quickly.
std::optional<Shape> OrderKeepingRows(const MatchedOp& transpose) {
  const std::optional<Tensor> perm = transpose ? transpose.inputs[1].constant() : std::nullopt;
  const int rank = perm ? transpose.inputs[0].shape().rank() : 0;
  if (rank <= 0 || perm->shape() != Shape{rank}) return std::nullopt;
  const Shape order = IntsAsShape(*perm);
  const bool is_valid = std::ranges::is_permutation(order, std::views::iota(0, rank));
  return is_valid && order.back() == rank - 1 ? std::optional(order) : std::nullopt;
}

// The narrow types are left alone, as their products and Einsum round differently.
std::optional<Contraction> SpelledContraction(Rewriter& rewriter, const MatchedOp& product) {
  const std::optional<Contraction> contraction = Contraction::Of(product);
  const auto is_float = [](Value value) { return value.type() == DType::kFloat; };
  if (!contraction || !is_float(contraction->left) || !is_float(contraction->right) ||
      !is_float(product.outputs[0])) {
    return std::nullopt;
  }
  return contraction->Spelled(rewriter);
}

void Replace(Rewriter& rewriter, const MatchedOp& root, const Contraction& contraction) {
  rewriter.Replace(root.outputs[0], Apply("Einsum", {contraction.left, contraction.right},
                                          {{"equation", contraction.equation.ToString()}}));
}

// Whether `operand` came from a transpose, which `term` now stands for.
bool SkipTranspose(Rewriter& rewriter, Value& operand, std::string& term) {
  const MatchedOp transpose = rewriter.MatchSoleUse(operand, "Transpose");
  const std::optional<Shape> order = OrderKeepingRows(transpose);
  if (!order) return false;
  const std::string transposed = term;
  for (int axis = 0; axis < order->rank(); ++axis) term[(*order)[axis]] = transposed[axis];
  operand = transpose.inputs[0];
  return true;
}

void AbsorbTransposesOfOperands(Rewriter& rewriter, const MatchedOp& root) {
  std::optional<Contraction> product = SpelledContraction(rewriter, root);
  if (!product) return;
  const bool skips_left = SkipTranspose(rewriter, product->left, product->equation.inputs[0]);
  const bool skips_right = SkipTranspose(rewriter, product->right, product->equation.inputs[1]);
  if (skips_left || skips_right) Replace(rewriter, root, *product);
}

void AbsorbTransposeOfResult(Rewriter& rewriter, const MatchedOp& root) {
  const std::optional<Shape> order = OrderKeepingRows(root);
  if (!order || rewriter.UseCount(root.inputs[0]) != 1) return;
  std::optional<Contraction> product =
      SpelledContraction(rewriter, rewriter.Producer(root.inputs[0]));
  if (!product) return;
  std::string output;
  for (const int64_t axis : *order) output += product->equation.output[axis];
  product->equation.output = output;
  Replace(rewriter, root, *product);
}

constexpr RewriteEntry kRewrites[] = {
    {"absorb_transposes_of_operands", RewritePhase::kLower, kContractionOps,
     AbsorbTransposesOfOperands, "CPU"},
    {"absorb_transpose_of_result", RewritePhase::kLower, "Transpose", AbsorbTransposeOfResult,
     "CPU"},
};
RN_REGISTER_REWRITES(kRewrites);

}  // namespace
}  // namespace runnel
