// Layer normalization along the last axis: its kernel, and the rewrites that find it.
#include <optional>

#include "core/op/rewrite.h"
#include "kernels/common/formula/formula.h"
#include "kernels/fusion/patterns.h"
#include "kernels/simd/element/loops.h"

namespace runnel::math {
namespace {

class LayerNormKernel final : public Kernel {
 public:
  Status Init(const KernelSetup& setup) override {
    epsilon_ = setup.attrs["epsilon"].AsFloat();
    return OkStatus();
  }

  Status Run(KernelContext& context) const override {
    const Tensor& x = context.input(0);
    const Tensor& scale = context.input(1);
    const Tensor& offset = context.input(2);
    const int64_t length = x.rank() > 0 ? x.dim(-1) : 0;
    RN_REQUIRE(length > 0 && scale.num_elements() == length && offset.num_elements() == length,
               "the scale ", scale, " and the offset ", offset, " must fit the last axis of ", x);
    float* out = context.AllocateOrReuse(0, x.shape(), {0}).data<float>();
    const auto normalize = [&](int64_t begin, int64_t end) {
      simd::Loops<simd::ReductionLoops>().layer_norm(
          x.data<float>() + begin * length, scale.data<float>(), offset.data<float>(), epsilon_,
          out + begin * length, end - begin, length);
    };
    context.threads().ParallelFor(x.num_elements() / length, 50 + 0.5 * static_cast<double>(length),
                                  normalize);
    return OkStatus();
  }

 private:
  float epsilon_ = 0;
};

// Matches the parts of a normalization of one tensor, and remembers what it finds. A test that
// succeeds sets the members that it is about.
class Matcher {
 public:
  Matcher(Rewriter& rewriter, Value x) : rewriter_(rewriter), x_(x), shape_(x.shape()) {}

  bool CanNormalize() const {
    return (x_.type() == DType::kFloat || kHalfTypes.contains(x_.type())) && shape_.dim(-1) > 0;
  }

  // x - mean.
  bool IsCentred(Value value) const {
    const Application difference = rewriter_.Match(value, "Sub");
    return difference && difference.inputs[0] == x_ && IsMean(difference.inputs[1]);
  }

  // root(variance + epsilon), where `root` is Sqrt or Rsqrt.
  bool IsDeviation(Value value, std::string_view root) {
    const Application call = rewriter_.Match(value, root);
    return call && EitherOrder(MatchSum(rewriter_, call.inputs[0]), [&](Value a, Value b) {
             epsilon_ = ScalarOf(b);
             return epsilon_ && IsVariance(a);
           });
  }

  // rsqrt(variance + epsilon), perhaps times a scale.
  bool IsFactor(Value value) {
    scale_ = {};
    return IsDeviation(value, "Rsqrt") ||
           EitherOrder(rewriter_.Match(value, "Mul"), [&](Value a, Value b) {
             scale_ = b;
             return IsRow(b) && IsDeviation(a, "Rsqrt");
           });
  }

  // -mean * factor, perhaps with an offset.
  bool IsShift(Value value, Value factor) {
    const auto is_scaled = [&](Value product, bool negated) {
      return EitherOrder(rewriter_.Match(product, "Mul"), [&](Value a, Value b) {
        const Application negation = rewriter_.Match(a, "Neg");
        return b == factor && (negated ? negation && IsMean(negation.inputs[0]) : IsMean(a));
      });
    };
    const auto is_offset = [&](Value offset) { return IsRow(offset_ = offset); };
    offset_ = {};
    if (const Application difference = rewriter_.Match(value, "Sub")) {
      return is_offset(difference.inputs[0]) && is_scaled(difference.inputs[1], false);
    }
    return is_scaled(value, true) || EitherOrder(MatchSum(rewriter_, value), [&](Value a, Value b) {
             return is_scaled(a, true) && is_offset(b);
           });
  }

  void Replace(const Application& root) const {
    const auto or_filled = [&](Value row, double number) {
      return row ? row
                 : Call("Fill", rewriter_.Ints({shape_.dim(-1)}, DType::kInt64),
                        ScalarLike(x_, number));
    };
    rewriter_.Replace(root.outputs[0],
                      Apply("_LayerNorm", {x_, or_filled(scale_, 1), or_filled(offset_, 0)},
                            {{"epsilon", epsilon_.value_or(0)}}));
  }

 private:
  // What `value` is the mean of, along the last axis, which is kept. Absent if it is no such mean.
  Value Averaged(Value value) const {
    const Application mean = rewriter_.Match(value, "Mean");
    if (!mean || !mean.attr("keep_dims").AsBool()) return {};
    const std::optional<Tensor> axes = mean.inputs[1].constant();
    if (!axes || axes->num_elements() != 1) return {};
    const int64_t axis = IntAt(*axes, 0);
    return axis == -1 || axis == shape_.rank() - 1 ? mean.inputs[0] : Value();
  }

  bool IsMean(Value value) const { return Averaged(value) == x_; }

  bool IsVariance(Value value) const {
    const Application squares = rewriter_.Producer(Averaged(value));
    if (squares.op == "Square") return IsCentred(squares.inputs[0]);
    return squares.op == "SquaredDifference" &&
           EitherOrder(squares, [&](Value a, Value b) { return a == x_ && IsMean(b); });
  }

  // One value for each position along the last axis.
  bool IsRow(Value value) const {
    const PartialShape shape = value.shape();
    return shape.rank() <= shape_.rank() && shape.dim(-1) == shape_.dim(-1) &&
           shape.num_elements() == shape_.dim(-1);
  }

  Rewriter& rewriter_;
  const Value x_;
  const PartialShape shape_;
  std::optional<double> epsilon_;
  Value scale_;
  Value offset_;
};

// x * factor + shift, as Keras and tf.nn.batch_normalization write it.
void RecognizeScaledAndShifted(Rewriter& rewriter, const Application& root) {
  EitherOrder(root, [&](Value scaled, Value shift) {
    return EitherOrder(rewriter.Match(scaled, "Mul"), [&](Value x, Value factor) {
      Matcher matcher(rewriter, x);
      const bool found =
          matcher.CanNormalize() && matcher.IsFactor(factor) && matcher.IsShift(shift, factor);
      if (found) matcher.Replace(root);
      return found;
    });
  });
}

// (x - mean) * factor, or (x - mean) / sqrt(variance + epsilon).
void RecognizeCentredAndScaled(Rewriter& rewriter, const Application& root) {
  EitherOrder(root, [&](Value centred, Value other) {
    const Application difference = rewriter.Match(centred, "Sub");
    if (!difference) return false;
    Matcher matcher(rewriter, difference.inputs[0]);
    const bool found =
        matcher.CanNormalize() && matcher.IsCentred(centred) &&
        (root.op == "Mul" ? matcher.IsFactor(other)
                          : centred == root.inputs[0] && matcher.IsDeviation(other, "Sqrt"));
    if (found) matcher.Replace(root);
    return found;
  });
}

constexpr OpEntry kOps[] = {
    {.name = "_LayerNorm",
     .inputs = "x: T; scale: T; offset: T",
     .outputs = "y: T",
     .attrs = "epsilon: float; T: {half, bfloat16, float}",
     .traits = kHalfThroughFloat,
     .shape = UnchangedShape,
     .kernel = KernelOf<LayerNormKernel>},
};
RN_REGISTER_OPS(kOps);

constexpr RewriteEntry kRewrites[] = {
    {"recognize_layer_norm", RewritePhase::kRecognize, "Add AddV2", RecognizeScaledAndShifted},
    {"recognize_centred_layer_norm", RewritePhase::kRecognize, "Mul RealDiv",
     RecognizeCentredAndScaled},
};
RN_REGISTER_REWRITES(kRewrites);

}  // namespace
}  // namespace runnel::math
