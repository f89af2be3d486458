// Every kernel for reduced products that this processor runs, against sums in double.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "kernels/common/product/plain_convolution.h"
#include "kernels/common/product/reduced_product.h"

namespace runnel {
namespace {

using simd::ReducedKernel;
using simd::Reduction;
using Floats = std::vector<float>;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

std::vector<const ReducedKernel*> RunnableKernels() {
  std::vector<const ReducedKernel*> kernels;
  for (const simd::InstructionSet set : simd::SupportedInstructionSets()) {
    if (set > simd::ActiveInstructionSet()) break;
    for (const ReducedKernel& kernel : simd::LoopsFor<simd::ReducedLoops>(set).kernels) {
      if (simd::SupportedFeatures().Includes(kernel.needs)) kernels.push_back(&kernel);
    }
  }
  return kernels;
}

Convolution ProductOf(int64_t rows, int64_t channels, int64_t columns) {
  return {.batch = rows, .inputs = channels, .outputs = columns};
}

double RelativeError(const Floats& got, const std::vector<double>& wanted) {
  double error = 0;
  double norm = 0;
  for (size_t i = 0; i < got.size(); ++i) {
    error += std::pow(got[i] - wanted[i], 2);
    norm += std::pow(wanted[i], 2);
  }
  return error == 0 ? 0 : std::sqrt(error / norm);
}

// A layer with random values, which a test may change. A pointwise one runs as a product.
class ReducedTest : public testing::TestWithParam<const ReducedKernel*> {
 protected:
  static bool is_int8() { return GetParam()->reduction == Reduction::kInt8; }
  static double tolerance() { return is_int8() ? 0.02 : 0.004; }

  int64_t Between(int64_t low, int64_t high) {
    return std::uniform_int_distribution(low, high)(random_);
  }

  Floats Normal(int64_t count) {
    Floats values(count);
    std::normal_distribution<float> normal;
    for (float& value : values) value = normal(random_);
    return values;
  }

  simd::Slide RandomSlide(int64_t most_outputs) {
    simd::Slide slide = {.output = Between(2, most_outputs),
                         .filter = Between(1, 4),
                         .stride = Between(1, 3),
                         .dilation = Between(1, 3)};
    const int64_t reach = (slide.filter - 1) * slide.dilation;
    slide.padding = Between(0, reach);
    slide.input = (slide.output - 1) * slide.stride + 1 + Between(0, reach - slide.padding);
    return slide;
  }

  void Start(const Convolution& layer) {
    layer_ = layer;
    input_ = Normal(layer.batch * layer.input_pixels() * layer.inputs);
    weights_ = Normal(layer.taps() * layer.inputs * layer.outputs);
    scales_ = bias_ = residual_ = {};
    is_transposed_ = false;
    activation_ = simd::Activation::kNone;
  }

  void ChooseEpilogue() {
    using enum simd::Activation;
    if (Between(0, 1) == 0) scales_ = Normal(layer_.outputs);
    if (Between(0, 1) == 0) bias_ = Normal(layer_.outputs);
    if (Between(0, 1) == 0) residual_ = Normal(output_size());
    activation_ = std::array{kNone, kClamp, kPrelu}[Between(0, 2)];
    slopes_ = Normal(layer_.outputs);
  }

  int64_t output_size() const { return layer_.batch * layer_.output_pixels() * layer_.outputs; }

  std::unique_ptr<const ReducedWeights> Reduce() const {
    const int64_t columns = layer_.outputs;
    const int64_t rows = std::ssize(weights_) / columns;
    ReducedWeights::Floats floats = {Tensor::Vector<float>(weights_)};
    auto* values = floats.values.data<float>();
    floats.matrix = {values, rows, columns, columns, 1};
    if (is_transposed_) {
      floats.matrix = {values, rows, columns, 1, rows};
      for (int64_t i = 0; i < rows * columns; ++i) {
        values[i % columns * rows + i / columns] = weights_[i];
      }
    }
    if (!scales_.empty()) floats.scales = Tensor::Vector<float>(scales_);
    return ReducedWeights::Make(*GetParam(), floats, layer_.taps());
  }

  Floats Compute(int threads = 1) const {
    const auto weights = Reduce();
    EXPECT_NE(weights, nullptr);
    Floats output = residual_.empty() ? Floats(output_size(), NAN) : residual_;
    if (weights == nullptr) return output;
    ThreadPool pool(threads);
    simd::Epilogue epilogue = {.bias = bias_.empty() ? nullptr : bias_.data(),
                               .residual = residual_.empty() ? nullptr : residual_.data(),
                               .activation = activation_,
                               .slopes = slopes_.data()};
    if (!layer_.is_pointwise()) {
      ConvolveReduced(layer_, input_.data(), *weights, epilogue, output.data(), pool);
      return output;
    }
    if (!residual_.empty()) epilogue.residual = output.data();
    const int64_t channels = layer_.inputs;
    MultiplyReduced(
        {.rows = layer_.batch * layer_.output_pixels(),
         .left = {.data = input_.data(), .row_stride = channels, .run_length = channels},
         .output = output.data(),
         .output_stride = layer_.outputs,
         .epilogue = epilogue},
        *weights, pool);
    return output;
  }

  std::vector<double> Exact() const {
    const std::vector<double> input(input_.begin(), input_.end());
    const std::vector<double> weights(weights_.begin(), weights_.end());
    std::vector<double> output(output_size());
    ThreadPool pool(1);
    ConvolvePlainly(layer_, input.data(), weights.data(), output.data(), pool);
    for (size_t i = 0; i < output.size(); ++i) {
      const size_t column = i % layer_.outputs;
      double& y = output[i];
      if (!scales_.empty()) y *= scales_[column];
      y += (bias_.empty() ? 0 : bias_[column]) + (residual_.empty() ? 0 : residual_[i]);
      if (y < 0 && activation_ == simd::Activation::kClamp) y = 0;
      if (y < 0 && activation_ == simd::Activation::kPrelu) y *= slopes_[column];
    }
    return output;
  }

  // A product and a convolution of three items each.
  static std::vector<Convolution> SmallBatches() {
    const simd::Slide slide = {.input = 6, .output = 6, .filter = 3, .padding = 1};
    return {ProductOf(3, 200, 70),
            {.batch = 3, .height = slide, .width = slide, .inputs = 40, .outputs = 24}};
  }

  std::mt19937 random_{18};
  Convolution layer_;
  Floats input_;
  Floats weights_;
  Floats scales_;
  Floats bias_;
  Floats residual_;
  Floats slopes_;
  bool is_transposed_ = false;
  simd::Activation activation_ = simd::Activation::kNone;
};

TEST_P(ReducedTest, ProductsOfAnyShapeAreClose) {
  for (int round = 0; round < 60; ++round) {
    Start(ProductOf(round % 30 + 1, Between(9, 300), Between(60, 140)));
    is_transposed_ = Between(0, 1) == 0;
    ChooseEpilogue();
    EXPECT_LT(RelativeError(Compute(1 + round % 3), Exact()), tolerance()) << "round " << round;
  }
}

TEST_P(ReducedTest, LargeProductsGoInBandsAndBlocks) {
  for (const Convolution& layer :
       {ProductOf(100, 4100, 70), ProductOf(900, 40, 33), ProductOf(1, 300, 333)}) {
    Start(layer);
    ChooseEpilogue();
    EXPECT_LT(RelativeError(Compute(2), Exact()), tolerance());
  }
}

TEST_P(ReducedTest, ConvolutionsOfAnyShapeAreClose) {
  for (int round = 0; round < 40; ++round) {
    Start({.batch = Between(1, 2),
           .height = RandomSlide(round % 4 == 0 ? 30 : 4),
           .width = RandomSlide(round % 5 == 0 ? 130 : 16),
           .inputs = Between(8, 50),
           .outputs = Between(12, 40)});
    ChooseEpilogue();
    EXPECT_LT(RelativeError(Compute(1 + round % 3), Exact()), tolerance()) << "round " << round;
  }
}

TEST_P(ReducedTest, OutlierChannelsDoNotDrownTheOthers) {
  for (const float weight_scale : {1.0F, 1e-4F, 0.0F}) {
    Start(ProductOf(8, 384, 96));
    for (const int64_t channel : {5, 200}) {
      for (int64_t row = 0; row < 8; ++row) input_[row * 384 + channel] *= 1e4F;
      for (int64_t column = 0; column < 96; ++column) {
        weights_[channel * 96 + column] *= weight_scale;
      }
    }
    EXPECT_LT(RelativeError(Compute(), Exact()), tolerance()) << weight_scale;
  }
}

TEST_P(ReducedTest, EachColumnKeepsItsOwnAccuracy) {
  Start(ProductOf(8, 256, 96));
  scales_.resize(96);
  for (int64_t column = 0; column < 96; ++column) {
    const float size = column == 7 ? 1e5F : std::ldexp(1.0F, static_cast<int>(Between(-8, 0)));
    for (int64_t k = 0; k < 256; ++k) weights_[k * 96 + column] *= size;
    scales_[column] = 1 / size;
  }
  EXPECT_LT(RelativeError(Compute(), Exact()), tolerance());
}

TEST_P(ReducedTest, WhatAllColumnsShareIsKeptInFloat) {
  Start(ProductOf(20, 64, 1100));
  const Floats common = Normal(64);
  for (size_t i = 0; i < weights_.size(); ++i) weights_[i] += 2 * common[i / 1100];
  ASSERT_TRUE(Reduce()->common_column.has_value());
  EXPECT_LT(RelativeError(Compute(2), Exact()), tolerance() / 2);
  input_[0] = kInfinity;
  const Floats got = Compute();
  for (int column = 0; column < 1100; ++column)
    ASSERT_EQ(got[column], kInfinity * weights_[column]);
}

TEST_P(ReducedTest, OneItemNeverAffectsAnother) {
  for (const Convolution& layer : SmallBatches()) {
    Start(layer);
    const Floats before = Compute();
    const auto item = std::ssize(before) / 3;
    for (const float value : {1e20F, 3e38F, kInfinity, NAN}) {
      input_[input_.size() / 2] = value;
      const Floats after = Compute();
      EXPECT_TRUE(std::equal(before.begin(), before.begin() + item, after.begin())) << value;
      EXPECT_TRUE(std::equal(before.end() - item, before.end(), after.end() - item)) << value;
    }
  }
}

TEST_P(ReducedTest, NanAndInfinityComeThroughAsInFloat) {
  for (const Convolution& layer : SmallBatches()) {
    for (const float value : {kInfinity, -kInfinity, NAN}) {
      Start(layer);
      ChooseEpilogue();
      input_[input_.size() / 2 + 3] = value;
      Floats got = Compute();
      std::vector<double> wanted = Exact();
      int not_finite = 0;
      for (size_t i = 0; i < got.size(); ++i) {
        if (std::isfinite(wanted[i])) continue;
        ++not_finite;
        ASSERT_TRUE(std::isnan(wanted[i]) ? std::isnan(got[i]) : got[i] == wanted[i]) << i;
        wanted[i] = got[i] = 0;
      }
      EXPECT_GT(not_finite, 0);
      EXPECT_LT(RelativeError(got, wanted), tolerance());
    }
  }
}

TEST_P(ReducedTest, ZerosGiveExactlyTheBias) {
  for (const Convolution& layer : SmallBatches()) {
    Start(layer);
    bias_ = Normal(layer.outputs);
    std::ranges::fill(input_, 0.0F);
    EXPECT_EQ(RelativeError(Compute(), Exact()), 0);
  }
}

TEST_P(ReducedTest, Int8DeclinesWeightsThatItWouldSpoil) {
  const auto is_taken_after = [&](const auto& change) {
    Start(ProductOf(1, 64, 600));
    for (size_t i = 0; i < weights_.size(); ++i) weights_[i] = change(weights_[i], i);
    return Reduce() != nullptr;
  };
  EXPECT_TRUE(is_taken_after([](float w, size_t i) { return i % 2 == 0 ? w : 0; }));
  EXPECT_NE(is_taken_after([](float w, size_t) { return std::abs(w); }), is_int8());
  EXPECT_NE(is_taken_after([](float w, size_t i) { return i % 23 == 0 ? w : 0; }), is_int8());
  EXPECT_NE(is_taken_after([](float w, size_t i) { return i == 599 ? NAN : w; }), is_int8());
  EXPECT_NE(is_taken_after([](float w, size_t i) { return i == 3 ? kInfinity : w; }), is_int8());
}

// Mixing turns a row or a column of one number into levels that are all at the limit.
TEST_P(ReducedTest, TheLargestLevelsDoNotSaturate) {
  if (!is_int8()) GTEST_SKIP() << "only sums of integers could";
  const ReducedKernel& kernel = *GetParam();
  constexpr int64_t kChannels = simd::kMaxMixedChannels;
  const Floats ones(kChannels, 1);
  for (const float sign : {1.0F, -1.0F}) {
    Floats row(kChannels);
    row[0] = sign;
    Floats words(kChannels);
    Floats scratch(simd::kLeastScratch);
    float step = 0;
    ASSERT_TRUE(kernel.pack_rows({row.data(), 0, 1, kChannels, words.data(), kernel.chunk_words,
                                  ones.data(), scratch.data(), &step}));
    Floats column(kChannels);
    column[0] = 1;
    Floats levels(kChannels / 4);
    const float scale = kernel.pack_column(column.data(), 1, kChannels, ones.data(), levels.data());
    const auto level = static_cast<int32_t>(std::lround(1 / scale));
    ASSERT_GE(level, 64);
    Floats panel((kChannels / 4 + 1) * kernel.panel_width, levels[0]);
    panel[0] = std::bit_cast<float>(static_cast<int32_t>(kChannels) * -kernel.level_offset * level);
    float result = 0;
    kernel.multiply({.rows = 1,
                     .columns = 1,
                     .words = words.data(),
                     .plane_words = kernel.chunk_words,
                     .steps = &step,
                     .chunks = kChannels / simd::kChunkChannels,
                     .taps = simd::LeftOperand::kOneRun,
                     .panels = panel.data(),
                     .column_scales = ones.data(),
                     .output = &result});
    EXPECT_FLOAT_EQ(result, sign * level * kChannels);
  }
}

INSTANTIATE_TEST_SUITE_P(Kernels, ReducedTest, testing::ValuesIn(RunnableKernels()));

#ifdef __x86_64__
// Only descriptions are read, so this runs on any processor.
TEST(ReducedChoiceTest, TakesOnlyWhatIsPermittedAndFaster) {
  using enum simd::Feature;
  using enum Precision;
  const auto wide = simd::LoopsFor<simd::ReducedLoops>(simd::InstructionSet::kAvx512).kernels;
  const auto avx2 = simd::LoopsFor<simd::ReducedLoops>(simd::InstructionSet::kAvx2).kernels;
  const Processor zen = {wide, {kAvx512Vnni, kAvx512Bf16, kFastBFloat16}};
  const Processor xeon = {wide, {kAvx512Vnni, kAvx512Bf16}};
  const auto choice = [](const Processor& processor, Precision permitted, LayerShape layer) {
    const ReducedKernel* kernel = ChooseReducedKernel(layer, permitted, 1, processor);
    return kernel != nullptr ? kernel->name : "float";
  };
  const LayerShape large = {1, 768, 768};
  EXPECT_EQ(choice(zen, kFloat32, large), "float");
  EXPECT_EQ(choice(zen, kBFloat16, large), "bfloat16");
  EXPECT_EQ(choice(zen, kInt8, large), "int8");
  EXPECT_EQ(choice(zen, kInt8, {9, 16, 16}), "bfloat16");
  EXPECT_EQ(choice(zen, kInt8, {9, 3, 128}), "float");
  EXPECT_EQ(choice(zen, kInt8, {1, 16, 16}), "float");
  EXPECT_EQ(choice(zen, kInt8, {1, 200'000, 64}), "bfloat16");
  EXPECT_EQ(choice(xeon, kBFloat16, large), "bfloat16 weights");
  EXPECT_EQ(choice(xeon, kBFloat16, {1, 128, 128}), "float");
  EXPECT_EQ(choice({wide, {}}, kInt8, large), "bfloat16 weights");
  EXPECT_EQ(choice({avx2, {kAvxVnni}}, kInt8, large), "int8");
  EXPECT_EQ(choice({avx2, {}}, kInt8, large), "int8 without VNNI");

  const ReducedKernel& streaming = *ChooseReducedKernel(large, kBFloat16, 1, xeon);
  EXPECT_TRUE(ReductionPays(streaming, large, {.rows = 2}));
  EXPECT_FALSE(ReductionPays(streaming, large, {.rows = 200}));
  const LayerShape filter = {9, 256, 256};
  const ReducedKernel& dots = *ChooseReducedKernel(filter, kBFloat16, 1, zen);
  EXPECT_TRUE(ReductionPays(dots, filter, {.taps = 9}));
  EXPECT_FALSE(ReductionPays(dots, filter, {.taps = 9, .winograd_saving = 4}));
}
#endif

}  // namespace
}  // namespace runnel
