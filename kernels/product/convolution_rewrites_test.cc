// Convolutions take in the work around them, and give what the separate ops do.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <string>
#include <vector>

#include "kernels/testing/formulas/formulas.h"

namespace runnel {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Not;

constexpr char kFused[] = "_FusedConvolution";
constexpr char kAssembled[] = "_AssembleAndMultiply";
constexpr double kTolerance = 1e-4;

Value Convolve(Formulas& f, Value x, int64_t outputs, int64_t side = 1) {
  const Value filter = f.Constant({side, side, x.shape().dim(3), outputs}) * 0.25;
  return Apply("Conv2D", {x, filter},
               {{"strides", std::vector<int64_t>(4, 1)}, {"padding", "SAME"}});
}

Value Concat(std::vector<Value> parts, int axis = -1) {
  parts.push_back(parts[0].builder->Int(axis));
  return Apply("ConcatV2", parts);
}

Value Normalize(Formulas& f, Value x) {
  const Shape channels = {x.shape().dim(3)};
  return Apply("Relu", {x * f.Constant(channels) + f.Constant(channels)});
}

TEST(AssemblyTest, DenseBlocksConcatenateNothing) {
  for (const int64_t side : {0, 3, 40}) {
    Formulas f;
    Value x = f.Feed({2, side, 11, 70}, {-1, -1, 11, 70});
    for (int layer = 0; layer < 2; ++layer) x = Concat({x, Convolve(f, Normalize(f, x), 67)});
    EXPECT_THAT(f.OpsFor({Normalize(f, x)}, kTolerance),
                ElementsAre(kAssembled, kAssembled, "_AssembleChannels"));
  }
}

TEST(AssemblyTest, ReadsPartsOfSplitsInPlace) {
  Formulas f;
  const Value x = f.Feed({1, 5, 4, 18});
  const std::vector<Value> thirds =
      x.builder->ApplyAll("Split", 3, {x.builder->Int(3), x}, {{"num_split", 3}});
  const std::vector<Value> uneven = x.builder->ApplyAll(
      "SplitV", 2, {x, f.Ints({5, 13}), x.builder->Int(-1)}, {{"num_split", 2}});
  const Value y = Convolve(f, Concat({thirds[2], uneven[1], thirds[0]}, 3), 7) + f.Constant({7});
  EXPECT_THAT(f.OpsFor({y * Apply("Sigmoid", {y})}), ElementsAre(kAssembled));
}

TEST(AssemblyTest, TakesBatchNormAndKeepsNan) {
  Formulas f;
  Tensor pixels = f.Random({1, 3, 3, 5});
  pixels.data<float>()[7] = std::numeric_limits<float>::quiet_NaN();
  const Value normal = Apply(
      "FusedBatchNormV3",
      {f.FeedOf(pixels), f.Constant({5}), f.Constant({5}), f.Constant({5}), f.Constant({5}) + 3},
      {{"is_training", false}});
  EXPECT_THAT(f.OpsFor({Convolve(f, Apply("Relu6", {normal}), 9)}), ElementsAre(kAssembled));
}

TEST(AssemblyTest, LeavesOtherAxesAloneAndChecksShapes) {
  Formulas f;
  const Value x = f.Feed({1, 3, 3, 5});
  EXPECT_THAT(f.OpsFor({Convolve(f, Concat({x, x}, 1), 9)}), ElementsAre("ConcatV2", kFused));
  EXPECT_THAT(f.OpsFor({Convolve(f, Concat({x, x}), 9, 3)}), ElementsAre("ConcatV2", kFused));
  const PartialShape open = {1, -1, -1, 5};
  const Value misfit = Concat({f.Feed({1, 2, 3, 5}, open), f.Feed({1, 3, 2, 5}, open)});
  EXPECT_EQ(f.ErrorFor(Convolve(f, misfit, 9)).code(), StatusCode::kInvalidArgument);
}

TEST(ConvolutionRewritesTest, AbsorbsHardSwishInAnySpelling) {
  Formulas f;
  const Value x = Convolve(f, f.Feed({1, 4, 4, 30}), 19);
  const auto relu6 = [](Value y) { return Apply("Relu6", {y}); };
  const Value clipped = Apply("ClipByValue", {x / 6 + 0.5, ScalarLike(x, 0), ScalarLike(x, 1)});
  const Value bounded = Apply(
      "Maximum", {Apply("Minimum", {x * (1.0 / 6) + 0.5, ScalarLike(x, 1)}), ScalarLike(x, 0)});
  for (const Value y : {x * (relu6(x + 3) / 6), relu6(3 + x) * x * (1.0 / 6), x / 6 * relu6(x + 3),
                        x * relu6(x + 3) / 6, x * clipped, bounded * x}) {
    EXPECT_THAT(f.OpsFor({y}), ElementsAre(kFused));
  }
  for (const Value y : {x * relu6(x + 3), x * relu6(x + 2) / 6, x * relu6(x + 3) / -6,
                        (x + 1) * relu6(x + 3) / 6, x * Apply("Relu", {x + 3}) / 6}) {
    EXPECT_THAT(f.OpsFor({y}), Contains("_FusedElementwise"));
  }
}

TEST(ConvolutionRewritesTest, AveragesBeforeAPointwiseConvolution) {
  Formulas f;
  const Value x = f.Feed({2, 7, 6, 5});
  const auto pool = [](std::string_view op, Value y) {
    const std::vector<int64_t> two = {1, 2, 2, 1};
    return Apply(op, {y}, {{"ksize", two}, {"strides", two}, {"padding", "SAME"}});
  };
  EXPECT_THAT(f.OpsFor({pool("AvgPool", Convolve(f, x, 16))}), ElementsAre("AvgPool", kFused));
  EXPECT_THAT(f.OpsFor({pool("AvgPool", Convolve(f, x, 16, 3))}), ElementsAre(kFused, "AvgPool"));
  EXPECT_THAT(f.OpsFor({pool("MaxPool", Convolve(f, x, 16))}), ElementsAre(kFused, "MaxPool"));
}

Value Resize(std::string_view op, Value x, const Shape& size) {
  return Apply(op, {x, x.builder->Ints(size)}, {{"half_pixel_centers", true}});
}

// As tf.repeat does it.
Value Repeat(Value x, int axis, int64_t times) {
  Shape multiples = Shape::Filled(5, 1);
  multiples[axis + 1] = times;
  Shape shape = x.shape().dims();
  shape[axis] *= times;
  const Value expanded = Apply("ExpandDims", {x, x.builder->Int(axis + 1)});
  return Apply("Reshape",
               {Apply("Tile", {expanded, x.builder->Ints(multiples)}), x.builder->Ints(shape)});
}

TEST(ConvolutionRewritesTest, ConvolvesBeforeUpsampling) {
  Formulas f;
  const Value small = f.Feed({2, 3, 5, 64}, {-1, 3, 5, 64});
  const Value large = f.Feed({2, 9, 10, 7}, {-1, 9, 10, 7});
  EXPECT_THAT(f.OpsFor({Convolve(f, Resize("ResizeBilinear", small, {7, 11}), 9)}, kTolerance),
              ElementsAre(kFused, "ResizeBilinear"));
  EXPECT_THAT(f.OpsFor({Convolve(f, Repeat(Repeat(small, 1, 3), 2, 2), 9)}, kTolerance),
              ElementsAre(kFused, "ResizeNearestNeighbor"));

  const Value pooled = Apply("MaxPool", {Concat({large, large, f.Feed({2, 9, 10, 50})})},
                             {{"ksize", std::vector<int64_t>{1, 3, 3, 1}},
                              {"strides", std::vector<int64_t>{1, 3, 3, 1}},
                              {"padding", "SAME"}});
  const Value skip = f.Feed({2, 9, 10, 7});
  const Value joined = Concat({skip, Resize("ResizeNearestNeighbor", pooled, {9, 10}), -skip});
  const std::vector<std::string> ops =
      f.OpsFor({Apply("Relu", {Convolve(f, joined, 9) + f.Constant({9})})}, kTolerance);
  EXPECT_EQ(std::ranges::count(ops, kFused), 2);
  EXPECT_EQ(ops.back(), kFused);
}

TEST(ConvolutionRewritesTest, UpsamplesFirstWhereTheOrderMatters) {
  Formulas f;
  const Value small = f.Feed({1, 3, 5, 64});
  EXPECT_THAT(f.OpsFor({Convolve(f, Resize("ResizeBilinear", small, {6, 10}), 9, 3)}, kTolerance),
              ElementsAre("ResizeBilinear", kFused));
  EXPECT_THAT(f.OpsFor({Convolve(f, Repeat(Repeat(small, 3, 4), 1, 2), 9)}, kTolerance),
              Contains("Tile"));
  const Value other_batch = f.Feed({2, 6, 10, 3}, {-1, 6, 10, 3});
  const Value one = f.Feed({1, 3, 5, 64}, {-1, 3, 5, 64});
  const Value misfit = Concat({Resize("ResizeBilinear", one, {6, 10}), other_batch});
  EXPECT_EQ(f.ErrorFor(Convolve(f, misfit, 9)).code(), StatusCode::kInvalidArgument);
}

TEST(ConvolutionRewritesTest, FinishesADilatedConvolutionBeforeItsPixelsMove) {
  Formulas f;
  const Value x = f.Feed({4, 3, 5, 6}, {-1, -1, -1, 6});
  const Value crops = f.FeedOf(IntTensor(DType::kInt32, {2, 2}, Shape{0, 1, 2, 0}));
  const auto moved = [&] {
    return Apply("BatchToSpaceND", {Convolve(f, x, 7, 3), f.Ints({2, 2}), crops});
  };
  EXPECT_THAT(f.OpsFor({Apply("Relu", {moved() * f.Constant({7}) + f.Constant({7})})}, kTolerance),
              ElementsAre(kFused, "BatchToSpaceND"));
  EXPECT_THAT(f.OpsFor({moved() + f.Feed({1, 5, 8, 7})}, kTolerance),
              ElementsAre(kFused, "BatchToSpaceND", "AddV2"));
}

TEST(ConvolutionRewritesTest, FusesThreeDimensions) {
  Formulas f;
  const Value y = Apply("Conv3D", {f.Feed({2, 4, 5, 6, 3}), f.Constant({2, 3, 2, 3, 7})},
                        {{"strides", std::vector<int64_t>{1, 1, 2, 1, 1}}, {"padding", "SAME"}});
  const Value normal =
      Apply("FusedBatchNormV3",
            {y, f.Constant({7}), f.Constant({7}), f.Constant({7}), f.Constant({7}) + 3},
            {{"is_training", false}, {"data_format", "NDHWC"}});
  EXPECT_THAT(f.OpsFor({Apply("Relu", {normal + f.Feed({2, 4, 3, 6, 7})})}), ElementsAre(kFused));
  EXPECT_THAT(f.OpsFor({y}), Not(Contains("Conv3D")));
}

}  // namespace
}  // namespace runnel
