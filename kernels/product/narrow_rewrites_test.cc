// Narrow layers compile to one step each, whose weights were prepared beforehand.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "core/graph/autodiff/graph_builder.h"
#include "core/runtime/session.h"

namespace runnel {
namespace {

using ::testing::ElementsAre;

// The ops in a second run of layer(x, weights), where x is fed and the weights are constant.
template <typename Layer>
std::vector<std::string> StepsOf(const Tensor& x, const Shape& weights, const Layer& layer) {
  const auto graph = std::make_shared<Graph>();
  ShapeRefiner shapes(*graph);
  GraphBuilder builder(*graph, shapes, graph->library(), "layer");
  const Value input =
      builder.Apply("Placeholder", {}, {{"dtype", x.dtype()}, {"shape", PartialShape(x.shape())}});
  const Value output = layer(input, builder.Constant(Tensor::Zeros(x.dtype(), weights)));
  const std::vector<Output> feeds = {GraphBuilder::Unwrap(input)};
  const std::vector<Output> fetches = {GraphBuilder::Unwrap(output)};
  const std::vector<const Tensor*> values = {&x};
  const std::unique_ptr<Session> session = Session::Create(graph, {});
  std::vector<Tensor> fetched(1);
  std::vector<StepRecord> trace;
  EXPECT_TRUE(session->Run({feeds, fetches}, values, fetched, {}).ok());
  EXPECT_TRUE(session->Run({feeds, fetches}, values, fetched, {.trace = &trace}).ok());
  std::vector<std::string> steps(trace.size());
  std::ranges::transform(trace, steps.begin(), &StepRecord::op_name);
  return steps;
}

TEST(NarrowRewritesTest, NarrowFloatsGetEpilogues) {
  const auto dense = [](Value x, Value weights) {
    const Value y = Apply("MatMul", {x, weights}) + x;
    return y * Apply("Sigmoid", {y});
  };
  const auto convolution = [](Value x, Value filter) {
    const AttrMap attrs = {{"strides", std::vector<int64_t>(4, 1)}, {"padding", "SAME"}};
    return Apply("Relu", {Apply("Conv2D", {x, filter}, attrs)});
  };
  for (const DType type : {DType::kHalf, DType::kBFloat16}) {
    EXPECT_THAT(StepsOf(Tensor::Zeros(type, {3, 8}), {8, 8}, dense), ElementsAre("_FusedProduct"));
    EXPECT_THAT(StepsOf(Tensor::Zeros(type, {1, 5, 5, 2}), {3, 3, 2, 8}, convolution),
                ElementsAre("_FusedConvolution"));
  }
}

TEST(NarrowRewritesTest, BytesArePackedOnceIfTheirSumsFitTheKernels) {
  const auto steps = [](DType sums) {
    return StepsOf(Tensor::Zeros(DType::kInt8, {2, 3, 8}), {8, 8}, [&](Value x, Value weights) {
      return Apply("BatchMatMulV3", {x, weights}, {{"Tout", sums}});
    });
  };
  EXPECT_THAT(steps(DType::kInt32), ElementsAre("_IntegerProduct"));
  EXPECT_THAT(steps(DType::kInt64), ElementsAre("BatchMatMulV3"));
}

}  // namespace
}  // namespace runnel
