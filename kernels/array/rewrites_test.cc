// Each rewrite fires on its pattern and leaves near misses alone. rewrites.optest has the results.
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

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Not;

class ArrayRewritesTest : public testing::Test {
 protected:
  // A fed tensor, in which each unknown dimension is 2.
  Value Feed(const Shape& declared) {
    const Value value = builder_.Apply(
        "Placeholder", {}, {{"dtype", DType::kFloat}, {"shape", PartialShape(declared)}});
    Shape shape = declared;
    std::ranges::replace(shape, kUnknownDim, 2);
    feeds_.push_back(GraphBuilder::Unwrap(value));
    values_.push_back(Tensor::Zeros(DType::kFloat, shape));
    return value;
  }

  Value Int(int64_t number) { return builder_.Int(number); }
  Value Ints(const Shape& numbers) { return builder_.Ints(numbers); }
  Value Paddings(const Shape& amounts) {
    return builder_.Constant(IntTensor(DType::kInt32, {amounts.rank() / 2, 2}, amounts));
  }

  Value Transpose(Value x, const Shape& order) { return Apply("Transpose", {x, Ints(order)}); }
  Value Reshape(Value x, const Shape& shape) { return Apply("Reshape", {x, Ints(shape)}); }
  Value Dim(Value x, int axis) {
    return Apply("GatherV2", {Apply("Shape", {x}), Int(axis), Int(0)});
  }

  // The ops that compute `result` in a second run, which leaves out hoisted work.
  std::vector<std::string> OpsFor(Value result) {
    EXPECT_EQ(builder_.status(), OkStatus());
    const std::vector<Output> fetches = {GraphBuilder::Unwrap(result)};
    std::vector<const Tensor*> values;
    for (const Tensor& value : values_) values.push_back(&value);
    std::vector<Tensor> fetched(1);
    std::vector<StepRecord> trace;
    const std::unique_ptr<Session> session = Session::Create(graph_, {.num_threads = 1});
    for (int run = 0; run < 2; ++run) {
      trace.clear();
      EXPECT_EQ(session->Run({feeds_, fetches}, values, fetched, {.trace = &trace}), OkStatus());
    }
    std::vector<std::string> ops;
    for (const StepRecord& step : trace) ops.push_back(step.op_name);
    return ops;
  }

 private:
  std::shared_ptr<Graph> graph_ = std::make_shared<Graph>();
  ShapeRefiner shapes_{*graph_};
  GraphBuilder builder_{*graph_, shapes_, graph_->library(), "case"};
  std::vector<Output> feeds_;
  std::vector<Tensor> values_;
};

TEST_F(ArrayRewritesTest, DropsOpsThatChangeNothing) {
  const Value x = Feed({2, 3});
  EXPECT_THAT(OpsFor(Reshape(x, {2, 3})), IsEmpty());
  EXPECT_THAT(OpsFor(Apply("BroadcastTo", {x, Ints({2, 3})})), IsEmpty());
  EXPECT_THAT(OpsFor(Apply("Tile", {x, Ints({1, 1})})), IsEmpty());
  EXPECT_THAT(OpsFor(Apply("Pad", {x, Paddings({0, 0, 0, 0})})), IsEmpty());
  EXPECT_THAT(OpsFor(Apply("Slice", {x, Ints({0, 0}), Ints({2, -1})})), IsEmpty());
  EXPECT_THAT(OpsFor(Apply("StridedSlice", {x, Ints({0}), Ints({9}), Ints({1})})), IsEmpty());
  EXPECT_THAT(OpsFor(Apply("EnsureShape", {x}, {{"shape", PartialShape::OfRank(2)}})), IsEmpty());
  EXPECT_THAT(OpsFor(Transpose(x, {0, 1})), IsEmpty());
}

TEST_F(ArrayRewritesTest, KeepsOpsThatMayChangeSomething) {
  const Value x = Feed({kUnknownDim, 3});
  EXPECT_THAT(OpsFor(Reshape(x, {2, 3})), ElementsAre("Reshape"));
  EXPECT_THAT(OpsFor(Apply("BroadcastTo", {x, Ints({2, 3})})), ElementsAre("BroadcastTo"));
  EXPECT_THAT(OpsFor(Apply("Tile", {x, Ints({1, 2})})), ElementsAre("Tile"));
  EXPECT_THAT(OpsFor(Apply("Pad", {x, Paddings({0, 0, 0, 1})})), ElementsAre("Pad"));
  EXPECT_THAT(OpsFor(Apply("Slice", {x, Ints({0, 0}), Ints({2, -1})})), ElementsAre("Slice"));
  EXPECT_THAT(OpsFor(Apply("StridedSlice", {x, Ints({0}), Ints({9}), Ints({1})})),
              ElementsAre("StridedSlice"));
  EXPECT_THAT(OpsFor(Apply("EnsureShape", {x}, {{"shape", PartialShape{2, 3}}})),
              ElementsAre("EnsureShape"));
}

TEST_F(ArrayRewritesTest, MergesReshapesThatCannotFail) {
  const Value x = Feed({2, 3, 4});
  EXPECT_THAT(OpsFor(Reshape(Reshape(x, {24}), {-1, 2})), ElementsAre("Reshape"));
  EXPECT_THAT(OpsFor(Apply("Squeeze", {Apply("ExpandDims", {x, Int(1)})})), IsEmpty());
  EXPECT_THAT(OpsFor(Reshape(Reshape(Feed({kUnknownDim, 3}), {6}), {3, 2})),
              ElementsAre("Reshape", "Reshape"));
}

TEST_F(ArrayRewritesTest, SimplifiesTransposes) {
  const Value x = Feed({2, 3, 4});
  EXPECT_THAT(OpsFor(Transpose(Transpose(x, {1, 2, 0}), {2, 0, 1})), IsEmpty());
  EXPECT_THAT(OpsFor(Transpose(Transpose(x, {1, 0, 2}), {0, 2, 1})), ElementsAre("Transpose"));
  EXPECT_THAT(OpsFor(Transpose(Feed({2, 1, 3}), {1, 0, 2})), ElementsAre("Reshape"));
}

TEST_F(ArrayRewritesTest, FoldsWhatIsKnownOfAShape) {
  const Value x = Feed({kUnknownDim, 6});
  EXPECT_THAT(OpsFor(Apply("Rank", {x})), IsEmpty());
  EXPECT_THAT(OpsFor(Dim(x, 1)), IsEmpty());
  EXPECT_THAT(OpsFor(Dim(x, 0)), ElementsAre("Shape", "GatherV2"));
  EXPECT_THAT(OpsFor(Apply("ShapeN", {x, Feed({3})})), ElementsAre("Shape"));
  EXPECT_THAT(OpsFor(Apply("ZerosLike", {Feed({3})})), Not(Contains("ZerosLike")));
  EXPECT_THAT(OpsFor(Apply("ZerosLike", {x})), ElementsAre("ZerosLike"));
}

TEST_F(ArrayRewritesTest, FoldsATargetThatRepeatsTheUnknownDimension) {
  const Value x = Feed({kUnknownDim, 6});
  const auto split_rows_like = [&](Value like) {
    return Apply("Reshape", {x, Apply("Pack", {Dim(like, 0), Int(2), Int(3)})});
  };
  EXPECT_THAT(OpsFor(split_rows_like(x)), ElementsAre("Reshape"));
  EXPECT_THAT(OpsFor(split_rows_like(Feed({kUnknownDim}))), Contains("Pack"));
}

}  // namespace
}  // namespace runnel
