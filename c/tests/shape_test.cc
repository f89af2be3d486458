// Static shapes and constant evaluation.
#include "c/tests/client.h"

namespace runnel::client {
namespace {

using ::testing::ElementsAre;

class ShapeTest : public ::testing::Test {
 protected:
  TF_Output Vector(const std::vector<int32_t>& values) {
    return graph_.Const(Ints({static_cast<int64_t>(values.size())}, values));
  }

  // What is known of the value of an int32 vector, shown as a shape.
  std::string AsShape(TF_Output vector) {
    return graph_.Shape(graph_.Op("Reshape", {graph_.Placeholder(), vector}));
  }

  TF_Output Slice(TF_Output vector, int begin, int end, const char* mask = nullptr) {
    TF_OperationDescription* description =
        graph_.Describe("StridedSlice", {vector, Vector({begin}), Vector({end}), Vector({1})});
    if (mask != nullptr) TF_SetAttrInt(description, mask, 1);
    return Graph::Finish(description);
  }

  Tensor Evaluate(TF_Output output) {
    TF_Tensor* result = nullptr;
    const bool constant = TF_TryEvaluateConstant(graph_, output, &result, status_) != 0;
    EXPECT_OK(status_);
    EXPECT_EQ(constant, result != nullptr);
    return Tensor(result);
  }

  Status status_;
  Graph graph_;
};

TEST_F(ShapeTest, FollowFromTheOps) {
  const TF_Output x = graph_.ShapedPlaceholder({-1, 3});
  EXPECT_EQ(graph_.Shape(graph_.Op("MatMul", {x, graph_.ShapedPlaceholder({3, 5})})), "[?,5]");
  EXPECT_EQ(graph_.Shape(graph_.Placeholder()), "?");
  EXPECT_EQ(graph_.Shape(graph_.Const(Int(1))), "[]");
}

TEST_F(ShapeTest, MismatchFailsTheOperation) {
  const TF_Output x = graph_.ShapedPlaceholder({2, 3});
  EXPECT_EQ(Graph::TryFinish(graph_.Describe("MatMul", {x, x}, "product")), TF_INVALID_ARGUMENT);
  EXPECT_EQ(graph_.Find("product").oper, nullptr);
  EXPECT_EQ(TF_OperationOutputNumConsumers(x), 0);
  EXPECT_EQ(graph_.Shape(graph_.Op("Shape", {x}, "product")), "[2]");
}

TEST_F(ShapeTest, CanBeRefinedButNotContradicted) {
  const TF_Output x = graph_.Placeholder();
  TF_GraphSetTensorShape(graph_, x, Dims{2, -1}.data(), 2, status_);
  TF_GraphSetTensorShape(graph_, x, nullptr, -1, status_);
  EXPECT_EQ(graph_.Shape(x), "[2,?]");
  TF_GraphSetTensorShape(graph_, x, Dims{-1, 3}.data(), 2, status_);
  EXPECT_OK(status_);
  TF_GraphSetTensorShape(graph_, x, Dims{2, 4}.data(), 2, status_);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
  EXPECT_EQ(graph_.Shape(graph_.Op("Neg", {x})), "[2,3]");

  Dims room(3);
  TF_GraphGetTensorShape(graph_, x, room.data(), 3, status_);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
}

TEST_F(ShapeTest, QueriesCheckTheOutput) {
  SKIP_ON_REFERENCE();
  Graph other;
  for (const TF_Output output : {other.Placeholder(), TF_Output{graph_.Placeholder().oper, 1}}) {
    EXPECT_EQ(TF_GraphGetTensorNumDims(graph_, output, status_), -1);
    EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
    TF_GraphSetTensorShape(graph_, output, nullptr, 0, status_);
    EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
  }
}

TEST_F(ShapeTest, UseComputedConstants) {
  EXPECT_EQ(AsShape(graph_.Op("Mul", {Vector({1, 2}), graph_.Const(Int(3))})), "[3,6]");
}

TEST_F(ShapeTest, UsePartlyKnownVectors) {
  const TF_Output shape = graph_.Op("Shape", {graph_.ShapedPlaceholder({-1, 3, 4})});
  EXPECT_EQ(AsShape(shape), "[?,3,4]");
  EXPECT_EQ(AsShape(Slice(shape, 0, 2)), "[?,3]");
  EXPECT_EQ(AsShape(Slice(shape, -1, 0, "end_mask")), "[4]");

  const TF_Output batch = Slice(shape, 0, 1, "shrink_axis_mask");
  const TF_Output width = Slice(shape, 2, 3, "shrink_axis_mask");
  EXPECT_EQ(AsShape(graph_.ListOp("Pack", {batch, graph_.Op("Mul", {width, width})})), "[?,16]");

  EXPECT_EQ(AsShape(graph_.ListOp("Pack", {graph_.Const(Int(5)), graph_.Placeholder()})), "[5,?]");

  const Outputs parts = {Vector({7}), shape};
  TF_OperationDescription* concat = graph_.Describe("ConcatV2");
  TF_AddInputList(concat, parts.data(), 2);
  TF_AddInput(concat, graph_.Const(Int(0)));
  EXPECT_EQ(AsShape(Graph::Finish(concat)), "[7,?,3,4]");
}

TEST_F(ShapeTest, TravelWithResourceHandles) {
  const TF_Output variable = graph_.Variable({2, 3});
  EXPECT_EQ(graph_.Shape(graph_.Read(graph_.Op("Identity", {variable}))), "[2,3]");

  EXPECT_EQ(AsShape(graph_.Op("VariableShape", {variable})), "[2,3]");

  const TF_Output handle = graph_.Placeholder(TF_RESOURCE);
  EXPECT_EQ(TF_GetHandleShapeAndType(graph_, handle), nullptr);
  const Buffer data(TF_GetHandleShapeAndType(graph_, variable));
  TF_SetHandleShapeAndType(graph_, handle, data->data, data->length, status_);
  EXPECT_OK(status_);
  EXPECT_EQ(graph_.Shape(graph_.Read(handle)), "[2,3]");
  TF_SetHandleShapeAndType(graph_, handle, "\xff", 1, status_);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
}

TEST_F(ShapeTest, ImportedHintsAreUsed) {
  ASSERT_EQ(graph_.Import(R"(
    node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
           attr { key: "_output_shapes" value { list { shape { dim { size: 5 } } } } } }
    node { name: "y" op: "Neg" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
    versions { producer: 27 })"),
            TF_OK);
  EXPECT_EQ(graph_.Shape(graph_.Find("y")), "[5]");
}

TEST_F(ShapeTest, PassThroughFunctionCalls) {
  Graph body;
  const TF_Output argument = body.Placeholder(TF_FLOAT);
  const TF_Output result = body.ListOp("Pack", {argument, argument});
  const Function twice(TF_GraphToFunction(body, "Twice", 0, -1, nullptr, 1, &argument, 1, &result,
                                          nullptr, nullptr, nullptr, status_));
  TF_GraphCopyFunction(graph_, twice, nullptr, status_);
  const std::string shape = graph_.Shape(graph_.Op("Twice", {graph_.ShapedPlaceholder({-1, 3})}));
  EXPECT_EQ(shape, "[2,?,3]");
}

TEST_F(ShapeTest, ConstantArgumentsReachFunctionBodies) {
  Graph body;
  const TF_Output dims = body.Placeholder();
  const TF_Output result = body.Op("Fill", {dims, body.Const(Int(0))});
  const Function zeros(TF_GraphToFunction(body, "MakeZeros", 0, -1, nullptr, 1, &dims, 1, &result,
                                          nullptr, nullptr, nullptr, status_));
  TF_GraphCopyFunction(graph_, zeros, nullptr, status_);
  EXPECT_EQ(graph_.Shape(graph_.Op("MakeZeros", {Vector({2, 6})})), "[2,6]");
}

TEST_F(ShapeTest, ConstantsReachTheBranchThatIsTaken) {
  const TF_Output yes = graph_.Op("Less", {graph_.Const(Int(0)), graph_.Const(Int(1))});
  TF_Operation* branch = graph_.Op("Switch", {Vector({2, 6}), yes}).oper;
  EXPECT_EQ(AsShape({branch, 1}), "[2,6]");
  EXPECT_EQ(AsShape({branch, 0}), "[?,?]");
}

TEST_F(ShapeTest, LoopVariablesMayChangeShape) {
  TF_Output start = Vector({1});
  TF_WhileParams loop = TF_NewWhile(graph_, &start, 1, status_);
  GraphView condition(loop.cond_graph);
  loop.cond_output =
      condition.Op("Less", {condition.Op("Size", {loop.cond_inputs[0]}), condition.Const(Int(4))});
  GraphView body(loop.body_graph);
  loop.body_outputs[0] = body.Op("Tile", {loop.body_inputs[0], body.Const(Ints({1}, {2}))});
  loop.name = "grow";
  TF_Output end{};
  TF_FinishWhile(&loop, status_, &end);
  ASSERT_OK(status_);
  EXPECT_EQ(graph_.Shape(end), "?");
  EXPECT_THAT(Session(graph_).RunInts({}, {end}), ElementsAre(1, 1, 1, 1));
}

TEST_F(ShapeTest, ConstantsAreEvaluated) {
  const TF_Output sum = graph_.Op("Add", {Vector({1, 2}), graph_.Const(Int(10))});
  EXPECT_THAT(IntsOf(Evaluate(sum)), ElementsAre(11, 12));
  EXPECT_THAT(IntsOf(Evaluate(graph_.Op("Size", {graph_.ShapedPlaceholder({2, 3})}))),
              ElementsAre(6));
  EXPECT_THAT(IntsOf(Evaluate(graph_.Op("Rank", {graph_.ShapedPlaceholder({-1, 3})}))),
              ElementsAre(2));
}

TEST_F(ShapeTest, OtherValuesAreNot) {
  EXPECT_EQ(Evaluate(graph_.Op("Neg", {graph_.Placeholder()})), nullptr);
  EXPECT_EQ(Evaluate(graph_.Op("Shape", {graph_.ShapedPlaceholder({-1, 3})})), nullptr);
  EXPECT_EQ(Evaluate(graph_.Read(graph_.Variable({}))), nullptr);
  TF_OperationDescription* feedable =
      graph_.Describe("PlaceholderWithDefault", {graph_.Const(Int(1))});
  TF_SetAttrShape(feedable, "shape", nullptr, 0);
  EXPECT_EQ(Evaluate(Graph::Finish(feedable)), nullptr);
}

TEST_F(ShapeTest, DeepChainsNeedNoStack) {
  SKIP_ON_REFERENCE();
  constexpr int kDepth = 50'000;
  TF_Output value = Vector({2, 3});
  for (int i = 0; i < kDepth; ++i)
    value = graph_.Op("Identity", {value}, i + 1 == kDepth ? "last" : nullptr);
  const Buffer graph_def;
  TF_GraphToGraphDef(graph_, graph_def, status_);
  Graph imported;
  TF_GraphImportGraphDef(imported, graph_def, ImportOptions(), status_);
  ASSERT_OK(status_);
  EXPECT_EQ(
      imported.Shape(imported.Op("Fill", {imported.Find("last"), imported.Const(Int(0), "zero")})),
      "[2,3]");
}

TEST_F(ShapeTest, HugeConstantsAreNotComputedForAShape) {
  SKIP_ON_REFERENCE();
  const TF_Output huge = graph_.Op("Fill", {Vector({100'000, 100'000}), graph_.Const(Int(1))});
  EXPECT_EQ(AsShape(graph_.ListOp("Pack", {graph_.Op("Max", {huge, Vector({0, 1})})})), "[?]");
}

}  // namespace
}  // namespace runnel::client
