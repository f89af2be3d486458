// Holds each instruction set's loops against plain ones, on sizes that are no multiple of a vector.
#include "kernels/simd/product/loops.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>
#include <vector>

#include "kernels/simd/product/micro_kernel.h"
#include "kernels/simd/product/row_matrices.h"

namespace runnel::simd {
namespace {

using ::testing::NanSensitiveFloatNear;
using ::testing::Pointwise;
using Floats = std::vector<float>;

constexpr int kActivations = static_cast<int>(Activation::kHardSwish) + 1;

double Activated(const Epilogue& epilogue, double x, int64_t column) {
  switch (epilogue.activation) {
    case Activation::kNone:
      return x;
    case Activation::kClamp:
      return std::clamp<double>(x, epilogue.low, epilogue.high);
    case Activation::kLeakyRelu:
      return x < 0 ? x * epilogue.slope : x;
    case Activation::kPrelu:
      return x < 0 ? x * epilogue.slopes[column] : x;
    case Activation::kSigmoid:
      return 1 / (1 + std::exp(-x));
    case Activation::kTanh:
      return std::tanh(x);
    case Activation::kSwish:
      return x / (1 + std::exp(-x));
    case Activation::kGelu:
      return x * std::erfc(-x / std::numbers::sqrt2) / 2;
    case Activation::kApproximateGelu:
      return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
    case Activation::kHardSwish:
      return x * std::clamp(x / 6 + 0.5, 0.0, 1.0);
  }
  return x;
}

float Finished(const Epilogue& epilogue, double sum, int64_t offset, int64_t column) {
  if (epilogue.bias != nullptr) sum += epilogue.bias[column];
  if (epilogue.residual != nullptr) sum += epilogue.residual[offset];
  return static_cast<float>(Activated(epilogue, sum, column));
}

class LoopsTest : public ::testing::TestWithParam<InstructionSet> {
 protected:
  static const MultiplyLoops& loops() { return LoopsFor<MultiplyLoops>(GetParam()); }
  static const MicroKernel& kernel() { return LoopsFor<MicroKernels>(GetParam()).of_floats; }

  int64_t Between(int64_t low, int64_t high) {
    return std::uniform_int_distribution<int64_t>(low, high)(random_);
  }

  Floats Random(int64_t count) {
    Floats values(count);
    for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(random_);
    return values;
  }

  // Valid until the next call.
  Epilogue RandomEpilogue(int64_t size, int64_t columns) {
    bias_ = Random(columns);
    slopes_ = Random(columns);
    residual_ = Random(size);
    return {.bias = Between(0, 1) == 0 ? nullptr : bias_.data(),
            .residual = Between(0, 1) == 0 ? nullptr : residual_.data(),
            .activation = static_cast<Activation>(Between(0, kActivations - 1)),
            .low = -0.5F,
            .high = 0.75F,
            .slope = 0.2F,
            .slopes = slopes_.data()};
  }

  Slide RandomSlide() {
    Slide slide = {.input = Between(1, 30),
                   .filter = Between(1, 7),
                   .stride = Between(1, 2) + Between(0, 5) / 5,
                   .dilation = 1 + Between(0, 5) / 5,
                   .padding = Between(0, 4)};
    slide.output = slide.input / slide.stride + Between(1, 3);
    return slide;
  }

  static int64_t PackedSize(int64_t rows, int64_t columns) {
    const int64_t width = kernel().panel_width;
    return rows * ((columns + width - 1) / width) * width;
  }

  void CheckWinograd(const WinogradTransforms& transforms);

 private:
  std::mt19937 random_{1};
  Floats bias_;
  Floats slopes_;
  Floats residual_;
};

TEST_P(LoopsTest, MultipliesPackedOperands) {
  for (int trial = 0; trial < 400; ++trial) {
    const int64_t rows = Between(1, 30);
    const int64_t columns = Between(1, trial % 4 == 0 ? 32 : 140);
    const std::vector<int64_t> runs = {5, 0, 11};
    LeftOperand left = {.row_stride = 7,
                        .run_offsets = std::span(runs).first(Between(1, 3)),
                        .run_length = Between(0, 19),
                        .step = Between(1, 3)};
    const Floats a = Random(300);
    left.data = a.data();
    std::vector<int64_t> row_offsets(rows);
    for (int64_t& offset : row_offsets) offset = Between(0, 100);
    if (trial % 2 == 0) left.row_offsets = row_offsets.data();

    const int64_t depth = left.depth();
    const Floats b = Random(depth * columns);
    const Floats scales = Random(columns);
    const bool transposed = trial % 3 == 0;
    const Matrix right = {b.data(), depth, columns, transposed ? 1 : columns,
                          transposed ? depth : 1};
    Floats panels(PackedSize(depth, columns));
    loops().pack(right, scales.data(), panels.data());

    const int64_t stride = columns + Between(0, 1);
    const Epilogue epilogue = RandomEpilogue(rows * stride, columns);
    Floats output = Random(rows * stride);
    Floats expected = output;
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < columns; ++j) {
        double sum = 0;
        for (int64_t k = 0; k < depth; ++k) {
          sum +=
              a[left.RowOffset(i) + runs[k / left.run_length] + k % left.run_length * left.step] *
              b[k * right.row_stride + j * right.column_stride] * scales[j];
        }
        expected[i * stride + j] = Finished(epilogue, sum, i * stride + j, j);
      }
    }
    const int64_t width = kernel().panel_width;
    kernel().multiply({.rows = rows,
                       .columns = columns,
                       .left = left,
                       .right = {panels.data(), width, depth * width},
                       .output = output.data(),
                       .output_stride = stride,
                       .epilogue = epilogue,
                       .upcoming = b});
    ASSERT_THAT(output, Pointwise(NanSensitiveFloatNear(1e-5), expected)) << "trial " << trial;
  }
}

TEST_P(LoopsTest, TakesDotProductsOfRows) {
  for (int trial = 0; trial < 50; ++trial) {
    const int64_t rows = Between(1, 20);
    const int64_t depth = 2 * Between(0, 40);
    const Floats matrix = Random(rows * depth);
    const Floats vector = Random(depth);
    Floats expected(rows);
    for (int64_t i = 0; i < rows * depth; ++i) expected[i / depth] += matrix[i] * vector[i % depth];
    Floats output(rows);
    const std::vector<int64_t> runs = {0, depth / 2};
    const LeftOperand left = {matrix.data(), depth, nullptr, runs, depth / 2};
    loops().dot_rows(left, rows, vector.data(), output.data(), 1);
    ASSERT_THAT(output, Pointwise(NanSensitiveFloatNear(1e-5), expected)) << "trial " << trial;
  }
}

TEST_P(LoopsTest, AccumulatesRowsIntoOne) {
  constexpr int64_t kCount = 3;
  for (int64_t width = 1; width < 40; ++width) {
    const Floats a = Random(kCount * width);
    const Floats b = Random(kCount * width);
    Floats sums = Random(width);
    Floats expected = sums;
    for (int64_t i = 0; i < kCount * width; ++i) expected[i % width] += a[i] * b[i];
    loops().accumulate({sums.data(), 0, a.data(), width, b.data(), width, kCount, width});
    ASSERT_THAT(sums, Pointwise(NanSensitiveFloatNear(1e-6), expected)) << "width " << width;
  }
}

TEST_P(LoopsTest, CorrelatesSeveralRowsWithOne) {
  constexpr int64_t kCount = 3;
  for (int64_t width = 1; width < 140; width += 3) {
    const int rows = 1 + static_cast<int>(width / 3 % Correlation::kMaxRows);
    const Floats shared = Random(kCount * width);
    const Floats own = Random(kCount * rows * width);
    Floats sums = Random(rows * width);
    Floats expected = sums;
    for (int64_t i = 0; i < std::ssize(own); ++i) {
      expected[i % (rows * width)] += own[i] * shared[i / (rows * width) * width + i % width];
    }
    Correlation correlation = {.rows = rows,
                               .own_stride = rows * width,
                               .shared = shared.data(),
                               .shared_stride = width,
                               .count = kCount,
                               .width = width};
    for (int r = 0; r < rows; ++r) {
      correlation.sums[r] = sums.data() + r * width;
      correlation.own[r] = own.data() + r * width;
    }
    loops().correlate(correlation);
    ASSERT_THAT(sums, Pointwise(NanSensitiveFloatNear(1e-6), expected)) << "width " << width;
  }
}

TEST_P(LoopsTest, ActivationsAreAccurateEverywhereAndKeepNan) {
  Floats inputs = {std::numeric_limits<float>::quiet_NaN(), 1e30F, -1e30F, 1e-20F};
  for (int i = -10000; i <= 10000; ++i) inputs.push_back(static_cast<float>(i) / 100);
  const auto count = static_cast<int64_t>(inputs.size());
  for (int kind = 0; kind < kActivations; ++kind) {
    Epilogue epilogue = RandomEpilogue(count, count);
    epilogue.bias = epilogue.residual = nullptr;
    epilogue.activation = static_cast<Activation>(kind);
    Floats values = inputs;
    loops().finish(epilogue, values.data(), 1, count, count);
    EXPECT_TRUE(std::isnan(values[0])) << "activation " << kind;
    for (int64_t i = 1; i < count; ++i) {
      const double expected = Activated(epilogue, inputs[i], i);
      ASSERT_NEAR(values[i], expected, 5e-7 * (1 + std::abs(expected)))
          << "activation " << kind << " of " << inputs[i];
    }
  }
}

TEST_P(LoopsTest, ConvolvesDepthwise) {
  for (int trial = 0; trial < 300; ++trial) {
    Depthwise convolution = {RandomSlide(), RandomSlide(), Between(1, 37)};
    if (trial % 3 == 0) {  // Long rows, with several pixels in a vector.
      convolution.channels = Between(1, 5);
      convolution.width.input += 150;
      convolution.width.output += 150 / convolution.width.stride - Between(0, 20);
    }
    const auto& [height, width, channels] =
        std::tie(convolution.height, convolution.width, convolution.channels);
    const Floats input = Random(height.input * width.input * channels);
    const Floats filter = Random(height.filter * width.filter * channels);
    Floats output(height.output * width.output * channels);
    convolution.input = input.data();
    convolution.filter = filter.data();
    convolution.output = output.data();
    convolution.epilogue = RandomEpilogue(std::ssize(output), channels);
    for (int64_t row = 0; row < height.output; ++row) {
      LoopsFor<DepthwiseLoops>(GetParam()).convolve_row(convolution, row);
    }
    for (int64_t i = 0; i < std::ssize(output); ++i) {
      const int64_t c = i % channels;
      const int64_t top = i / channels / width.output * height.stride - height.padding;
      const int64_t left = i / channels % width.output * width.stride - width.padding;
      double sum = 0;
      for (int64_t tap = 0; tap < height.filter * width.filter; ++tap) {
        const int64_t y = top + tap / width.filter * height.dilation;
        const int64_t x = left + tap % width.filter * width.dilation;
        if (y < 0 || y >= height.input || x < 0 || x >= width.input) continue;
        sum += input[(y * width.input + x) * channels + c] * filter[tap * channels + c];
      }
      ASSERT_NEAR(output[i], Finished(convolution.epilogue, sum, i, c), 1e-5) << "trial " << trial;
    }
  }
}

// Convolves one square with a margin of zeros, and takes the filter's gradient for it.
void LoopsTest::CheckWinograd(const WinogradTransforms& transforms) {
  const int64_t tile = transforms.tile;
  const int64_t side = tile + 2;
  const int64_t points = side * side;
  const int64_t inputs = Between(1, 35);
  const int64_t outputs = Between(1, 70);
  const int64_t margin = Between(0, 1);
  const Patch from = {0, side * inputs, inputs, margin, side, 0, side - margin};
  const Patch to = {0, tile * outputs, outputs, 0, tile - Between(0, 1), 0, tile};
  const Floats image = Random(points * inputs);
  const Floats filter = Random(9 * inputs * outputs);
  const Floats scales = Random(outputs);
  const Floats gradient = Random(to.end_row * tile * outputs);
  const Epilogue epilogue = RandomEpilogue(std::ssize(gradient), outputs);

  Floats expected(gradient.size());
  Floats expected_gradient(filter.size());
  for (int64_t i = 0; i < std::ssize(expected); ++i) {
    const int64_t j = i % outputs;
    double sum = 0;
    for (int64_t k = 0; k < 9 * inputs; ++k) {
      const int64_t y = i / outputs / tile + k / inputs / 3;
      const int64_t x = i / outputs % tile + k / inputs % 3;
      if (y < from.first_row || x >= from.end_column) continue;
      const float pixel = image[(y * side + x) * inputs + k % inputs];
      sum += pixel * filter[k * outputs + j] * scales[j];
      expected_gradient[k * outputs + j] += pixel * gradient[i];
    }
    expected[i] = Finished(epilogue, sum, i, j);
  }

  const int64_t packed = PackedSize(inputs, outputs);
  Floats weights(points * packed);
  Floats values(points * inputs);
  Floats sums(points * outputs);
  transforms.filter(filter.data(), inputs, outputs, scales.data(), kernel().panel_width,
                    weights.data(), packed);
  transforms.input(image.data(), from, values.data(), inputs);
  for (int64_t p = 0; p < points; ++p) {
    const int64_t width = kernel().panel_width;
    kernel().multiply({.rows = 1,
                       .columns = outputs,
                       .left = {.data = &values[p * inputs], .run_length = inputs},
                       .right = {&weights[p * packed], width, inputs * width},
                       .output = &sums[p * outputs]});
  }
  Floats output(expected.size());
  transforms.output(sums.data(), outputs, epilogue, to, output.data());
  ASSERT_THAT(output, Pointwise(NanSensitiveFloatNear(5e-5), expected));

  const int64_t size = inputs * outputs;
  transforms.output_gradient(gradient.data(), to, sums.data(), outputs);
  Floats products(points * size);
  for (int64_t i = 0; i < points * size; ++i) {
    products[i] = values[i / outputs] * sums[i / size * outputs + i % outputs];
  }
  Floats filter_gradient(filter.size());
  transforms.filter_gradient(products.data(), size, size, filter_gradient.data());
  ASSERT_THAT(filter_gradient, Pointwise(NanSensitiveFloatNear(5e-5), expected_gradient));
}

TEST_P(LoopsTest, WinogradAgreesWithDirectConvolution) {
  const auto& winograd = LoopsFor<WinogradLoops>(GetParam());
  for (int trial = 0; trial < 30; ++trial) {
    ASSERT_NO_FATAL_FAILURE(CheckWinograd(winograd.two_by_two));
    ASSERT_NO_FATAL_FAILURE(CheckWinograd(winograd.four_by_four));
  }
}

TEST_P(LoopsTest, TransformsRowsAsTheMatricesSay) {
  const auto& transforms = LoopsFor<WinogradRowLoops>(GetParam());
  for (int trial = 0; trial < 50; ++trial) {
    const int64_t channels = Between(1, 37);
    const int64_t length = Between(1, 14);
    const int64_t tiles = (length + kRowTile - 1) / kRowTile;
    const int64_t stride = tiles * channels;
    const int64_t first = -Between(0, 5);
    const Floats pixels = Random(length * channels);
    Floats points(kRowPoints * stride);
    transforms.input({pixels.data(), length, channels}, first, tiles, points.data(), stride);
    for (int64_t i = 0; i < std::ssize(points); ++i) {
      double sum = 0;
      for (int k = 0; k < kRowPoints; ++k) {
        const int64_t x = first + i % stride / channels * kRowTile + k;
        if (x < 0 || x >= length) continue;
        sum += kRowInputMatrix[i / stride][k] * pixels[x * channels + i % channels];
      }
      ASSERT_NEAR(points[i], sum, 1e-5) << "trial " << trial;
    }

    Floats output(pixels.size());
    const Epilogue epilogue = RandomEpilogue(std::ssize(output), channels);
    transforms.output(points.data(), stride, epilogue, {output.data(), length, channels});
    for (int64_t i = 0; i < std::ssize(output); ++i) {
      const int64_t x = i / channels;
      const int64_t c = i % channels;
      double sum = 0;
      for (int k = 0; k < kRowPoints; ++k) {
        sum += kRowOutputMatrix[x % kRowTile][k] * points[k * stride + x / kRowTile * channels + c];
      }
      ASSERT_NEAR(output[i], Finished(epilogue, sum, i, c), 5e-5) << "trial " << trial;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(EachInstructionSet, LoopsTest,
                         ::testing::ValuesIn(SupportedInstructionSets().begin(),
                                             SupportedInstructionSets().end()));

}  // namespace
}  // namespace runnel::simd
