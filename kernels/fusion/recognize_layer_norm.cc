// Rewrites that find layer normalization in its usual spellings, with its scale and its offset.
#include <algorithm>
#include <optional>
#include <vector>

#include "core/op/rewrite.h"
#include "kernels/common/formula/formula.h"
#include "kernels/fusion/patterns.h"

namespace runnel::math {
namespace {

bool CanNormalize(Value x) {
  return (x.type() == DType::kFloat || kHalfTypes.contains(x.type())) && x.shape().dim(-1) > 0;
}

// Whether `row` has one element for each position along the last axis of `x`.
bool IsRowOf(Value row, Value x) {
  const PartialShape shape = row.shape();
  const int64_t length = x.shape().dim(-1);
  return shape.rank() <= x.shape().rank() && shape.dim(-1) == length &&
         shape.num_elements() == length;
}

// An absent scale or offset changes nothing.
Value LayerNorm(Value x, Value scale, Value offset, double epsilon) {
  const auto or_filled = [&](Value row, double number) {
    if (row) return row;
    return Call("Fill", x.builder->Ints({x.shape().dim(-1)}, DType::kInt64), ScalarLike(x, number));
  };
  return Apply("_LayerNorm", {x, or_filled(scale, 1), or_filled(offset, 0)},
               {{"epsilon", epsilon}});
}

// Whether `value` is a Fill with `number`, or a constant that holds nothing else.
bool IsFilledWith(Rewriter& rewriter, Value value, double number) {
  if (const MatchedOp fill = rewriter.Definition(value); fill.op == "Fill")
    return ScalarOf(fill.inputs[1]) == number;
  const std::optional<Tensor> constant = value.constant();
  constexpr int64_t kMaxElements = 1 << 16;
  if (!constant || constant->num_elements() > kMaxElements) return false;
  const Tensor elements = Converted(*constant, DType::kDouble);
  return std::ranges::count(elements.flat<double>(), number) == elements.num_elements();
}

// Matches the parts of a normalization of one tensor, and remembers what it finds. A test that
// succeeds sets the members that it is about.
class Matcher {
 public:
  Matcher(Rewriter& rewriter, Value x) : rewriter_(rewriter), x_(x), shape_(x.shape()) {}

  // x - mean.
  bool IsCentred(Value value) const {
    const MatchedOp difference = rewriter_.Match(value, "Sub");
    return difference && difference.inputs[0] == x_ && IsMean(difference.inputs[1]);
  }

  // sqrt(variance + epsilon).
  bool IsDeviation(Value value) { return IsPowerOfVariance(value, "Sqrt", 0.5); }

  // 1 / sqrt(variance + epsilon).
  bool IsInverseDeviation(Value value) {
    const MatchedOp last = rewriter_.Producer(value);
    const bool inverts =
        last.op == "Reciprocal" || (last.op == "RealDiv" && ScalarOf(last.inputs[0]) == 1);
    return inverts ? IsDeviation(last.inputs.back()) : IsPowerOfVariance(value, "Rsqrt", -0.5);
  }

  // The inverse deviation, perhaps times a scale.
  bool IsFactor(Value value) {
    scale_ = {};
    const MatchedOp quotient = rewriter_.Match(value, "RealDiv");
    return IsInverseDeviation(value) ||
           (quotient && IsDeviation(quotient.inputs[1]) && IsScale(quotient.inputs[0])) ||
           EitherOrder(rewriter_.Match(value, "Mul"),
                       [&](Value a, Value b) { return IsInverseDeviation(a) && IsScale(b); });
  }

  bool IsScale(Value value) { return IsRowOf(scale_ = value, x_); }

  // -mean * factor, perhaps with an offset.
  bool IsShift(Value value, Value factor) {
    const auto is_scaled = [&](Value product, bool negated) {
      return EitherOrder(rewriter_.Match(product, "Mul"), [&](Value a, Value b) {
        const MatchedOp negation = rewriter_.Match(a, "Neg");
        return b == factor && (negated ? negation && IsMean(negation.inputs[0]) : IsMean(a));
      });
    };
    const auto is_offset = [&](Value offset) { return IsRowOf(offset_ = offset, x_); };
    offset_ = {};
    if (const MatchedOp difference = rewriter_.Match(value, "Sub")) {
      return is_offset(difference.inputs[0]) && is_scaled(difference.inputs[1], false);
    }
    return is_scaled(value, true) ||
           EitherOrder(rewriter_.Match(value, "AddV2"),
                       [&](Value a, Value b) { return is_scaled(a, true) && is_offset(b); });
  }

  void Replace(const MatchedOp& root) const {
    rewriter_.Replace(root.outputs[0], LayerNorm(x_, scale_, offset_, epsilon_.value_or(0)));
  }

 private:
  // function(variance + epsilon), or the same as a Pow.
  bool IsPowerOfVariance(Value value, std::string_view function, double exponent) {
    const MatchedOp call = rewriter_.Producer(value);
    return (call.op == function || (call.op == "Pow" && ScalarOf(call.inputs[1]) == exponent)) &&
           EitherOrder(rewriter_.Match(call.inputs[0], "AddV2"), [&](Value a, Value b) {
             epsilon_ = ScalarOf(b);
             return epsilon_ && IsVariance(a);
           });
  }

  // What `value` is the mean of, along the last axis, which is kept or put back. Absent if it is no
  // such mean.
  Value Averaged(Value value) const {
    const int last = shape_.rank() - 1;
    if (value.shape().rank() != shape_.rank() || value.shape().dim(last) != 1) return {};
    MatchedOp mean = rewriter_.Producer(value);
    if (rewriter_.IsSafeReshape(mean)) {
      for (int axis = 0; axis < last; ++axis) {
        if (!rewriter_.SameSize(value, axis, x_, axis)) return {};
      }
      mean = rewriter_.Producer(mean.inputs[0]);
    }
    if (mean.op != "Mean") return {};
    const std::optional<Tensor> axes = mean.inputs[1].constant();
    if (!axes || axes->num_elements() != 1) return {};
    const int64_t axis = IntAt(*axes, 0);
    return axis == -1 || axis == last ? mean.inputs[0] : Value();
  }

  bool IsMean(Value value) const { return Averaged(value) == x_; }

  // What `value` is the square of; absent if it is no square.
  Value Squared(Value value) const {
    const MatchedOp square = rewriter_.Producer(value);
    const bool is_square =
        square.op == "Square" || (square.op == "Mul" && square.inputs[0] == square.inputs[1]);
    return is_square ? square.inputs[0] : Value();
  }

  // E[x^2] - E[x]^2.
  bool IsDifferenceOfMoments(Value value) const {
    const MatchedOp difference = rewriter_.Match(value, "Sub");
    return difference && Squared(Averaged(difference.inputs[0])) == x_ &&
           IsMean(Squared(difference.inputs[1]));
  }

  // Rounding can make a difference of moments negative, so models clamp that at zero.
  bool IsVariance(Value value) const {
    const Value squares = Averaged(value);
    return IsCentred(Squared(squares)) || IsDifferenceOfMoments(value) ||
           EitherOrder(rewriter_.Match(squares, "SquaredDifference"),
                       [&](Value a, Value b) { return a == x_ && IsMean(b); }) ||
           EitherOrder(rewriter_.Match(value, "Maximum"), [&](Value a, Value b) {
             return ScalarOf(b) == 0 && IsDifferenceOfMoments(a);
           });
  }

  Rewriter& rewriter_;
  const Value x_;
  const PartialShape shape_;
  std::optional<double> epsilon_;
  Value scale_;
  Value offset_;
};

// x * factor + shift, as Keras and tf.nn.batch_normalization write it.
void RecognizeScaledAndShifted(Rewriter& rewriter, const MatchedOp& root) {
  EitherOrder(root, [&](Value scaled, Value shift) {
    return EitherOrder(rewriter.Match(scaled, "Mul"), [&](Value x, Value factor) {
      Matcher matcher(rewriter, x);
      const bool found =
          CanNormalize(x) && matcher.IsFactor(factor) && matcher.IsShift(shift, factor);
      if (found) matcher.Replace(root);
      return found;
    });
  });
}

// Replaces the root, a product or quotient of `centred` and `other`, if it normalizes. `centred`
// has been multiplied by `scale`, unless that is absent.
bool ReplaceCentred(Rewriter& rewriter, const MatchedOp& root, Value centred, Value scale,
                    Value other) {
  const MatchedOp difference = rewriter.Match(centred, "Sub");
  if (!difference || !CanNormalize(difference.inputs[0])) return false;
  Matcher matcher(rewriter, difference.inputs[0]);
  if (!matcher.IsCentred(centred) || (scale && !matcher.IsScale(scale))) return false;
  bool found = false;
  if (root.op == "RealDiv") {
    found = other == root.inputs[1] && matcher.IsDeviation(other);
  } else {
    found = scale ? matcher.IsInverseDeviation(other) : matcher.IsFactor(other);
  }
  if (found) matcher.Replace(root);
  return found;
}

// (x - mean) * factor, or (x - mean) / sqrt(variance + epsilon). The scale may come first.
void RecognizeCentredAndScaled(Rewriter& rewriter, const MatchedOp& root) {
  EitherOrder(root, [&](Value first, Value other) {
    return ReplaceCentred(rewriter, root, first, {}, other) ||
           EitherOrder(rewriter.Match(first, "Mul"), [&](Value centred, Value scale) {
             return ReplaceCentred(rewriter, root, centred, scale, other);
           });
  });
}

// Keras 2 makes each row a channel of one image, and runs batch normalization as if to train.
void RecognizeBatchNormOfRows(Rewriter& rewriter, const MatchedOp& root) {
  const Value image = root.inputs[0];
  const PartialShape shape = image.shape();
  const int64_t length = shape.dim(2);
  const auto is_neutral = [&](Value vector, double number) {
    return vector.shape().rank() == 1 && rewriter.SameSize(vector, 0, image, 1) &&
           IsFilledWith(rewriter, vector, number);
  };
  const auto is_unused = [&](Value output) { return rewriter.UseCount(output) == 0; };
  if (!root.attr("is_training").AsBool() || root.attr("data_format").AsString() != "NCHW" ||
      root.attr("exponential_avg_factor").AsFloat() != 1 || shape.dim(0) != 1 || length <= 0 ||
      shape.dim(3) != 1 || !is_neutral(root.inputs[1], 1) || !is_neutral(root.inputs[2], 0) ||
      !std::all_of(root.outputs.begin() + 1, root.outputs.end(), is_unused)) {
    return;
  }
  const MatchedOp split = rewriter.Producer(image);
  const Value rows = rewriter.IsSafeReshape(split) && split.inputs[0].shape().dim(-1) == length
                         ? split.inputs[0]
                         : Call("Reshape", image, rewriter.Ints({-1, length}, DType::kInt64));
  if (!CanNormalize(rows)) return;
  const Value normal = LayerNorm(rows, {}, {}, root.attr("epsilon").AsFloat());
  rewriter.Replace(root.outputs[0],
                   Call("Reshape", normal, rewriter.Ints({1, -1, length, 1}, DType::kInt64)));
}

// Drops the pair of reshapes that RecognizeBatchNormOfRows leaves.
void RestoreRows(Rewriter& rewriter, const MatchedOp& root) {
  const MatchedOp inner = rewriter.Match(root.inputs[0], "Reshape");
  if (inner && rewriter.Match(inner.inputs[0], "_LayerNorm") && rewriter.IsSafeReshape(inner) &&
      rewriter.IsSafeReshape(root) && rewriter.SameShape(inner.inputs[0], root.outputs[0])) {
    rewriter.Replace(root.outputs[0], inner.inputs[0]);
  }
}

// A normalization without an offset takes in the sum after it, and without a scale the product.
void AbsorbScaleOrOffset(Rewriter& rewriter, const MatchedOp& root) {
  EitherOrder(root, [&](Value normal, Value row) {
    const MatchedOp norm = rewriter.MatchSoleUse(normal, "_LayerNorm");
    const bool scales = root.op == "Mul";
    const bool is_plain_bias = root.attr("data_format").AsString() != "NCHW" &&
                               normal.shape().rank() >= 2 && row.shape().rank() == 1 &&
                               normal == root.inputs[0];
    if (!norm || !IsRowOf(row, normal) || (root.op == "BiasAdd" && !is_plain_bias) ||
        !IsFilledWith(rewriter, norm.inputs[2], 0) ||
        (scales && !IsFilledWith(rewriter, norm.inputs[1], 1))) {
      return false;
    }
    std::vector<Value> inputs = norm.inputs;
    inputs[scales ? 1 : 2] = row;
    rewriter.Replace(root.outputs[0], Apply(norm.op, inputs, *norm.attrs));
    return true;
  });
}

constexpr RewritePhase kPhase = RewritePhase::kRecognize;

constexpr RewriteEntry kRewrites[] = {
    {"recognize_layer_norm", kPhase, "AddV2", RecognizeScaledAndShifted, kOnAllDevices, 3},
    {"recognize_centred_layer_norm", kPhase, "Mul RealDiv", RecognizeCentredAndScaled,
     kOnAllDevices, 3},
    {"absorb_into_layer_norm", kPhase, "Mul AddV2 BiasAdd", AbsorbScaleOrOffset, kOnAllDevices, 2},
    {"recognize_batch_norm_of_rows", kPhase, "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3",
     RecognizeBatchNormOfRows},
    {"restore_normalized_rows", kPhase, "Reshape", RestoreRows},
};
RN_REGISTER_REWRITES(kRewrites);

}  // namespace
}  // namespace runnel::math
