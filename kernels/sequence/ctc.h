// What the ops of connectionist temporal classification (Graves et al., 2006) share.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "core/op/op.h"
#include "kernels/common/arguments/input_shaped.h"

namespace runnel {

inline constexpr double kLogZero = -std::numeric_limits<double>::infinity();

// log(exp(a) + exp(b)).
inline double LogSum(double a, double b) {
  if (a < b) std::swap(a, b);
  return b == kLogZero ? a : a + std::log1p(std::exp(b - a));
}

// The shape of input 0, [time, batch, classes], given that input `lengths` has each example's.
inline StatusOr<PartialShape> LogitsShape(const ShapeContext& context, int lengths) {
  RN_ASSIGN_OR_RETURN(PartialShape shape, context.InputOfRank(0, 3));
  RN_ASSIGN_OR_RETURN(const PartialShape batch,
                      InputShaped(context, lengths, "sequence_length", {shape.dim(1)}));
  RN_REQUIRE(shape.dim(0) != 0 && shape.dim(2) != 0,
             "the inputs must have a step and a class, but have the shape ", shape);
  shape.dims()[1] = batch.dim(0);
  return shape;
}

inline Status CheckLengths(const Tensor& scores, const Tensor& lengths) {
  for (const int32_t length : lengths.flat<int32_t>()) {
    RN_REQUIRE(length >= 0 && length <= scores.dim(0), "sequence_length must be from 0 to ",
               scores.dim(0), ", but one is ", length);
  }
  return OkStatus();
}

// The scores of each class at each step of each example.
class Logits {
 public:
  // LogitsShape must have passed.
  static StatusOr<Logits> Read(const Tensor& scores, const Tensor& lengths) {
    RN_RETURN_IF_ERROR(CheckLengths(scores, lengths));
    return Logits(Converted(scores, DType::kDouble), lengths);
  }

  int64_t batch() const { return scores_.dim(1); }
  int64_t classes() const { return scores_.dim(2); }
  int64_t Length(int64_t example) const { return lengths_.data<int32_t>()[example]; }
  int64_t Offset(int64_t example, int64_t step) const {
    return (step * batch() + example) * classes();
  }
  std::span<const double> Scores(int64_t example, int64_t step) const {
    return scores_.flat<double>().subspan(Offset(example, step), classes());
  }
  // Writes the logarithm of the scores' softmax.
  void LogProbabilities(int64_t example, int64_t step, double* out) const {
    const std::span<const double> scores = Scores(example, step);
    const double largest = std::ranges::max(scores);
    double sum = 0;
    for (const double score : scores) sum += std::exp(score - largest);
    const double shift = largest + std::log(sum);
    for (const double score : scores) *out++ = score - shift;
  }
  // Roughly the cycles that an example takes at `work` exponentials for each class and step.
  double Cost(double work) const {
    return 30 * work * static_cast<double>(scores_.dim(0)) * static_cast<double>(classes());
  }

 private:
  Logits(Tensor scores, Tensor lengths)
      : scores_(std::move(scores)), lengths_(std::move(lengths)) {}

  Tensor scores_;
  Tensor lengths_;
};

using Labels = std::vector<int64_t>;

}  // namespace runnel
