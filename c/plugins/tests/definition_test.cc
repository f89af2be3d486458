// Defining ops, their shape functions, and choosing among their kernels.
#include "c/plugins/tests/support.h"

namespace runnel::client {
namespace {

using ShapeHandle = Owned<TF_ShapeHandle, TF_DeleteShapeHandle>;

template <int kValue>
void Give(void* /*state*/, TF_OpKernelContext* context) {
  SetOutput(context, Floats({}, {kValue}));
}

TEST(OpDefinition, ReportsItsTraits) {
  TF_DeleteOpDefinitionBuilder(TF_NewOpDefinitionBuilder("Discarded"));
  TF_OpDefinitionBuilder* op = DescribeOp("Traits", {"terms: N * T"}, {"sum: T"},
                                          {"N: int >= 2", "T: {float, int32} = DT_FLOAT"});
  TF_OpDefinitionBuilderSetIsCommutative(op, true);
  TF_OpDefinitionBuilderSetIsAggregate(op, true);
  TF_OpDefinitionBuilderSetIsStateful(op, true);
  TF_OpDefinitionBuilderSetAllowsUninitializedInput(op, true);
  TF_OpDefinitionBuilderDeprecated(op, 4, "use AddN");
  Register(op);
  const Status status;
  const Buffer def;
  TF_GraphGetOpDef(Graph(), "Traits", def, status);
  ASSERT_OK(status);
  for (const char* part :
       {"number_attr: \"N\"", "minimum: 2", "is_commutative: true", "is_aggregate: true",
        "is_stateful: true", "allows_uninitialized_input: true"})
    EXPECT_THAT(def.Text("OpDef"), HasSubstr(part));
  EXPECT_THAT(def.bytes(), HasSubstr("use AddN"));
  EXPECT_THAT(Buffer(TF_GetAllOpList()).bytes(), HasSubstr("Traits"));
  TF_GraphGetOpDef(Graph(), "Discarded", Buffer(), status);
  EXPECT_CODE(status, TF_NOT_FOUND);

  SKIP_ON_REFERENCE();  // It refuses the node already.
  Register(TF_NewKernelBuilder("Traits", "CPU", nullptr, Give<0>, nullptr));
  GraphWithFunctions graph;
  Session session(graph);
  session.Run({}, {graph.ListOp("Traits", {graph.Float(1), graph.Float(2)})});
  EXPECT_CODE(session.status, TF_UNIMPLEMENTED);
  EXPECT_THAT(TF_Message(session.status), HasSubstr("use AddN"));
}

TEST(OpDefinition, MustBeWellFormedAndNew) {
  SKIP_ON_REFERENCE();
  const Status status;
  for (TF_OpDefinitionBuilder* op :
       {DescribeOp("lower_case", {}, {}), DescribeOp("Bad", {"x: U"}, {}),
        DescribeOp("Bad", {"x: float"}, {"x: float"}),
        DescribeOp("Bad", {}, {}, {"n: int >= 2 = 1"}), DescribeOp("Bad", {nullptr}, {})}) {
    TF_RegisterOpDefinition(op, status);
    EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  }
  for (const char* taken : {"MatMul", "CollectiveReduceV2"}) {
    TF_RegisterOpDefinition(DescribeOp(taken, {}, {}), status);
    EXPECT_CODE(status, TF_ALREADY_EXISTS);
  }
}

// Gives the last two dimensions of a matrix or a batch of them, followed by their count.
void TrailingShape(TF_ShapeInferenceContext* context, TF_Status* status) {
  EXPECT_EQ(TF_ShapeInferenceContextNumInputs(context), 1);
  TF_DataType type = TF_INT8;
  TF_ShapeInferenceContext_GetAttrType(context, "U", &type, status);
  EXPECT_CODE(status, TF_NOT_FOUND);
  TF_ShapeInferenceContext_GetAttrType(context, "T", &type, status);
  EXPECT_EQ(type, TF_FLOAT);
  const ShapeHandle shape(TF_NewShapeHandle());
  TF_ShapeInferenceContextGetInput(context, 1, shape, status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  TF_SetStatus(status, TF_OK, "");
  TF_ShapeInferenceContextGetInput(context, 0, shape, status);
  if (TF_ShapeInferenceContextRankKnown(context, shape) == 0)
    return TF_ShapeInferenceContextSetUnknownShape(context, status);

  const ShapeHandle checked(TF_NewShapeHandle());
  TF_ShapeInferenceContextWithRankAtLeast(context, shape, 2, checked, status);
  if (TF_GetCode(status) == TF_OK)
    TF_ShapeInferenceContextWithRankAtMost(context, shape, 3, checked, status);
  if (TF_GetCode(status) != TF_OK) return;
  const ShapeHandle matrix(TF_NewShapeHandle());
  TF_ShapeInferenceContextSubshape(context, checked, -2, 99, matrix, status);
  TF_ShapeInferenceContextWithRank(context, matrix, 2, checked, status);
  const ShapeHandle rank(TF_ShapeInferenceContextVectorFromSize(
      context, TF_ShapeInferenceContextRank(context, shape)));
  TF_ShapeInferenceContextConcatenateShapes(context, checked, rank, matrix, status);
  TF_ShapeInferenceContextSetOutput(context, 0, matrix, status);

  const Owned<TF_DimensionHandle, TF_DeleteDimensionHandle> last(TF_NewDimensionHandle());
  TF_ShapeInferenceContextDim(context, shape, -1, last);
  const ShapeHandle row(
      TF_DimensionHandleValueKnown(last) != 0
          ? TF_ShapeInferenceContextVectorFromSize(context, TF_DimensionHandleValue(last))
          : TF_ShapeInferenceContextScalar(context));
  TF_ShapeInferenceContextSetOutput(context, 1, row, status);
}

TEST(ShapeFunction, InfersAndRefuses) {
  Register(DescribeOp("Trailing", {"x: T"}, {"y: T", "row: T"}, {"T: type"}, TrailingShape));
  Graph graph;
  const auto shapes = [&](TF_Output x) {
    const TF_Output y = graph.Op("Trailing", {x});
    return graph.Shape(y) + graph.Shape({y.oper, 1});
  };
  EXPECT_EQ(shapes(graph.ShapedPlaceholder({7, -1, 5})), "[?,5,3][5]");
  EXPECT_EQ(shapes(graph.ShapedPlaceholder({4, -1})), "[4,?,2][]");
  EXPECT_EQ(shapes(graph.Placeholder(TF_FLOAT)), "??");
  for (const Dims& dims : {Dims{1}, Dims{1, 2, 3, 4}})
    EXPECT_EQ(Graph::TryFinish(graph.Describe("Trailing", {graph.ShapedPlaceholder(dims)})),
              TF_INVALID_ARGUMENT);
}

TEST(ShapeFunction, MayBeWrongWithoutHarm) {
  SKIP_ON_REFERENCE();
  const auto boast = [](TF_ShapeInferenceContext* context, TF_Status* status) {
    TF_ShapeInferenceContextSetOutput(
        context, 0, ShapeHandle(TF_ShapeInferenceContextVectorFromSize(context, 1000)), status);
  };
  Register(DescribeOp("Boaster", {"x: float"}, {"y: float"}, {}, boast));
  Register(TF_NewKernelBuilder("Boaster", "CPU", nullptr, Give<3>, nullptr));
  Graph graph;
  const TF_Output x = graph.Placeholder(TF_FLOAT);
  const TF_Output y = graph.Op("Neg", {graph.Op("Square", {graph.Op("Boaster", {x})})});
  Session session(graph);
  EXPECT_THAT(Fetch(session, y, {{x, Floats({}, {0})}}), ElementsAre(-9));
}

TF_KernelBuilder* KernelFor(const char* op, TF_DataType type, ComputeFunction compute,
                            int priority = 0) {
  const Status status;
  TF_KernelBuilder* kernel = TF_NewKernelBuilder(op, "CPU", nullptr, compute, nullptr);
  TF_KernelBuilder_TypeConstraint(kernel, "T", type, status);
  EXPECT_OK(status);
  TF_KernelBuilder_Priority(kernel, priority);
  return kernel;
}

TEST(KernelChoice, GoesByTypePriorityAndLabel) {
  TF_DeleteKernelBuilder(KernelFor("Choice", TF_BOOL, Give<0>));
  Register(KernelFor("Choice", TF_FLOAT, Give<1>));  // Before its op.
  Register(DescribeOp("Choice", {"x: T"}, {"y: float"}, {"T: type"}));
  Register(KernelFor("Choice", TF_INT32, Give<2>, 5));
  Register(KernelFor("Choice", TF_INT32, Give<3>, 4));
  TF_KernelBuilder* labelled = KernelFor("Choice", TF_FLOAT, Give<4>);
  TF_KernelBuilder_Label(labelled, "fast");
  TF_KernelBuilder_HostMemory(labelled, "x");
  Register(labelled);
  const Status status;
  const std::string def =
      Proto("KernelDef", R"(op: "Choice" device_type: "CPU" label: "from a def")");
  TF_RegisterKernelBuilderWithKernelDef(
      def.c_str(), "kernel", TF_NewKernelBuilder("Other", "GPU", nullptr, Give<5>, nullptr),
      status);
  EXPECT_OK(status);

  GraphWithFunctions graph;
  const auto with_label = [&](std::string_view label) {
    TF_OperationDescription* node = graph.Describe("Choice", {graph.Float(0)});
    TF_SetAttrString(node, "_kernel", label.data(), label.size());
    return Graph::Finish(node);
  };
  Session session(graph);
  EXPECT_THAT(
      RunFloats(session, {},
                {graph.Op("Choice", {graph.Float(0)}), graph.Op("Choice", {graph.Const(Int(0))}),
                 with_label("fast"), with_label("from a def")}),
      ElementsAre(1, 2, 4, 5));
  EXPECT_THAT(FloatsOf(RunEagerly("Choice", Int(0), status)), ElementsAre(2));
  session.Run({}, {graph.Op("Choice", {graph.Const(Strings({}, {""}))})});
  EXPECT_CODE(session.status, TF_INVALID_ARGUMENT);

  const std::string listed =
      Buffer(TF_GetRegisteredKernelsForOp("Choice", status)).Text("KernelList");
  EXPECT_THAT(listed, HasSubstr("host_memory_arg: \"x\" label: \"fast\""));
  EXPECT_THAT(listed, HasSubstr("priority: 5"));
  for (const TF_DataType type : {TF_INT32, TF_BOOL}) {
    const Owned<TF_AttrBuilder, TF_DeleteAttrBuilder> attrs(TF_NewAttrBuilder("Choice"));
    TF_AttrBuilderSetType(attrs, "T", type);
    TF_AttrBuilderCheckCanRunOnDevice(attrs, "CPU", status);
    EXPECT_CODE(status, type == TF_INT32 ? TF_OK : TF_NOT_FOUND);
  }
}

TEST(KernelChoice, RefusesTiesAndKernelsWithoutCode) {
  SKIP_ON_REFERENCE();
  Register(DescribeOp("Tied", {"x: T"}, {"y: float"}, {"T: type"}));
  Register(KernelFor("Tied", TF_FLOAT, Give<1>));
  Register(KernelFor("Tied", TF_FLOAT, Give<2>));
  const Status status;
  RunEagerly("Tied", Floats({}, {0}), status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  TF_RegisterKernelBuilder("kernel", KernelFor("Tied", TF_INT32, nullptr), status);
  EXPECT_CODE(status, TF_FAILED_PRECONDITION);
}

TEST(KernelChoice, MayOutrankABuiltInKernel) {
  SKIP_ON_REFERENCE();  // There, this graph still gets the built-in result.
  Register(KernelFor("Atanh", TF_FLOAT, Give<7>, 1));
  Graph graph;
  const TF_Output x = graph.Placeholder(TF_FLOAT);
  const TF_Output fusable = graph.Op("Neg", {graph.Op("Atanh", {graph.Op("Neg", {x})})});
  const auto cast = [&](TF_Output value, TF_DataType type) {
    TF_OperationDescription* node = graph.Describe("Cast", {value});
    TF_SetAttrType(node, "DstT", type);
    return Graph::Finish(node);
  };
  const TF_Output in_double = cast(graph.Op("Atanh", {cast(x, TF_DOUBLE)}), TF_FLOAT);
  Session session(graph);
  EXPECT_THAT(RunFloats(session, {{x, Floats({}, {0})}}, {fusable, in_double}), ElementsAre(-7, 0));
}

TEST(KernelChoice, ServesAKnownOpInAGraphThatExists) {
  SKIP_ON_REFERENCE();
  GraphWithFunctions graph;
  const TF_Output one = graph.Const(Int(1));
  const TF_Output sent = graph.Op("CollectiveBcastSendV2", {graph.Float(0), one, one, one});
  Session session(graph);
  session.Run({}, {sent});
  EXPECT_CODE(session.status, TF_NOT_FOUND);
  Register(KernelFor("CollectiveBcastSendV2", TF_FLOAT, Give<8>));
  EXPECT_THAT(Fetch(session, sent), ElementsAre(8));
}

}  // namespace
}  // namespace runnel::client
