// Each result of a convolution, forward or backward, has to be within 1e-4 of the sum of the
// magnitudes of its own terms, whatever lies outside them. The shapes are ones that Winograd's
// method takes.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "kernels/common/product/convolution.h"
#include "kernels/common/product/regrouped_convolution.h"
#include "kernels/common/product/sparse_gradient.h"
#include "kernels/common/product/winograd.h"
#include "kernels/common/product/winograd_rows.h"

namespace runnel {
namespace {

constexpr double kTolerance = 1e-4;
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

enum class Pixels : uint8_t {
  kDense,
  kSparse,         // Few elements are not zero.
  kPatches,        // Runs of pixels are zero.
  kOutliers,       // Single elements are vast, or not finite.
  kFilledTail,     // So are the last pixels of each image, like the padding of a sequence.
  kUnevenPixels,   // Each pixel has a size of its own.
  kRareChannels,   // Some channels are nearly always zero.
  kTiny,           // Outliers among values whose squares underflow.
  kPositiveSteps,  // Rounding errors do not cancel.
  kCount,
};

enum class Taps : uint8_t { kDense, kPositive, kOnes, kMasked, kDiagonal, kUnevenInputs, kCount };

Tensor Wide(const Tensor& tensor) { return Converted(tensor, DType::kDouble); }

Tensor Magnitudes(const Tensor& tensor) {
  Tensor wide = Wide(tensor).Clone();
  for (double& x : wide.flat<double>()) x = std::abs(x);
  return wide;
}

// `terms` are the sums of the magnitudes of each result's terms.
::testing::AssertionResult IsLocal(const Tensor& actual, const Tensor& expected,
                                   const Tensor& terms) {
  for (int64_t i = 0; i < actual.num_elements(); ++i) {
    const double got = actual.data<float>()[i];
    const double wanted = expected.data<double>()[i];
    const double size = terms.data<double>()[i];
    if (std::isfinite(size) && size > std::numeric_limits<float>::max()) continue;  // May overflow.
    const bool is_right = std::isfinite(wanted)
                              ? std::abs(got - wanted) <= kTolerance * size
                              : got == wanted || (std::isnan(got) && std::isnan(wanted));
    if (!is_right) {
      return ::testing::AssertionFailure() << "element " << i << " is " << got << ", not " << wanted
                                           << ", and its terms come to " << size;
    }
  }
  return ::testing::AssertionSuccess();
}

simd::Slide Padded(int64_t length, int64_t filter, int64_t before) {
  return {.input = length, .output = length, .filter = filter, .padding = before};
}

// The parameter is the number of threads.
class LocalityTest : public ::testing::TestWithParam<int> {
 protected:
  bool Chance(double probability) { return std::bernoulli_distribution(probability)(random_); }
  float Normal() { return std::normal_distribution<float>()(random_); }
  float OneOf(std::initializer_list<float> choices) {
    return choices.begin()[random_() % choices.size()];
  }
  float Outlier() { return OneOf({kNan, kInfinity, -kInfinity, -1e30F, 1e9F, -9999, 300}); }

  // With `is_finite`, outliers stay small enough to be multiplied by one another.
  Tensor Images(Pixels kind, const Shape& shape, bool is_finite = false) {
    const auto outlier = [&] { return is_finite ? OneOf({1e6F, -9999, 300}) : Outlier(); };
    const int64_t channels = shape[2];
    const float filler = outlier();
    Tensor images(DType::kFloat, shape);
    float size = 1;
    for (int64_t i = 0; i < images.num_elements(); ++i) {
      const bool begins_pixel = i % channels == 0;
      float x = Normal();
      switch (kind) {
        case Pixels::kSparse:
          if (!Chance(0.02)) x = 0;
          break;
        case Pixels::kPatches:
          if (begins_pixel && Chance(size == 0 ? 0.03 : 0.2)) size = 1 - size;
          break;
        case Pixels::kOutliers:
          if (Chance(2e-4)) x = outlier();
          break;
        case Pixels::kFilledTail:
          if (i / channels % shape[1] > shape[1] * 2 / 3) x = filler;
          break;
        case Pixels::kUnevenPixels:
          if (begins_pixel) size = std::exp(3 * Normal());
          break;
        case Pixels::kRareChannels:
          if (i % channels % 7 == 0 && !Chance(0.003)) x = 0;
          break;
        case Pixels::kTiny:
          x *= is_finite ? 1e-6F : 1e-27F;
          if (Chance(1e-3)) x *= 1e5F;
          break;
        case Pixels::kPositiveSteps:
          if (begins_pixel && Chance(0.05)) size = OneOf({1, 10, 100, 1000});
          x = 1 + x / 100;
          break;
        default:
          break;
      }
      images.data<float>()[i] = x * size;
    }
    return images;
  }

  Tensor Filter(Taps kind, const Convolution& convolution) {
    Tensor filter(DType::kFloat, {convolution.taps(), convolution.inputs, convolution.outputs});
    for (int64_t i = 0; i < filter.num_elements(); ++i) {
      const int64_t output = i % convolution.outputs;
      const int64_t input = i / convolution.outputs % convolution.inputs;
      const int64_t tap = i / convolution.outputs / convolution.inputs;
      float weight = Normal() / 16;
      if (kind == Taps::kPositive) weight = 0.1F + weight / 10;
      if (kind == Taps::kOnes) weight = 1;
      if (kind == Taps::kMasked && tap == convolution.taps() - 1) weight = 0;
      if (kind == Taps::kDiagonal && input != output % convolution.inputs) weight = 0;
      if (kind == Taps::kUnevenInputs) weight *= input % 7 == 0 ? 1e4F : 1e-3F;
      filter.data<float>()[i] = weight;
    }
    return filter;
  }

  // `function` fills a tensor of `shape` from two operands, in float or in double.
  template <typename Function>
  ::testing::AssertionResult Check(Function function, const Convolution& convolution,
                                   const Tensor& a, const Tensor& b, const Shape& shape) {
    const auto compute = [&](const Tensor& left, const Tensor& right) {
      Tensor result(left.dtype(), shape);
      EXPECT_TRUE(function(convolution, left, right, result, pool_).ok());
      return result;
    };
    return IsLocal(compute(a, b), compute(Wide(a), Wide(b)), compute(Magnitudes(a), Magnitudes(b)));
  }

  // With prepared weights, as a fused op has them.
  static Status ConvolvePrepared(const Convolution& convolution, const Tensor& input,
                                 const Tensor& filter, Tensor& output, ThreadPool& pool) {
    if (input.dtype() != DType::kFloat) return Convolve(convolution, input, filter, output, pool);
    Convolve(convolution, input.data<float>(),
             Weights(filter, {.columns = convolution.outputs, .reused = true}), {},
             output.data<float>(), pool);
    return OkStatus();
  }

  static Shape InputShape(const Convolution& c) { return {c.batch, c.input_pixels(), c.inputs}; }
  static Shape OutputShape(const Convolution& c) { return {c.batch, c.output_pixels(), c.outputs}; }

  // Calls check(pixels, taps) for each pair of kinds.
  template <typename CheckPair>
  static void ForEachKind(const CheckPair& check) {
    for (int pixels = 0; pixels < static_cast<int>(Pixels::kCount); ++pixels) {
      for (int taps = 0; taps < static_cast<int>(Taps::kCount); ++taps) {
        EXPECT_TRUE(check(static_cast<Pixels>(pixels), static_cast<Taps>(taps)))
            << "pixels of kind " << pixels << ", taps of kind " << taps;
      }
    }
  }

  void CheckForward(const Convolution& convolution) {
    ForEachKind([&](Pixels pixels, Taps taps) {
      return Check(ConvolvePrepared, convolution, Images(pixels, InputShape(convolution)),
                   Filter(taps, convolution), OutputShape(convolution));
    });
  }

  ThreadPool& pool() { return pool_; }

 private:
  ThreadPool pool_{GetParam()};
  std::mt19937 random_{static_cast<unsigned>(GetParam())};
};

const Convolution kSquare = {
    .batch = 3, .height = Padded(19, 3, 1), .width = Padded(22, 3, 1), .inputs = 27, .outputs = 32};

TEST_P(LocalityTest, HoldsForTilesOfFourByFour) {
  ASSERT_EQ(ChooseWinograd(kSquare, true)->tile, 4);
  CheckForward(kSquare);
}

TEST_P(LocalityTest, HoldsForTilesOfTwoByTwo) {
  const Convolution convolution = {.batch = 2,
                                   .height = Padded(2, 3, 1),
                                   .width = Padded(41, 3, 2),
                                   .inputs = 43,
                                   .outputs = 48};
  ASSERT_EQ(ChooseWinograd(convolution, true)->tile, 2);
  CheckForward(convolution);
}

TEST_P(LocalityTest, HoldsAlongRows) {
  const simd::Slide strided = {.input = 13, .output = 6, .filter = 2, .stride = 2, .dilation = 2};
  for (const Convolution& convolution : {
           Convolution{.batch = 2, .width = Padded(203, 7, 6), .inputs = 64, .outputs = 64},
           Convolution{.height = Padded(301, 4, 3), .inputs = 35, .outputs = 48},
           Convolution{.height = strided, .width = Padded(47, 7, 3), .inputs = 32, .outputs = 40},
       }) {
    ASSERT_TRUE(WinogradRowsPay(convolution));
    CheckForward(convolution);
  }
}

simd::Slide Dilated(int64_t length, int64_t dilation) {
  return {
      .input = length, .output = length, .filter = 3, .dilation = dilation, .padding = dilation};
}

TEST_P(LocalityTest, HoldsForVolumesAndDilatedFilters) {
  const simd::Slide strided = {.input = 7, .output = 3, .filter = 2, .stride = 2, .dilation = 2};
  const simd::Slide side = Padded(12, 3, 1);
  for (const Convolution& convolution : {
           Convolution{2, Padded(8, 3, 1), side, side, 16, 32},
           Convolution{1, strided, Dilated(23, 2), side, 17, 32},
           Convolution{2, {}, Dilated(23, 3), Dilated(31, 2), 27, 32},
       }) {
    ASSERT_TRUE(RegroupingPays(convolution, true));
    CheckForward(convolution);
    EXPECT_TRUE(Check(InputGradient, convolution, Filter(Taps::kDense, convolution),
                      Images(Pixels::kOutliers, OutputShape(convolution)),
                      InputShape(convolution)));
  }
}

TEST_P(LocalityTest, ARegroupedConvolutionAppliesItsScalesAndEpilogue) {
  for (const Convolution& convolution : {
           Convolution{1, Padded(20, 3, 1), Padded(12, 3, 1), Padded(12, 3, 1), 16, 32},
           Convolution{3, {}, Dilated(23, 3), Dilated(31, 2), 27, 32},
       }) {
    ASSERT_TRUE(RegroupingPays(convolution, true));
    const Tensor input = Images(Pixels::kDense, InputShape(convolution));
    const Tensor filter = Filter(Taps::kDense, convolution);
    const Tensor residual = Images(Pixels::kDense, OutputShape(convolution));
    const Tensor scales = Images(Pixels::kDense, {1, 1, convolution.outputs});
    const Tensor bias = Images(Pixels::kDense, scales.shape());
    Tensor sums(DType::kDouble, residual.shape());
    ASSERT_TRUE(Convolve(convolution, Wide(input), Wide(filter), sums, pool()).ok());
    Tensor result(DType::kFloat, residual.shape());
    Convolve(convolution, input.data<float>(),
             Weights(filter, {.columns = convolution.outputs, .scales = scales, .reused = true}),
             {bias.data<float>(), residual.data<float>(), simd::Activation::kClamp},
             result.data<float>(), pool());
    for (int64_t i = 0; i < result.num_elements(); ++i) {
      const int64_t column = i % convolution.outputs;
      const double sum = sums.data<double>()[i] * scales.data<float>()[column] +
                         bias.data<float>()[column] + residual.data<float>()[i];
      ASSERT_NEAR(result.data<float>()[i], std::max(sum, 0.0), 1e-3) << "element " << i;
    }
  }
}

TEST_P(LocalityTest, HoldsForTheGradientOfTheInput) {
  ASSERT_NE(ChooseWinograd(kSquare, false), nullptr);
  ForEachKind([&](Pixels pixels, Taps taps) {
    return Check(InputGradient, kSquare, Filter(taps, kSquare),
                 Images(pixels, OutputShape(kSquare)), InputShape(kSquare));
  });
}

TEST_P(LocalityTest, HoldsForTheGradientOfTheFilter) {
  // Without padding, whose zeros a gradient that is not finite may or may not be multiplied by.
  Convolution convolution = kSquare;
  convolution.height = {.input = 21, .output = 19, .filter = 3};
  convolution.width = {.input = 24, .output = 22, .filter = 3};
  ASSERT_NE(ChooseWinograd(convolution, false), nullptr);
  ASSERT_GE(convolution.batch * convolution.output_pixels(), kMinPixelsToSample);
  constexpr int kKinds = static_cast<int>(Pixels::kCount);
  for (int i = 0; i < kKinds * kKinds; ++i) {
    const Convolution& chosen = i % 2 == 0 ? kSquare : convolution;
    EXPECT_TRUE(Check(FilterGradient, chosen,
                      Images(static_cast<Pixels>(i / kKinds), InputShape(chosen), i % 2 == 1),
                      Images(static_cast<Pixels>(i % kKinds), OutputShape(chosen), i % 2 == 0),
                      {9, chosen.inputs, chosen.outputs}))
        << "inputs of kind " << i / kKinds << ", gradients of kind " << i % kKinds;
  }
}

TEST_P(LocalityTest, ASparseGradientSkipsOnlyTermsThatAreZero) {
  for (const int64_t inputs : {27, 75, 117}) {
    Convolution convolution = kSquare;
    convolution.inputs = inputs;
    convolution.outputs = 37;
    Tensor input = Images(Pixels::kDense, InputShape(convolution));
    const Tensor gradient = Images(Pixels::kSparse, OutputShape(convolution));
    Tensor result(DType::kFloat, {9, inputs, convolution.outputs});
    const auto skips = [&] {
      return FilterGradientSparsely(convolution, input.data<float>(), gradient.data<float>(),
                                    result.data<float>(), pool());
    };
    EXPECT_TRUE(skips());
    EXPECT_TRUE(Check(FilterGradient, convolution, input, gradient, result.shape()));
    input.flat<float>().back() = kInfinity;
    EXPECT_FALSE(skips());
  }
}

TEST_P(LocalityTest, AWindowOfZerosGivesExactlyItsEpilogue) {
  const Tensor input = Images(Pixels::kPatches, InputShape(kSquare));
  const Tensor filter = Filter(Taps::kDense, kSquare);
  const Tensor bias = Images(Pixels::kDense, {1, 1, kSquare.outputs});
  const Tensor residual = Images(Pixels::kDense, OutputShape(kSquare));
  Tensor output(DType::kFloat, residual.shape());
  Tensor terms(DType::kDouble, residual.shape());
  Convolve(kSquare, input.data<float>(), Weights(filter, {.columns = kSquare.outputs}),
           {bias.data<float>(), residual.data<float>(), simd::Activation::kClamp},
           output.data<float>(), pool());
  ASSERT_TRUE(Convolve(kSquare, Magnitudes(input), Magnitudes(filter), terms, pool()).ok());
  int64_t empty = 0;
  for (int64_t i = 0; i < output.num_elements(); ++i) {
    if (terms.data<double>()[i] != 0) continue;
    ++empty;
    ASSERT_EQ(output.data<float>()[i],
              std::max(0.0F, bias.data<float>()[i % kSquare.outputs] + residual.data<float>()[i]));
  }
  EXPECT_GT(empty, 1000);
}

TEST_P(LocalityTest, ABoxFilterCountsExactly) {
  Tensor mask = Images(Pixels::kDense, InputShape(kSquare));
  for (float& x : mask.flat<float>()) x = x > 0 ? 1 : 0;
  Tensor counts(DType::kFloat, OutputShape(kSquare));
  ASSERT_TRUE(Convolve(kSquare, mask, Filter(Taps::kOnes, kSquare), counts, pool()).ok());
  EXPECT_TRUE(
      std::ranges::all_of(counts.flat<float>(), [](float n) { return n == std::trunc(n); }));
}

TEST_P(LocalityTest, OrdinaryValuesAreLeftToTheTiles) {
  Tensor input = Images(Pixels::kDense, InputShape(kSquare));
  for (float& x : input.flat<float>()) x = std::max(x, 0.0F);
  const Weights filter(Filter(Taps::kDense, kSquare), {.columns = kSquare.outputs});
  Tensor output = Tensor::Zeros(DType::kFloat, OutputShape(kSquare));
  EXPECT_TRUE(ConvolveGuarded(kSquare, {4, 4, 6}, input.data<float>(), filter, {},
                              output.data<float>(), pool(), [] {}));
  EXPECT_EQ(std::ranges::count(output.flat<float>(), 0.0F), output.num_elements());

  const Tensor gradient = Images(Pixels::kDense, OutputShape(kSquare));
  Tensor result(DType::kFloat, filter.shape());
  const DoubtfulLines doubtful =
      FilterGradientByWinograd(kSquare, *ChooseWinograd(kSquare, false), input.data<float>(),
                               gradient.data<float>(), result.data<float>(), pool());
  EXPECT_EQ(doubtful.rows.size() + doubtful.columns.size(), 0);
}

INSTANTIATE_TEST_SUITE_P(Threads, LocalityTest, ::testing::Values(1, 3));

}  // namespace
}  // namespace runnel
