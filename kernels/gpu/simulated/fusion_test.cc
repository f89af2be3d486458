// The steps that remain of the patterns that only a GPU fuses, and their results.
#include <cmath>
#include <random>

#include "kernels/gpu/simulated/fixture.h"

namespace runnel::client {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pointwise;

class Fusion : public Placement {
 protected:
  Tensor Random(const Dims& dims) {
    int64_t count = 1;
    for (const int64_t dim : dims) count *= dim;
    std::vector<float> values(count);
    for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(random_);
    return Floats(dims, values);
  }

  // Its first axis is declared open.
  TF_Output Fed(const Dims& dims) {
    Dims declared = dims;
    declared[0] = -1;
    inputs_.emplace_back(graph_.ShapedPlaceholder(declared), Random(dims));
    return inputs_.back().first;
  }

  TF_Output Cast(TF_Output x, TF_DataType type) {
    TF_OperationDescription* cast = graph_.Describe("Cast", {x});
    TF_SetAttrType(cast, "DstT", type);
    return Graph::Finish(cast);
  }

  TF_Output Einsum(const std::string& equation, const Outputs& operands) {
    TF_OperationDescription* einsum = graph_.Describe("Einsum");
    TF_AddInputList(einsum, operands.data(), 2);
    TF_SetAttrString(einsum, "equation", equation.data(), equation.size());
    return Graph::Finish(einsum);
  }

  TF_Output Convolution(const char* op, const Outputs& inputs, const std::string& format) {
    TF_OperationDescription* convolution = graph_.Describe(op, inputs);
    const Dims strides(format.size(), 1);
    TF_SetAttrIntList(convolution, "strides", strides.data(), static_cast<int>(strides.size()));
    TF_SetAttrString(convolution, "padding", "SAME", 4);
    TF_SetAttrString(convolution, "data_format", format.data(), format.size());
    return Graph::Finish(convolution);
  }

  TF_Output Transposed(TF_Output x, const std::vector<int32_t>& order) {
    return graph_.Op("Transpose", {x, graph_.Const(Ints({std::ssize(order)}, order))});
  }

  // The ops that a warm run takes, but for copies. Each run's result must be the CPU's.
  std::vector<std::string> StepsOf(TF_Output y, float tolerance = 1e-5F) {
    Session on_cpu(graph_, "device_count { key: 'GPU' value: 0 }");
    const std::vector<float> expected = FloatsOf(on_cpu.Run(inputs_, {y})[0]);
    Session session(graph_);
    for (int run = 0; run < 3; ++run) {
      const std::vector<Tensor> results = session.Run(inputs_, {y});
      EXPECT_OK(session.status);
      EXPECT_THAT(FloatsOf(results[0]), Pointwise(FloatNear(tolerance), expected));
    }
    const Buffer metadata;
    session.Run(inputs_, {y}, {}, Buffer(Proto("RunOptions", "trace_level: FULL_TRACE")), metadata);
    const std::string text = metadata.Text("RunMetadata");
    std::vector<std::string> steps;
    for (size_t at = text.find("timeline_label"); at != std::string::npos;
         at = text.find("timeline_label", at)) {
      at = text.find(" = ", at) + 3;
      steps.push_back(text.substr(at, text.find('(', at) - at));
    }
    std::erase(steps, "_Transfer");
    return steps;
  }

  std::mt19937 random_{1};
  Session::Feeds inputs_;
};

TEST_F(Fusion, AttentionByEinsumIsOneStep) {
  const TF_Output query = Fed({2, 5, 3, 8});
  const TF_Output scores = Einsum("aecd,abcd->acbe", {Fed({2, 7, 3, 8}), query});
  const TF_Output shares = graph_.Op("Softmax", {graph_.Op("AddV2", {Fed({2, 1, 1, 7}), scores})});
  EXPECT_THAT(StepsOf(Einsum("acbe,aecd->abcd", {shares, Fed({2, 7, 3, 4})})),
              ElementsAre("_Attention"));
}

TEST_F(Fusion, AttentionByBatchedProductsTakesInItsTransposes) {
  const TF_Output query = Transposed(Fed({2, 5, 3, 8}), {0, 2, 1, 3});
  const TF_Output key = Transposed(Fed({2, 7, 3, 8}), {0, 2, 3, 1});
  const TF_Output value = Transposed(Fed({2, 7, 3, 8}), {0, 2, 1, 3});
  TF_Output scores = graph_.Op("BatchMatMulV2", {query, key});
  scores = graph_.Op("RealDiv", {scores, graph_.Float(3)});
  scores = graph_.Op("AddV2", {scores, Fed({2, 1, 5, 7})});
  const TF_Output shares =
      graph_.Op("Softmax", {graph_.Op("AddV2", {scores, graph_.Float(1e-9F)})});
  EXPECT_THAT(StepsOf(Transposed(graph_.Op("BatchMatMulV2", {shares, value}), {0, 2, 1, 3})),
              ElementsAre("_Attention"));
}

TEST_F(Fusion, AttentionInMixedPrecisionTakesInItsCasts) {
  const TF_Output x = Cast(Fed({2, 5, 8}), TF_BFLOAT16);
  const TF_Output shares = graph_.Op("Softmax", {Cast(Einsum("bid,bjd->bij", {x, x}), TF_FLOAT)});
  EXPECT_THAT(
      StepsOf(Cast(Einsum("bij,bjd->bid", {Cast(shares, TF_BFLOAT16), x}), TF_FLOAT), 0.02F),
      ElementsAre("Cast", "_Attention", "Cast"));
}

TEST_F(Fusion, WhatOnlyLooksLikeAttentionIsLeft) {
  const auto attend = [&](int64_t depth, const char* mix, bool scales_bias) {
    TF_Output scores = Einsum("bid,bjd->bij", {Fed({2, 4, depth}), Fed({2, 4, depth})});
    scores = graph_.Op("AddV2", {scores, Fed({2, 4, 4})});
    if (scales_bias) scores = graph_.Op("Mul", {scores, graph_.Float(2)});
    return StepsOf(Einsum(mix, {graph_.Op("Softmax", {scores}), Fed({2, 4, 4})}));
  };
  EXPECT_THAT(attend(4, "bij,bjd->bid", false), ElementsAre("_Attention"));
  EXPECT_THAT(attend(6, "bij,bjd->bid", false), Contains("Softmax"));
  EXPECT_THAT(attend(4, "bij,bid->bjd", false), Contains("Softmax"));
  EXPECT_THAT(attend(4, "bij,bjd->bid", true), Contains("Softmax"));
}

TEST_F(Fusion, NarrowFloatsGetEpiloguesChainsAndNorms) {
  for (const TF_DataType type : {TF_HALF, TF_BFLOAT16}) {
    const auto constant = [&](const Dims& dims) { return Cast(graph_.Const(Random(dims)), type); };
    const auto mean = [&](TF_Output x) {
      TF_OperationDescription* op = graph_.Describe("Mean", {x, graph_.Const(Int(-1))});
      TF_SetAttrBool(op, "keep_dims", 1);
      return Graph::Finish(op);
    };
    const TF_Output x = Cast(Fed({1, 3, 3, 8}), type);
    TF_Output y = Convolution("Conv2D", {x, constant({3, 3, 8, 8})}, "NHWC");
    y = graph_.Op("Relu", {graph_.Op("BiasAdd", {y, constant({8})})});
    y = graph_.Op("AddV2", {graph_.Op("BatchMatMulV2", {y, constant({8, 8})}), x});
    const TF_Output centred = graph_.Op("Sub", {y, mean(y)});
    const TF_Output variance = mean(graph_.Op("Square", {centred}));
    const TF_Output epsilon = Cast(graph_.Float(0.5F), type);
    y = graph_.Op("Mul", {centred, graph_.Op("Rsqrt", {graph_.Op("AddV2", {variance, epsilon})})});
    y = Cast(graph_.Op("Abs", {graph_.Op("Mul", {y, constant({8})})}), TF_FLOAT);
    EXPECT_THAT(StepsOf(y, 0.05F), ElementsAre("Cast", "_FusedConvolution", "_FusedProduct",
                                               "_LayerNorm", "_FusedElementwise"));
  }
}

TEST_F(Fusion, AScaleThatCannotBeFoldedSpoilsNoOtherFusion) {
  const TF_Output product = graph_.Op("MatMul", {Fed({3, 4}), graph_.Const(Random({4, 2}))});
  const TF_Output huge = graph_.Op("RealDiv", {product, graph_.Const(Floats({2}, {0, 2}))});
  EXPECT_THAT(StepsOf(graph_.Op("Relu6", {huge})), ElementsAre("_FusedProduct"));
}

TEST_F(Fusion, ADepthwiseConvolutionTakesPreparedWeights) {
  TF_Output y =
      Convolution("Conv2D", {Fed({2, 5, 6, 8}), graph_.Const(Random({3, 3, 1, 8}))}, "NHWC");
  y = graph_.Op("Relu6", {graph_.Op("Mul", {y, graph_.Const(Random({8}))})});
  EXPECT_THAT(StepsOf(y), ElementsAre("_FusedConvolution"));
}

TEST_F(Fusion, AConstantFilterIsReorderedOnce) {
  const auto filter = [&](const Dims& dims) { return graph_.Const(Random(dims)); };
  for (const TF_Output y :
       {Convolution("Conv2D", {Fed({2, 3, 5, 4}), filter({3, 2, 3, 6})}, "NCHW"),
        Convolution("Conv3D", {Fed({1, 2, 3, 4, 3}), filter({2, 2, 3, 3, 5})}, "NDHWC"),
        Convolution("Conv3D", {Fed({1, 2, 3, 4, 3}), filter({1, 1, 1, 3, 5})}, "NDHWC")}) {
    EXPECT_THAT(StepsOf(y), ElementsAre("_ReorderedConvolution"));
  }
  for (const int64_t size : {1, 3}) {
    const Outputs inputs = {graph_.Const(Ints({4}, {2, 5, 4, 3})), filter({size, size, 3, 6}),
                            Fed({2, 5, 4, 6})};
    EXPECT_THAT(StepsOf(Convolution("Conv2DBackpropInput", inputs, "NHWC")),
                ElementsAre("_ReorderedConvolutionBackpropInput"));
  }
  EXPECT_THAT(StepsOf(Convolution("Conv2D", {Fed({2, 3, 5, 4}), Fed({3, 2, 3, 6})}, "NCHW")),
              Not(Contains(HasSubstr("Reordered"))));
}

}  // namespace
}  // namespace runnel::client
