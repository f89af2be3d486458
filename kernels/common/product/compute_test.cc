// Holds the tuned float paths against the plain double ones, on random shapes.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "kernels/common/product/batch_product.h"
#include "kernels/common/product/convolution.h"
#include "kernels/common/product/pointwise_depthwise.h"
#include "kernels/common/product/winograd.h"
#include "kernels/common/product/winograd_rows.h"

namespace runnel {
namespace {

Tensor Wide(const Tensor& tensor) { return Converted(tensor, DType::kDouble); }

// The largest error, as a share of the largest expected magnitude.
double Error(const Tensor& actual, const Tensor& expected) {
  double error = 0;
  double largest = 1;
  for (int64_t i = 0; i < expected.num_elements(); ++i) {
    const double difference = std::abs(actual.data<float>()[i] - expected.data<double>()[i]);
    if (std::isnan(difference)) return difference;
    error = std::max(error, difference);
    largest = std::max(largest, std::abs(expected.data<double>()[i]));
  }
  return error / largest;
}

constexpr double kTolerance = 5e-6;

// The parameter is the number of threads.
class ComputeTest : public ::testing::TestWithParam<int> {
 protected:
  int64_t Between(int64_t low, int64_t high) {
    return std::uniform_int_distribution<int64_t>(low, high)(random_);
  }

  int64_t OneOf(std::initializer_list<int64_t> choices) {
    return choices.begin()[Between(0, std::ssize(choices) - 1)];
  }

  Tensor Random(const Shape& shape) {
    Tensor tensor(DType::kFloat, shape);
    for (float& x : tensor.flat<float>()) x = std::uniform_real_distribution<float>(-1, 1)(random_);
    return tensor;
  }

  simd::Slide RandomSlide(int64_t input, int64_t filter, int64_t stride, int64_t dilation) {
    const int64_t reach = (filter - 1) * dilation + 1;
    const int64_t padding = Between(0, reach / 2 + 1);
    const int64_t padded = std::max(reach, input + padding + Between(0, 1));
    return {input, (padded - reach) / stride + 1, filter, stride, dilation, padding};
  }

  // Checks the convolution, alone and fused, and both of its gradients.
  void Check(const Convolution& convolution) {
    const int64_t outputs = convolution.outputs;
    const Tensor input =
        Random({convolution.batch, convolution.input_pixels(), convolution.inputs});
    const Tensor filter = Random({convolution.taps(), convolution.group_inputs(), outputs});
    const Tensor output = Random({convolution.batch, convolution.output_pixels(), outputs});
    const auto check = [&](auto function, const Tensor& a, const Tensor& b, const Tensor& like) {
      Tensor actual = like.Clone();
      Tensor expected = Wide(like);
      EXPECT_TRUE(function(convolution, a, b, actual, pool_).ok());
      EXPECT_TRUE(function(convolution, Wide(a), Wide(b), expected, pool_).ok());
      EXPECT_LT(Error(actual, expected), kTolerance) << StrCat(a, " and ", b, " to ", like);
      return expected;
    };
    check(InputGradient, filter, output, input);
    check(FilterGradient, input, output, filter);
    Tensor expected = check([](const Convolution& c, const Tensor& x, const Tensor& w, Tensor& y,
                               ThreadPool& pool) { return Convolve(c, x, w, y, pool); },
                            input, filter, output);

    const Tensor scales = Random({outputs});
    const Tensor bias = Random({outputs});
    for (int64_t i = 0; i < expected.num_elements(); ++i) {
      double& y = expected.data<double>()[i];
      y = std::max(0.0, y * scales.data<float>()[i % outputs] + bias.data<float>()[i % outputs] +
                            output.data<float>()[i]);
    }
    Tensor actual = output.Clone();
    Convolve(convolution, input.data<float>(),
             Weights(filter, {.columns = outputs, .scales = scales, .reused = true}),
             {bias.data<float>(), output.data<float>(), simd::Activation::kClamp},
             actual.data<float>(), pool_);
    EXPECT_LT(Error(actual, expected), kTolerance) << StrCat("fused, ", input, " and ", filter);
  }

  ThreadPool& pool() { return pool_; }

 private:
  ThreadPool pool_{GetParam()};
  std::mt19937 random_{1};
};

TEST_P(ComputeTest, MultipliesInEveryLayout) {
  for (int trial = 0; trial < 200; ++trial) {
    const int64_t batch = OneOf({1, 1, 3});
    const int64_t rows = OneOf({1, 2, 7, 13, 50});
    const int64_t depth = OneOf({1, 9, 70, 300, 601});
    const int64_t columns = OneOf({1, 3, 16, 37, 150});
    BatchProduct product = {{batch},
                            rows,
                            depth,
                            columns,
                            {{rows * depth}, depth, 1},
                            {{Between(0, 1) * depth * columns}, columns, 1},
                            {{rows * columns}, columns, 1}};
    if (Between(0, 1) == 0) product.left = {product.left.batch_strides, 1, rows};
    if (Between(0, 1) == 0) product.right = {product.right.batch_strides, 1, depth};
    const Tensor left = Random({batch, rows, depth});
    const Tensor right = Random({batch, depth, columns});
    const Shape shape = {batch, rows, columns};
    ASSERT_LT(Error(*Multiply(product, left, right, DType::kFloat, shape, pool()),
                    *Multiply(product, left, right, DType::kDouble, shape, pool())),
              kTolerance)
        << "trial " << trial;
  }
}

TEST_P(ComputeTest, MultipliesLargeMatrices) {
  const BatchProduct product = {{}, 600, 200, 210, {{}, 200, 1}, {{}, 1, 200}, {{}, 210, 1}};
  const Tensor left = Random({600, 200});
  const Tensor right = Random({210, 200});
  EXPECT_LT(Error(*Multiply(product, left, right, DType::kFloat, {600, 210}, pool()),
                  *Multiply(product, left, right, DType::kDouble, {600, 210}, pool())),
            kTolerance);
}

TEST_P(ComputeTest, ConvolvesAnyShape) {
  for (int trial = 0; trial < 200; ++trial) {
    const auto slide = [&](int64_t longest) {
      return RandomSlide(Between(1, longest), Between(1, 4), Between(1, 3), OneOf({1, 1, 2}));
    };
    const int64_t groups = OneOf({1, 1, 2, 11});
    Check({.batch = Between(1, 3),
           .depth = trial % 5 == 0 ? slide(4) : simd::Slide(),
           .height = slide(9),
           .width = slide(20),
           .inputs = groups * OneOf({1, 1, 3, 9}),
           .outputs = groups * OneOf({1, 1, 2, 19}),
           .groups = groups});
  }
}

TEST_P(ComputeTest, ConvolvesByWinograd) {
  int64_t tiles_seen = 0;
  for (int trial = 0; trial < 24; ++trial) {
    const Convolution convolution = {.batch = Between(1, 3),
                                     .height = RandomSlide(OneOf({2, 7, 22}), 3, 1, 1),
                                     .width = RandomSlide(OneOf({6, 19}), 3, 1, 1),
                                     .inputs = OneOf({16, 43}),
                                     .outputs = OneOf({32, 45})};
    if (const auto* transforms = ChooseWinograd(convolution, true)) tiles_seen |= transforms->tile;
    Check(convolution);
  }
  EXPECT_EQ(tiles_seen, 2 | 4);
}

TEST_P(ComputeTest, ConvolvesByWinogradAlongRows) {
  int chosen = 0;
  constexpr int kTrials = 24;
  for (int trial = 0; trial < kTrials; ++trial) {
    Convolution convolution = {.batch = Between(1, 2),
                               .width = RandomSlide(OneOf({23, 70, 801}), OneOf({4, 7, 13}), 1, 1),
                               .inputs = OneOf({16, 27}),
                               .outputs = OneOf({32, 45})};
    if (convolution.width.input < 100) {
      convolution.height = RandomSlide(Between(1, 17), Between(1, 3), Between(1, 2), Between(1, 2));
    } else if (trial % 2 == 0) {
      std::swap(convolution.height, convolution.width);
    }
    chosen += WinogradRowsPay(convolution) ? 1 : 0;
    Check(convolution);
  }
  EXPECT_GT(chosen, kTrials / 2);
}

TEST_P(ComputeTest, ConvolvesInSeveralBlocks) {
  const simd::Slide line = {.input = 20, .output = 20};
  Check({.width = line, .inputs = 2100, .outputs = 70});
  Check({.width = line, .inputs = 300, .outputs = 333});
  Check({.width = RandomSlide(20, 3, 1, 2), .inputs = 900, .outputs = 40});
  Check({.width = {.input = 2100, .output = 2100}, .inputs = 300, .outputs = 5});
}

TEST_P(ComputeTest, ConvolvesLargeImagesInBands) {
  for (const int64_t stride : {1, 2}) {
    Check({.height = RandomSlide(301, 3, stride, 1),
           .width = RandomSlide(275, 3, stride, 1),
           .inputs = 8,
           .outputs = 8});
  }
}

TEST_P(ComputeTest, UpsamplesByWindowsThatDoNotOverlap) {
  const simd::Slide height = {.input = 9, .output = 3, .filter = 3, .stride = 3};
  const simd::Slide width = {.input = 46, .output = 23, .filter = 2, .stride = 2};
  Check({.batch = 2, .height = height, .width = width, .inputs = 37, .outputs = 5});
}

TEST_P(ComputeTest, UpsamplesInPhases) {
  for (int trial = 0; trial < 30; ++trial) {
    const auto slide = [&](int64_t input) {
      return RandomSlide(input, Between(2, 6), Between(1, 3), 1);
    };
    Check({.batch = 2,
           .depth = trial % 10 == 0 ? slide(4) : simd::Slide(),
           .height = slide(Between(24, 28)),
           .width = slide(Between(54, 60)),
           .inputs = 17,
           .outputs = 3});
  }
}

TEST_P(ComputeTest, AnInfiniteWeightReachesOnlyItsOwnPixelsOfTheGradient) {
  for (const int64_t stride : {1, 2}) {
    const simd::Slide slide = {
        .input = 20 * stride, .output = 20, .filter = 3, .stride = stride, .padding = 1};
    const Convolution convolution = {
        .height = slide, .width = slide, .inputs = stride == 1 ? 2 : 16, .outputs = 1};
    Tensor filter = Random({convolution.taps(), convolution.inputs, 1});
    *filter.data<float>() = std::numeric_limits<float>::infinity();
    Tensor input(DType::kFloat, {convolution.input_pixels(), convolution.inputs});
    ASSERT_TRUE(InputGradient(convolution, filter, Random({20, 20}), input, pool()).ok());
    EXPECT_EQ(std::ranges::count_if(input.flat<float>(), [](float x) { return !std::isfinite(x); }),
              19 * 19);
  }
}

TEST_P(ComputeTest, ExpandsInBandsAsIfWhole) {
  for (int trial = 0; trial < 30; ++trial) {
    const int64_t channels = OneOf({9, 150});
    const Convolution depthwise = {
        .batch = Between(1, 3),
        .height = RandomSlide(Between(1, 50), Between(1, 5), Between(1, 3), OneOf({1, 1, 2})),
        .width = RandomSlide(OneOf({5, 61}), 3, 1, 1),
        .inputs = channels,
        .outputs = channels,
        .groups = channels};
    const int64_t pixels = depthwise.batch * depthwise.input_pixels();
    const Tensor input = Random({pixels, 5});
    const Tensor bias = Random({channels});
    const Weights pointwise(Random({5, channels}), {.columns = channels, .reused = true});
    const Weights filter(Random({depthwise.taps(), channels}), {.columns = channels});
    const simd::Epilogue epilogue = {bias.data<float>(), nullptr, simd::Activation::kSwish};

    Tensor expanded(DType::kFloat, {pixels, channels});
    Tensor expected(DType::kFloat, {depthwise.batch, depthwise.output_pixels(), channels});
    Convolve({.batch = pixels, .inputs = 5, .outputs = channels}, input.data<float>(), pointwise,
             epilogue, expanded.data<float>(), pool());
    Convolve(depthwise, expanded.data<float>(), filter, epilogue, expected.data<float>(), pool());
    Tensor actual = Random(expected.shape());
    ExpandAndConvolve({pointwise, epilogue, depthwise, filter, epilogue}, input.data<float>(),
                      actual.data<float>(), pool());
    ASSERT_LT(Error(actual, Wide(expected)), kTolerance) << "trial " << trial;
  }
}

TEST_P(ComputeTest, VastPaddingTakesNoMemory) {
  const simd::Slide slide = {5, 5, 3, 1, 1'000'000'000, 1'000'000'000};
  Check({.height = slide, .width = slide, .inputs = 2, .outputs = 3});
}

INSTANTIATE_TEST_SUITE_P(Threads, ComputeTest, ::testing::Values(1, 3));

}  // namespace
}  // namespace runnel
