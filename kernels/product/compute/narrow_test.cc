// Holds narrow products, on every micro-kernel that this processor runs, and narrow convolutions
// against plain loops.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "kernels/product/compute/batch_product.h"
#include "kernels/product/compute/micro_kernel_choice.h"
#include "kernels/product/compute/narrow_convolution.h"

namespace runnel {
namespace {

constexpr DType kTypes[] = {DType::kHalf, DType::kBFloat16, DType::kInt8, DType::kUInt8,
                            DType::kInt16};

struct Case {
  const simd::MicroKernel* kernel;
  DType left;
  DType right;
};

// Each kernel of each instruction set, with each pair of types that it takes.
std::vector<Case> RunnableCases() {
  std::vector<Case> cases;
  for (const simd::InstructionSet set : simd::SupportedInstructionSets()) {
    for (const simd::MicroKernel& kernel : simd::LoopsFor<simd::MicroKernels>(set).all) {
      if (!simd::SupportedFeatures().Includes(kernel.needs)) continue;
      for (const DType left : kTypes) {
        for (const DType right : kTypes) {
          if (kernel.Takes(ElementFor(left), ElementFor(right))) {
            cases.push_back({&kernel, left, right});
          }
        }
      }
    }
  }
  return cases;
}

Tensor Wide(const Tensor& tensor) { return Converted(tensor, DType::kDouble); }

Tensor Filled(DType type, const Shape& shape, double value) {
  Tensor tensor(DType::kDouble, shape);
  std::ranges::fill(tensor.flat<double>(), value);
  return Converted(tensor, type);
}

DType SumType(const simd::MicroKernel& kernel) {
  return kernel.sum_type == simd::Element::kFloat ? DType::kFloat : DType::kInt32;
}

// The product of dense matrices, which fills `output`.
NarrowProduct DenseProduct(const Case& of, const Tensor& left, const Tensor& right,
                           Tensor& output) {
  const int64_t depth = right.dim(0);
  const int64_t columns = right.dim(1);
  return {.kernel = of.kernel,
          .rows = left.dim(0),
          .left_type = of.left,
          .left = {.data = left.bytes(), .row_stride = depth, .run_length = depth},
          .right_type = of.right,
          .right = {right.bytes(), depth, columns, columns},
          .output = {.type = output.dtype(), .data = output.bytes()},
          .output_stride = columns};
}

// The parameter is the number of threads.
class NarrowTest : public ::testing::TestWithParam<int> {
 protected:
  int64_t Between(int64_t low, int64_t high) {
    return std::uniform_int_distribution<int64_t>(low, high)(random_);
  }

  // Integers cover their whole range. Floats are multiples of 1/8, so their sums are exact.
  Tensor Random(DType type, const Shape& shape) {
    Tensor values(DType::kDouble, shape);
    for (double& value : values.flat<double>()) {
      value = kHalfTypes.contains(type) ? static_cast<double>(Between(-12, 12)) / 8
                                        : static_cast<double>(Between(INT16_MIN, INT16_MAX));
    }
    return Converted(values, type);
  }

  simd::Slide RandomSlide(int64_t longest) {
    simd::Slide slide = {.input = Between(longest / 2, longest),
                         .filter = Between(0, 1) == 0 ? 3 : Between(1, 4),
                         .stride = 1 + Between(0, 3) / 3,
                         .dilation = 1 + Between(0, 5) / 5,
                         .padding = Between(0, 2)};
    slide.output = slide.input / slide.stride + Between(1, 2);
    return slide;
  }

  void CheckProduct(const Case& of, int64_t rows, int64_t depth, int64_t columns);
  void CheckConvolution(const Convolution& convolution, DType type);

  ThreadPool& pool() { return pool_; }

 private:
  ThreadPool pool_{GetParam()};
  std::mt19937 random_{1};
};

void NarrowTest::CheckProduct(const Case& of, int64_t rows, int64_t depth, int64_t columns) {
  // Dense, transposed, or with gaps along both axes.
  const auto strides = [&](int64_t down, int64_t across) {
    const int64_t layout = Between(0, 2);
    if (layout == 0) return MatrixLayout{.row_stride = across};
    return layout == 1 ? MatrixLayout{{}, 1, down} : MatrixLayout{{}, 2 * across, 2};
  };
  const BatchProduct plain = {.rows = rows,
                              .depth = depth,
                              .columns = columns,
                              .left = strides(rows, depth),
                              .right = strides(depth, columns),
                              .output = {.row_stride = columns}};
  const Tensor left = Random(of.left, {rows, depth, plain.left.column_stride == 2 ? 2 : 1});
  const Tensor right = Random(of.right, {depth, columns, plain.right.column_stride == 2 ? 2 : 1});
  const bool is_float = kHalfTypes.contains(of.left);
  const DType type = is_float && Between(0, 1) == 0 ? of.left : SumType(*of.kernel);
  const StatusOr<Tensor> expected = Multiply(
      plain, left, right, is_float ? DType::kDouble : DType::kInt64, {rows, columns}, pool());
  ASSERT_TRUE(expected.ok());

  Tensor output(type, {rows, columns});
  NarrowProduct product = DenseProduct(of, left, right, output);
  product.left.row_stride = plain.left.row_stride;
  product.left.step = plain.left.column_stride;
  product.right.row_stride = plain.right.row_stride;
  product.right.column_stride = plain.right.column_stride;
  const NarrowPanels panels = NarrowPanels::Pack(*of.kernel, of.right, product.right);
  if (Between(0, 1) == 0) product.packed_right = &panels;
  Multiply(product, pool());
  ASSERT_TRUE(SameContents(output, Converted(*expected, type)))
      << of.kernel->name << " of width " << of.kernel->panel_width << ": " << rows << "x" << depth
      << "x" << columns << ", " << StrCat(of.left, " by ", of.right);
}

TEST_P(NarrowTest, EachKernelMultipliesExactly) {
  for (const Case& of : RunnableCases()) {
    for (int trial = 0; trial < 25; ++trial) {
      CheckProduct(of, Between(1, 40), Between(1, 70), Between(1, 140));
    }
    // Several slices, several blocks of columns, and several bands of rows.
    CheckProduct(of, Between(1, 9), Between(4100, 4200), Between(65, 80));
    CheckProduct(of, Between(2, 9), Between(200, 260), Between(600, 700));
    CheckProduct(of, Between(2100, 2200), Between(1, 9), Between(17, 70));
  }
}

TEST_P(NarrowTest, ExtremeIntegersDoNotSaturate) {
  const auto extreme = [](DType type) {
    if (type == DType::kUInt8) return int64_t{UINT8_MAX};
    return int64_t{type == DType::kInt8 ? INT8_MIN : INT16_MIN};
  };
  constexpr int64_t kDepth = 140'001;  // Deep enough for the sum to wrap around.
  for (const Case& of : RunnableCases()) {
    if (kHalfTypes.contains(of.left)) continue;
    const Tensor left = Filled(of.left, {1, kDepth}, static_cast<double>(extreme(of.left)));
    const Tensor right = Filled(of.right, {kDepth, 1}, static_cast<double>(extreme(of.right)));
    Tensor output(DType::kInt32, {1, 1});
    Multiply(DenseProduct(of, left, right, output), pool());
    EXPECT_EQ(*output.data<int32_t>(),
              static_cast<int32_t>(extreme(of.left) * extreme(of.right) * kDepth))
        << of.kernel->name;
  }
}

// With an odd depth, the last word of a row has room for the first element of the next.
TEST_P(NarrowTest, NanStaysInItsRowAndColumn) {
  constexpr int64_t kSide = 33;
  for (const Case& of : RunnableCases()) {
    if (!kHalfTypes.contains(of.left)) continue;
    Tensor values = Filled(DType::kFloat, {kSide, kSide}, 1);
    values.data<float>()[kSide + 1] = std::numeric_limits<float>::quiet_NaN();
    values.data<float>()[kSide] = values.data<float>()[1] = values.data<float>()[kSide + 1];
    values.data<float>()[0] = values.data<float>()[1];
    const Tensor left = Converted(values, of.left);
    const Tensor right = Converted(values, of.right);
    Tensor output(DType::kFloat, {kSide, kSide});
    Multiply(DenseProduct(of, left, right, output), pool());
    for (int64_t i = 0; i < kSide * kSide; ++i) {
      ASSERT_EQ(std::isnan(output.data<float>()[i]), i / kSide < 2 || i % kSide < 2) << i;
    }
  }
}

void NarrowTest::CheckConvolution(const Convolution& convolution, DType type) {
  const int64_t outputs = convolution.outputs;
  const Tensor input =
      Random(type, {convolution.batch, convolution.input_pixels(), convolution.inputs});
  const Tensor filter = Random(type, {convolution.taps(), convolution.group_inputs(), outputs});
  const Shape shape = {convolution.batch, convolution.output_pixels(), outputs};
  const Tensor bias = Random(type, {outputs});
  Tensor output = Random(type, shape);
  const Tensor wide_bias = Wide(bias);
  const Tensor residual = Wide(output);
  Tensor sums(DType::kDouble, shape);
  ASSERT_TRUE(Convolve(convolution, Wide(input), Wide(filter), sums, pool()).ok());

  Convolve(convolution, input,
           NarrowWeights(filter, {.columns = outputs, .reused = Between(0, 1) == 0}),
           {.type = type,
            .data = output.bytes(),
            .epilogue = {.bias = bias.data<uint16_t>(),
                         .residual = output.data<uint16_t>(),
                         .activation = simd::Activation::kLeakyRelu,
                         .slope = 0.5F}},
           pool());
  const Tensor actual = Wide(output);
  const double rounding = type == DType::kHalf ? 0x1p-11 : 0x1p-8;
  for (int64_t i = 0; i < sums.num_elements(); ++i) {
    const double sum =
        sums.data<double>()[i] + wide_bias.data<double>()[i % outputs] + residual.data<double>()[i];
    const double expected = std::max(sum, sum / 2);
    ASSERT_NEAR(actual.data<double>()[i], expected, std::abs(expected) * rounding + 1e-3) << i;
  }
}

TEST_P(NarrowTest, ConvolvesSmallImages) {
  for (int trial = 0; trial < 150; ++trial) {
    SCOPED_TRACE(trial);
    const int64_t groups = trial % 3 == 0 ? Between(2, 5) : 1;
    Convolution convolution = {.batch = Between(1, 3),
                               .inputs = groups * (trial % 6 == 0 ? 1 : Between(1, 35)),
                               .outputs = groups * Between(1, 35),
                               .groups = groups};
    if (trial % 5 > 0) convolution.width = RandomSlide(12);
    if (trial % 5 > 1) convolution.height = RandomSlide(12);
    if (trial % 5 > 3) convolution.depth = RandomSlide(3);
    CheckConvolution(convolution, trial % 4 < 2 ? DType::kHalf : DType::kBFloat16);
  }
}

TEST_P(NarrowTest, ConvolvesLargeImagesInBands) {
  for (const DType type : {DType::kHalf, DType::kBFloat16}) {
    CheckConvolution({.batch = 2, .width = RandomSlide(200'000), .inputs = 3, .outputs = 3}, type);
    CheckConvolution({.batch = 2,
                      .height = RandomSlide(300),
                      .width = RandomSlide(200),
                      .inputs = 12,
                      .outputs = 12,
                      .groups = 12},
                     type);
    CheckConvolution({.depth = RandomSlide(100),
                      .height = RandomSlide(50),
                      .width = RandomSlide(50),
                      .inputs = 2,
                      .outputs = 6},
                     type);
    // The first and the last bands lie wholly in the padding.
    const simd::Slide padded = {.input = 10, .output = 1000, .filter = 3, .padding = 495};
    const simd::Slide same = {.input = 100, .output = 100, .filter = 3, .padding = 1};
    CheckConvolution({.height = padded, .width = same, .inputs = 2, .outputs = 16}, type);
    CheckConvolution({.height = same, .width = same, .inputs = 24, .outputs = 24}, type);
  }
}

INSTANTIATE_TEST_SUITE_P(Threads, NarrowTest, ::testing::Values(1, 3));

TEST(NarrowKernelTest, IsChosenByTypesAndFeatures) {
  for (const DType type : kTypes) {
    const simd::MicroKernel* kernel = NarrowKernel(type, type);
    ASSERT_NE(kernel, nullptr);
    EXPECT_TRUE(simd::ActiveFeatures().Includes(kernel->needs));
  }
  // Weights of one 8-bit type serve a left operand of the other.
  EXPECT_EQ(NarrowKernel(DType::kUInt8, DType::kInt8), NarrowKernel(DType::kInt8, DType::kInt8));
  EXPECT_EQ(NarrowKernel(DType::kInt8, DType::kUInt8), NarrowKernel(DType::kUInt8, DType::kUInt8));
  EXPECT_EQ(NarrowKernel(DType::kInt8, DType::kHalf), nullptr);
  EXPECT_EQ(NarrowKernel(DType::kInt32, DType::kInt32), nullptr);
}

}  // namespace
}  // namespace runnel
