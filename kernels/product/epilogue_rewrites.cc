// Rewrites by which a fused product or convolution takes in the op after it: a scale or a shift of
// each column, a residual, or an activation.
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "core/op/rewrite.h"
#include "kernels/product/fused_ops.h"
#include "kernels/product/hard_swish.h"

namespace runnel {
namespace {

using simd::Activation;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// A dilated convolution of open size ends with this op.
bool MovesWholeRows(const MatchedOp& op) {
  if (op.op != "BatchToSpaceND") return false;
  const int64_t block_axes = op.inputs[1].shape().num_elements();
  return block_axes >= 0 && block_axes + 1 < op.inputs[0].shape().rank();
}

// A fused op without other users, perhaps seen through ops that only change its shape or move whole
// rows. Each method that returns true has changed the fusion; Commit then puts it in the program.
class Absorber {
 public:
  // False unless `value` is such an op and has exactly `uses` uses.
  Absorber(Rewriter& rewriter, Value value, int uses = 1) : rewriter_(rewriter) {
    if (!kFloatTypes.contains(value.type()) || rewriter.UseCount(value) != uses) return;
    shape_ = value.shape();
    if (MatchedOp move = rewriter.Producer(value); MovesWholeRows(move)) {
      value = move.inputs[0];
      move_ = std::move(move);
      if (rewriter.UseCount(value) != 1) return;
    }
    if (MatchedOp view = rewriter.Producer(value);
        view.op == "Reshape" || view.op == "Squeeze" || view.op == "ExpandDims") {
      value = view.inputs[0];
      view_ = std::move(view);
      if (rewriter.UseCount(value) != 1) return;
    }
    fusion_ = Fusion::Of(rewriter.Producer(value));
    fused_shape_ = value.shape();
    for (int axis = shape_.rank() - 1; fusion_ && axis >= 0 && shape_.dim(axis) > 0; --axis) {
      if (shape_.dims().Product(axis) != fusion_.columns()) continue;
      column_shape_ = shape_.dims().Slice(axis);
      break;
    }
    if (move_ && column_shape_.rank() != 1) fusion_ = {};
  }

  explicit operator bool() const { return static_cast<bool>(fusion_); }
  int rank() const { return shape_.rank(); }
  int64_t last_dim() const { return shape_.dim(-1); }

  // Whether `operand` is broadcast alike to every row, and adds no axes.
  bool IsPerColumn(Value operand) const {
    const PartialShape shape = operand.shape();
    if (column_shape_.empty() || !shape.IsFullyKnown() || shape.rank() > rank()) return false;
    for (int i = 1; i <= shape.rank(); ++i) {
      const bool is_column = i <= column_shape_.rank() && shape.dim(-i) == shape_.dim(-i);
      if (shape.dim(-i) != 1 && !is_column) return false;
    }
    return true;
  }

  bool IsInvariantPerColumn(Value operand) const {
    return IsPerColumn(operand) && rewriter_.IsInvariant(operand);
  }

  // Whether a shift or a scale can be folded into the weights and the bias. Narrow weights would
  // lose too much in a second rounding.
  bool CanTakeStep() const {
    // Each step makes the op anew, with all earlier operands.
    constexpr size_t kMaxSteps = 16;
    if (fusion_.x.type() != DType::kFloat || fusion_.has_activation() || fusion_.residual) {
      return false;
    }
    if (!fusion_.steps.empty()) return fusion_.steps.size() < kMaxSteps;
    return !fusion_.scales && rewriter_.IsInvariant(fusion_.weights) &&
           (!fusion_.bias || rewriter_.IsInvariant(fusion_.bias));
  }

  // Needs CanTakeStep() and IsInvariantPerColumn(operand). The operation is one of ColumnSteps'.
  void TakeStep(char operation, Value operand) {
    if (fusion_.steps.empty() && fusion_.bias) {
      fusion_.steps = {ColumnSteps::kAdd};
      fusion_.operands = {fusion_.bias};
    }
    fusion_.steps += operation;
    fusion_.operands.push_back(AsRow(operand));
    has_new_steps_ = true;
  }

  bool Add(Value term) {
    if (fusion_.has_activation()) return false;
    const bool is_invariant = IsInvariantPerColumn(term);
    if (!is_invariant && !fusion_.residual && FitsAsResidual(term)) {
      fusion_.residual = view_ ? Reshaped(term, fused_shape_.dims()) : term;
      return true;
    }
    if (!fusion_.bias && IsPerColumn(term)) {
      fusion_.bias = AsRow(term);
      return true;
    }
    if (!is_invariant || !CanTakeStep()) return false;
    TakeStep(ColumnSteps::kAdd, term);
    return true;
  }

  // A clamp can also narrow an earlier one.
  bool Activate(simd::Epilogue epilogue) {
    if (fusion_.has_activation()) {
      const simd::Epilogue& earlier = fusion_.epilogue;
      if (earlier.activation != Activation::kClamp || epilogue.activation != Activation::kClamp) {
        return false;
      }
      epilogue.low = std::max(epilogue.low, earlier.low);
      epilogue.high = std::min(epilogue.high, earlier.high);
      if (epilogue.low > epilogue.high) return false;
    }
    fusion_.epilogue = epilogue;
    return true;
  }

  // The slopes are `scale` times the product of `factors`.
  bool ActivateWithSlopes(double scale, const std::vector<Value>& factors) {
    const auto fits = [&](Value factor) { return IsInvariantPerColumn(factor); };
    if (column_shape_.empty() || !std::ranges::all_of(factors, fits) ||
        !Activate({.activation = Activation::kPrelu})) {
      return false;
    }
    Value slopes = ScalarLike(fusion_.x, scale);
    for (const Value factor : factors) slopes = slopes * factor;
    fusion_.slopes = AsRow(slopes);
    return true;
  }

  void Commit(const MatchedOp& root) {
    if (has_new_steps_) fusion_.FoldSteps(rewriter_, /*may_decline=*/false);
    Value result = fusion_.Apply(rewriter_);
    for (MatchedOp* after : {&view_, &move_}) {
      if (!*after) continue;
      after->inputs[0] = result;
      result = rewriter_.Apply(after->op, after->inputs, *after->attrs);
    }
    rewriter_.Replace(root.outputs[0], result);
  }

 private:
  Value Reshaped(Value value, const Shape& shape) const {
    if (value.shape() == PartialShape(shape)) return value;
    return rewriter_.Apply("Reshape", {value, rewriter_.Ints(shape, DType::kInt64)});
  }

  // A per-column operand as a vector with an element for each column.
  Value AsRow(Value operand) const {
    if (operand.shape().num_elements() != fusion_.columns()) {
      Shape shape = Shape::Filled(rank() - column_shape_.rank(), 1);
      shape.append(column_shape_);
      operand = rewriter_.Apply("BroadcastTo", {operand, rewriter_.Ints(shape, DType::kInt64)});
    }
    return Reshaped(operand, {fusion_.columns()});
  }

  // Whether nothing known says that the sum broadcasts. If it does after all, the kernel copes,
  // though not through a view.
  bool FitsAsResidual(Value term) const {
    const PartialShape shape = term.shape();
    if (move_ || column_shape_.empty() || !shape.has_rank() || shape.rank() > rank()) return false;
    for (int i = 1; i <= rank(); ++i) {
      const int64_t own = shape_.dim(-i);
      const int64_t other = i <= shape.rank() ? shape.dim(-i) : 1;
      const bool may_differ =
          i > column_shape_.rank() && own != 1 && other != 1 && (own < 0 || other < 0);
      if (own != other && !may_differ) return false;
    }
    if (!view_ || (shape.IsFullyKnown() && shape_.IsFullyKnown() && fused_shape_.IsFullyKnown()))
      return true;
    // The term is reshaped with a -1 for the open dimension.
    const Shape& fused = fused_shape_.dims();
    return std::ranges::count(fused, kUnknownDim) == 1 && std::ranges::count(fused, 0) == 0 &&
           rewriter_.IsSafeReshape(view_) && rewriter_.SameShape(term, view_.outputs[0]);
  }

  Rewriter& rewriter_;
  MatchedOp view_;
  MatchedOp move_;  // It follows the view.
  Fusion fusion_;
  bool has_new_steps_ = false;  // The fusion's scales and bias are out of date.
  PartialShape fused_shape_;
  PartialShape shape_;  // As the root sees it.
  Shape column_shape_;  // The last axes of that, if some are exactly the columns.
};

void AbsorbAddition(Rewriter& rewriter, const MatchedOp& root) {
  // The later operand is the more likely to be just computed, and its input to be in the cache.
  for (const int i : {1, 0}) {
    Absorber absorber(rewriter, root.inputs[i]);
    if (absorber && absorber.Add(root.inputs[1 - i])) return absorber.Commit(root);
  }
}

void AbsorbBias(Rewriter& rewriter, const MatchedOp& root) {
  Absorber absorber(rewriter, root.inputs[0]);
  if (!absorber || absorber.rank() < 2 || absorber.last_dim() < 0) return;
  const bool is_last = root.attr("data_format").AsString() != "NCHW" || absorber.rank() == 2;
  const bool fits = root.inputs[1].shape() == PartialShape{absorber.last_dim()};
  if (is_last && fits && absorber.Add(root.inputs[1])) absorber.Commit(root);
}

void AbsorbSubtraction(Rewriter& rewriter, const MatchedOp& root) {
  Absorber absorber(rewriter, root.inputs[0]);
  if (absorber && absorber.IsInvariantPerColumn(root.inputs[1]) && absorber.Add(-root.inputs[1])) {
    absorber.Commit(root);
  }
}

void AbsorbScale(Rewriter& rewriter, const MatchedOp& root) {
  const bool divides = root.op != "Mul";
  for (int i = 0; i < (divides ? 1 : 2); ++i) {
    Absorber absorber(rewriter, root.inputs[i]);
    const Value operand = root.inputs[1 - i];
    if (!absorber || !absorber.CanTakeStep() || !absorber.IsInvariantPerColumn(operand)) continue;
    absorber.TakeStep(divides ? ColumnSteps::kDivide : ColumnSteps::kMultiply, operand);
    return absorber.Commit(root);
  }
}

void AbsorbBatchNorm(Rewriter& rewriter, const MatchedOp& root) {
  const std::string& format = root.attr("data_format").AsString();
  if (root.attr("is_training").AsBool() || !format.ends_with('C')) return;
  Absorber absorber(rewriter, root.inputs[0]);
  if (!absorber || absorber.rank() != std::ssize(format) || !absorber.CanTakeStep()) return;
  const auto is_unused = [&](Value output) { return rewriter.UseCount(output) == 0; };
  const auto fits = [&](Value input) {
    return input.shape() == PartialShape{absorber.last_dim()} &&
           absorber.IsInvariantPerColumn(input);
  };
  if (!std::all_of(root.outputs.begin() + 1, root.outputs.end(), is_unused) ||
      !std::all_of(root.inputs.begin() + 1, root.inputs.end(), fits)) {
    return;
  }
  const Value gain = root.inputs[1];
  const Value offset = root.inputs[2];
  const Value mean = root.inputs[3];
  const Value variance = root.inputs[4];
  const Value factor = gain * Apply("Rsqrt", {variance + root.attr("epsilon").AsFloat()});
  absorber.TakeStep(ColumnSteps::kAdd, -mean);
  absorber.TakeStep(ColumnSteps::kMultiply, factor);
  absorber.TakeStep(ColumnSteps::kAdd, offset);
  absorber.Commit(root);
}

std::optional<simd::Epilogue> ActivationOf(const MatchedOp& root) {
  const auto clamp = [](float low, float high) {
    return simd::Epilogue{.activation = Activation::kClamp, .low = low, .high = high};
  };
  const auto plain = [](Activation activation) { return simd::Epilogue{.activation = activation}; };
  if (root.op == "Relu") return clamp(0, kInfinity);
  if (root.op == "Relu6") return clamp(0, 6);
  if (root.op == "Sigmoid") return plain(Activation::kSigmoid);
  if (root.op == "Tanh") return plain(Activation::kTanh);
  if (root.op == "_Swish") return plain(Activation::kSwish);
  if (root.op == "_Gelu") {
    return plain(root.attr("approximate").AsBool() ? Activation::kApproximateGelu
                                                   : Activation::kGelu);
  }
  if (root.op == "LeakyRelu") {
    return simd::Epilogue{.activation = Activation::kLeakyRelu,
                          .slope = root.attr("alpha").AsFloat()};
  }
  const std::optional<float> bound = ConstantScalar(root.inputs[1]);
  if (!bound || std::isnan(*bound)) return std::nullopt;
  return root.op == "Maximum" ? clamp(*bound, kInfinity) : clamp(-kInfinity, *bound);
}

void AbsorbActivation(Rewriter& rewriter, const MatchedOp& root) {
  Absorber absorber(rewriter, root.inputs[0]);
  if (!absorber) return;
  const std::optional<simd::Epilogue> activation = ActivationOf(root);
  if (activation && absorber.Activate(*activation)) absorber.Commit(root);
}

// An expression that is scale * factors * min(x, 0).
struct NegativePart {
  double scale = 1;
  std::vector<Value> factors;
  int uses_of_x = 1;
};

// Knows the spellings -Relu(-x), (x - Abs(x)) / 2 and Minimum(x, 0).
std::optional<NegativePart> MatchNegativePart(Rewriter& rewriter, Value value, Value x) {
  constexpr int kMaxSteps = 6;
  const auto is_applied_to_x = [&](Value operand, std::string_view op) {
    const MatchedOp unary = rewriter.MatchSoleUse(operand, op);
    return unary && unary.inputs[0] == x;
  };
  NegativePart part;
  for (int step = 0; step < kMaxSteps && rewriter.UseCount(value) == 1; ++step) {
    const MatchedOp producer = rewriter.Producer(value);
    const std::vector<Value>& inputs = producer.inputs;
    if (producer.op == "Neg") {
      part.scale = -part.scale;
      value = inputs[0];
    } else if (producer.op == "Mul") {
      const int factor = rewriter.IsInvariant(inputs[0]) ? 0 : 1;
      part.factors.push_back(inputs[factor]);
      value = inputs[1 - factor];
    } else if (producer.op == "Relu" && is_applied_to_x(inputs[0], "Neg")) {
      return NegativePart{-part.scale, part.factors};
    } else if (producer.op == "Sub" && inputs[0] == x && is_applied_to_x(inputs[1], "Abs")) {
      return NegativePart{2 * part.scale, part.factors, 2};
    } else if (producer.op == "Minimum" && inputs[0] == x && ConstantScalar(inputs[1]) == 0.0F) {
      return part;
    } else {
      break;
    }
  }
  return std::nullopt;
}

// Relu(x) plus or minus a multiple of its negative part.
void AbsorbPrelu(Rewriter& rewriter, const MatchedOp& root) {
  const MatchedOp relu = rewriter.MatchSoleUse(root.inputs[0], "Relu");
  if (!relu) return;
  const std::optional<NegativePart> part =
      MatchNegativePart(rewriter, root.inputs[1], relu.inputs[0]);
  if (!part) return;
  Absorber absorber(rewriter, relu.inputs[0], 1 + part->uses_of_x);
  const double scale = root.op == "Sub" ? -part->scale : part->scale;
  if (absorber && absorber.ActivateWithSlopes(scale, part->factors)) absorber.Commit(root);
}

// The other factor of `product`, if that is a Mul of `x` with no other users.
Value FactorOf(Rewriter& rewriter, Value product, Value x) {
  const MatchedOp multiply = rewriter.MatchSoleUse(product, "Mul");
  if (!multiply || (multiply.inputs[0] != x && multiply.inputs[1] != x)) return {};
  return multiply.inputs[multiply.inputs[0] == x ? 1 : 0];
}

// Select(x > 0, x, slopes * x).
void AbsorbSelectedPrelu(Rewriter& rewriter, const MatchedOp& root) {
  const Value x = root.inputs[1];
  const MatchedOp test = rewriter.MatchSoleUse(root.inputs[0], "Greater");
  if (!test || test.inputs[0] != x || ConstantScalar(test.inputs[1]) != 0.0F) return;
  const Value slopes = FactorOf(rewriter, root.inputs[2], x);
  Absorber absorber(rewriter, x, 3);
  if (slopes && absorber && absorber.ActivateWithSlopes(1, {slopes})) absorber.Commit(root);
}

// Maximum(x, slope * x), for a slope between 0 and 1.
void AbsorbLeakyMaximum(Rewriter& rewriter, const MatchedOp& root) {
  for (const int i : {0, 1}) {
    const Value x = root.inputs[i];
    const float slope = ConstantScalar(FactorOf(rewriter, root.inputs[1 - i], x)).value_or(0);
    Absorber absorber(rewriter, x, 2);
    if (slope > 0 && slope < 1 && absorber &&
        absorber.Activate({.activation = Activation::kLeakyRelu, .slope = slope})) {
      return absorber.Commit(root);
    }
  }
}

void AbsorbHardSwish(Rewriter& rewriter, const MatchedOp& root) {
  const Value x = HardSwishInput(rewriter, root);
  if (!x) return;
  Absorber absorber(rewriter, x, 2);
  if (absorber && absorber.Activate({.activation = Activation::kHardSwish})) absorber.Commit(root);
}

constexpr RewriteEntry kRewrites[] = {
    {"absorb_activation", RewritePhase::kFuse,
     "Relu Relu6 LeakyRelu Sigmoid Tanh _Swish _Gelu Maximum Minimum", AbsorbActivation},
    {"absorb_addition", RewritePhase::kFuse, "AddV2", AbsorbAddition, kOnAllDevices, 1},
    {"absorb_batch_norm", RewritePhase::kFuse, "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3",
     AbsorbBatchNorm},
    {"absorb_bias", RewritePhase::kFuse, "BiasAdd BiasAddV1", AbsorbBias},
    {"absorb_hard_swish", RewritePhase::kFuse, "Mul RealDiv", AbsorbHardSwish, "CPU", -1},
    {"absorb_leaky_maximum", RewritePhase::kFuse, "Maximum", AbsorbLeakyMaximum, kOnAllDevices, -1},
    {"absorb_selected_prelu", RewritePhase::kFuse, "Select SelectV2", AbsorbSelectedPrelu},
    {"absorb_prelu", RewritePhase::kFuse, "AddV2 Sub", AbsorbPrelu, kOnAllDevices, -1},
    {"absorb_scale", RewritePhase::kFuse, "Mul RealDiv", AbsorbScale},
    {"absorb_subtraction", RewritePhase::kFuse, "Sub", AbsorbSubtraction},
};
RN_REGISTER_REWRITES(kRewrites);

}  // namespace
}  // namespace runnel
