// The CTC loss and its gradient, by the forward-backward algorithm on logarithms.
#include "kernels/common/sparse/sparse_tensor.h"
#include "kernels/sequence/ctc.h"

namespace runnel {
namespace {

Status LossShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape logits, LogitsShape(context, 3));
  RN_REQUIRE(logits.dim(1) != 0, "the batch must not be empty");
  RN_ASSIGN_OR_RETURN(const PartialShape indices,
                      InputShaped(context, 1, "labels_indices", {kUnknownDim, 2}));
  context.set_output(0, {logits.dim(1)});
  context.set_output(1, logits);
  return CheckInputShape(context, 2, "labels_values", {indices.dim(0)});
}

StatusOr<std::vector<Labels>> ReadLabels(const Tensor& indices, const Tensor& values,
                                         int64_t batch) {
  RN_ASSIGN_OR_RETURN(
      const auto sparse,
      SparseIndices::Read(
          indices, Tensor::Vector<int64_t>({batch, int64_t{std::numeric_limits<int32_t>::max()}})));
  RN_RETURN_IF_ERROR(sparse.CheckBounds());
  RN_RETURN_IF_ERROR(sparse.CheckOrder());
  std::vector<Labels> labels(batch);
  for (int64_t i = 0; i < sparse.size(); ++i) labels[sparse[i][0]].push_back(IntAt(values, i));
  return labels;
}

// The labels with a blank before, between and after them. If the blank is the last class, it and
// larger numbers may pad the labels at their end.
StatusOr<Labels> WithBlanks(const Labels& labels, int64_t classes, int64_t blank,
                            bool collapses_repeats) {
  RN_REQUIRE(!labels.empty(), "there are no labels");
  Labels states = {blank};
  bool has_ended = false;
  for (size_t i = 0; i < labels.size(); ++i) {
    const int64_t label = labels[i];
    if (collapses_repeats && i > 0 && label == labels[i - 1]) continue;
    if (blank == classes - 1 && label >= blank) {
      has_ended = true;
      continue;
    }
    RN_REQUIRE(!has_ended, "the label ", label, " follows a blank");
    RN_REQUIRE(label >= 0 && label < classes && label != blank, "the label ", label,
               " is not one of the ", classes, " classes other than the blank, ", blank);
    states.insert(states.end(), {label, blank});
  }
  return states;
}

// All ways to pass through the states of one example, one step at a time.
class Alignments {
 public:
  Alignments(const Logits& logits, int64_t example, const Labels& states, bool merges_repeats)
      : logits_(logits),
        example_(example),
        states_(states),
        merges_repeats_(merges_repeats),
        log_probabilities_(DType::kDouble, {logits.Length(example), logits.classes()}),
        forward_(DType::kDouble, {logits.Length(example), std::ssize(states)}) {}

  // Returns the loss, and writes this example's part of `gradient`.
  double Run(Tensor& gradient) {
    const double total = Forward();
    const int64_t count = std::ssize(states_);
    // The probability of the rest, given a state at this step.
    std::vector<double> backward(count, kLogZero);
    std::fill(backward.end() - std::min<int64_t>(2, count), backward.end(), 0);
    for (int64_t step = forward_.dim(0) - 1; step >= 0; --step) {
      const double* emitted = LogProbabilities(step);
      double* out = gradient.data<double>() + logits_.Offset(example_, step);
      for (int64_t i = 0; i < logits_.classes(); ++i) out[i] = std::exp(emitted[i]);
      if (total == kLogZero) continue;
      for (int64_t state = 0; state < count; ++state) {
        out[states_[state]] -= std::exp(ForwardAt(step)[state] + backward[state] - total);
        backward[state] += emitted[states_[state]];
      }
      for (int64_t state = 0; state < count; ++state) {
        double sum = MayStay(state) ? backward[state] : kLogZero;
        if (state + 1 < count) sum = LogSum(sum, backward[state + 1]);
        if (state + 2 < count && MaySkipTo(state + 2)) sum = LogSum(sum, backward[state + 2]);
        backward[state] = sum;
      }
    }
    return -total;
  }

 private:
  static bool IsBlank(int64_t state) { return state % 2 == 0; }
  bool MayStay(int64_t state) const { return merges_repeats_ || IsBlank(state); }
  bool MaySkipTo(int64_t state) const {
    return state > 1 && !IsBlank(state) &&
           !(merges_repeats_ && states_[state] == states_[state - 2]);
  }
  double* LogProbabilities(int64_t step) {
    return log_probabilities_.data<double>() + step * logits_.classes();
  }
  double* ForwardAt(int64_t step) { return forward_.data<double>() + step * forward_.dim(1); }

  // Finds the probability of being in each state at each step, and returns that of all the labels.
  double Forward() {
    const int64_t count = std::ssize(states_);
    for (int64_t step = 0; step < forward_.dim(0); ++step) {
      logits_.LogProbabilities(example_, step, LogProbabilities(step));
      for (int64_t state = 0; state < count; ++state) {
        double sum = step == 0 && state < 2 ? 0 : kLogZero;
        if (step > 0) {
          const double* before = ForwardAt(step - 1);
          if (MayStay(state)) sum = before[state];
          if (state > 0) sum = LogSum(sum, before[state - 1]);
          if (MaySkipTo(state)) sum = LogSum(sum, before[state - 2]);
        }
        ForwardAt(step)[state] = sum + LogProbabilities(step)[states_[state]];
      }
    }
    const double* last = ForwardAt(forward_.dim(0) - 1);
    return count > 1 ? LogSum(last[count - 1], last[count - 2]) : last[0];
  }

  const Logits& logits_;
  int64_t example_;
  const Labels& states_;
  bool merges_repeats_;
  Tensor log_probabilities_;
  Tensor forward_;
};

template <bool kBlankIsFirst>
Status Loss(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  const AttrMap& attrs = context.attrs();
  RN_ASSIGN_OR_RETURN(const Logits logits, Logits::Read(context.input(0), context.input(3)));
  RN_ASSIGN_OR_RETURN(const std::vector<Labels> labels,
                      ReadLabels(context.input(1), context.input(2), logits.batch()));
  std::vector<Labels> states(logits.batch());  // Empty for an example that is ignored.
  for (int64_t i = 0; i < logits.batch(); ++i) {
    StatusOr<Labels> padded =
        WithBlanks(labels[i], logits.classes(), kBlankIsFirst ? 0 : logits.classes() - 1,
                   attrs["preprocess_collapse_repeated"].AsBool());
    RN_RETURN_IF_ERROR(WithContext(padded.status(), "example ", i));
    const bool fits = std::ssize(labels[i]) <= logits.Length(i);
    RN_REQUIRE(fits || attrs["ignore_longer_outputs_than_inputs"].AsBool(), "example ", i, " has ",
               labels[i].size(), " labels, but only ", logits.Length(i), " steps");
    if (fits) states[i] = *std::move(padded);
  }

  const bool merges_repeats = attrs["ctc_merge_repeated"].AsBool();
  Tensor losses = Tensor::Zeros(DType::kDouble, {logits.batch()});
  Tensor gradient = Tensor::Zeros(DType::kDouble, context.input(0).shape());
  context.threads().ParallelFor(logits.batch(), logits.Cost(4), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      if (states[i].empty()) continue;
      losses.data<double>()[i] = Alignments(logits, i, states[i], merges_repeats).Run(gradient);
    }
  });
  context.set_output(0, Converted(losses, context.output_type(0)));
  context.set_output(1, Converted(gradient, context.output_type(1)));
  return OkStatus();
}

void LossGradient(GradientContext& context) {
  if (context.has_gradient(1)) {
    context.builder().Fail(NotFound("the CTC loss has no second derivative"));
    return;
  }
  const Value weights = Apply("ExpandDims", {context.gradient(0), context.builder().Int(-1)});
  context.Set(0, context.output(1) * weights);
}

constexpr OpEntry kOps[] = {
    {.name = "CTCLoss",
     .inputs = "inputs: T; labels_indices: int64; labels_values: int32; sequence_length: int32",
     .outputs = "loss: T; gradient: T",
     .attrs = "preprocess_collapse_repeated: bool = false; ctc_merge_repeated: bool = true; "
              "ignore_longer_outputs_than_inputs: bool = false; T: {float, double} = DT_FLOAT",
     .shape = LossShape,
     .kernel = KernelFrom<Loss<false>>,
     .gradient = LossGradient},
    {.name = "CTCLossV2",
     .inputs = "inputs: float; labels_indices: int64; labels_values: int32; sequence_length: int32",
     .outputs = "loss: float; gradient: float",
     .attrs = "preprocess_collapse_repeated: bool = false; ctc_merge_repeated: bool = true; "
              "ignore_longer_outputs_than_inputs: bool = false",
     .shape = LossShape,
     .kernel = KernelFrom<Loss<true>>,
     .gradient = LossGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
