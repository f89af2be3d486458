// What a kernel can ask and do while it is created, and while it runs.
#include <atomic>
#include <future>
#include <thread>

#include "c/plugins/tests/support.h"

namespace runnel::client {
namespace {

void GiveOne(void* /*state*/, TF_OpKernelContext* context) { SetOutput(context, Floats({}, {1})); }

void CheckSingleAttrs(TF_OpKernelConstruction* node) {
  const Status status;
  TF_DataType type = TF_FLOAT;
  int32_t small = 0;
  int64_t large = 0;
  float real = 0;
  TF_Bool truth = 0;
  char text[] = "......";
  int64_t dims[2] = {};
  TF_Tensor* tensor = nullptr;
  TF_OpKernelConstruction_GetAttrType(node, "type", &type, status);
  TF_OpKernelConstruction_GetAttrInt32(node, "small", &small, status);
  TF_OpKernelConstruction_GetAttrInt64(node, "large", &large, status);
  TF_OpKernelConstruction_GetAttrFloat(node, "real", &real, status);
  TF_OpKernelConstruction_GetAttrBool(node, "truth", &truth, status);
  TF_OpKernelConstruction_GetAttrString(node, "text", text, 3, status);
  TF_OpKernelConstruction_GetAttrTensorShape(node, "shape", dims, 2, status);
  TF_OpKernelConstruction_GetAttrTensor(node, "tensor", &tensor, status);
  EXPECT_EQ(std::tuple(type, small, large, real, truth),
            std::tuple(TF_INT8, -3, 5'000'000'000, 0.5f, 1));
  EXPECT_STREQ(text, "hel...");
  EXPECT_THAT(dims, ElementsAre(2, 3));
  EXPECT_THAT(FloatsOf(Tensor(tensor)), ElementsAre(4));
  EXPECT_THAT(Buffer(TF_OpKernelConstruction_GetAttrFunction(node, "f", status)).bytes(),
              HasSubstr("Callee"));

  TF_OpKernelConstruction_GetAttrInt32(node, "large", &small, status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  TF_OpKernelConstruction_GetAttrFloat(node, "small", &real, status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  TF_OpKernelConstruction_GetAttrFloat(node, "absent", &real, status);
  EXPECT_CODE(status, TF_NOT_FOUND);
  TF_OpKernelConstruction_GetAttrTensorShape(node, "shape", dims, 1, status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
}

void CheckListAttrs(TF_OpKernelConstruction* node) {
  const Status status;
  TF_DataType types[2] = {};
  int32_t smalls[3] = {};
  int64_t larges[3] = {};
  float reals[1] = {};
  TF_Bool truths[2] = {};
  TF_Tensor* tensors[1] = {};
  TF_OpKernelConstruction_GetAttrTypeList(node, "types", types, 2, status);
  TF_OpKernelConstruction_GetAttrInt32List(node, "ints", smalls, 2, status);
  TF_OpKernelConstruction_GetAttrInt64List(node, "ints", larges, 3, status);
  TF_OpKernelConstruction_GetAttrFloatList(node, "reals", reals, 1, status);
  TF_OpKernelConstruction_GetAttrBoolList(node, "truths", truths, 2, status);
  TF_OpKernelConstruction_GetAttrTensorList(node, "tensors", tensors, 1, status);
  EXPECT_THAT(types, ElementsAre(TF_BOOL, TF_HALF));
  EXPECT_THAT(smalls, ElementsAre(1, 2, 0));
  EXPECT_THAT(larges, ElementsAre(1, 2, 3));
  EXPECT_THAT(reals, ElementsAre(1.5));
  EXPECT_THAT(truths, ElementsAre(0, 1));
  EXPECT_THAT(FloatsOf(Tensor(tensors[0])), ElementsAre(6));

  char* texts[2] = {};
  size_t lengths[2] = {};
  char storage[5] = {};
  TF_OpKernelConstruction_GetAttrStringList(node, "texts", texts, lengths, 2, storage, 5, status);
  EXPECT_EQ(std::string(texts[1], lengths[1]), "cde");
  TF_OpKernelConstruction_GetAttrStringList(node, "texts", texts, lengths, 2, storage, 4, status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
}

void* CheckAttrs(TF_OpKernelConstruction* node) {
  CheckSingleAttrs(node);
  CheckListAttrs(node);
  const Status status;
  const auto sizes = [&](const char* name) {
    std::pair<int32_t, int32_t> result;
    TF_OpKernelConstruction_GetAttrSize(node, name, &result.first, &result.second, status);
    return result;
  };
  EXPECT_EQ(sizes("text"), std::pair(-1, 5));
  EXPECT_EQ(sizes("texts"), std::pair(2, 5));
  EXPECT_EQ(sizes("shape"), std::pair(-1, 2));
  EXPECT_EQ(sizes("ints"), std::pair(3, -1));
  sizes("absent");
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  EXPECT_TRUE(TF_OpKernelConstruction_HasAttr(node, "real", status));
  EXPECT_FALSE(TF_OpKernelConstruction_HasAttr(node, "absent", status));
  EXPECT_EQ(ToString(TF_OpKernelConstruction_GetName(node)), "reader");
  EXPECT_THAT(Buffer(TF_OpKernelConstruction_GetNodeDef(node, status)).Text("NodeDef"),
              HasSubstr("op: \"ReadsAttrs\" input: \"x\""));
  return node;
}

TEST(KernelCreation, ReadsEveryKindOfAttr) {
  const auto compute = [](void* state, TF_OpKernelContext* context) {
    EXPECT_NE(state, nullptr);
    const Status status;
    const Buffer functions;
    TF_GetSerializedFunctionDefLibrary(context, functions, status);
    EXPECT_THAT(functions.bytes(), HasSubstr("Callee"));
    GiveOne(state, context);
  };
  DefineOp("ReadsAttrs", {"x: float"}, {"y: float"}, compute,
           {"type: type = DT_INT8", "small: int = -3", "large: int = 5000000000",
            "real: float = 0.5", "truth: bool = true", "text: string = 'hello'",
            "shape: shape = { dim { size: 2 } dim { size: 3 } }",
            "tensor: tensor = { dtype: DT_FLOAT tensor_shape {} float_val: 4 }", "f: func",
            "types: list(type) = [DT_BOOL, DT_HALF]", "ints: list(int) = [1, 2, 3]",
            "reals: list(float) = [1.5]", "truths: list(bool) = [false, true]",
            "texts: list(string) = ['ab', 'cde']",
            "tensors: list(tensor) = [{ dtype: DT_FLOAT tensor_shape {} float_val: 6 }]"},
           CheckAttrs);
  GraphWithFunctions graph;
  graph.Define("Callee", {TF_FLOAT}, [](GraphWithFunctions& body, const Outputs& x) {
    return Outputs{body.Op("Neg", x)};
  });
  TF_OperationDescription* node =
      graph.Describe("ReadsAttrs", {graph.Const(Floats({}, {0}), "x")}, "reader");
  TF_SetAttrFuncName(node, "f", "Callee", 6);
  const TF_Output y = Graph::Finish(node);
  Session session(graph);
  EXPECT_THAT(Fetch(session, y), ElementsAre(1));
}

TEST(KernelCreation, GivesAStatefulNodeOneStateInItsSession) {
  static int live = 0;
  TF_OpDefinitionBuilder* op = DescribeOp("Tally", {}, {"count: float"});
  TF_OpDefinitionBuilderSetIsStateful(op, true);
  Register(op);
  Register(TF_NewKernelBuilder(
      "Tally", "CPU",
      [](TF_OpKernelConstruction* /*node*/) -> void* {
        ++live;
        return new float(0);
      },
      [](void* count, TF_OpKernelContext* context) {
        SetOutput(context, Floats({}, {++*static_cast<float*>(count)}));
      },
      [](void* count) {
        --live;
        delete static_cast<float*>(count);
      }));
  Graph graph;
  const TF_Output count = graph.Op("Tally");
  const TF_Output negated = graph.Op("Neg", {count});
  for (int round = 0; round < 2; ++round) {
    Session session(graph);
    EXPECT_THAT(Fetch(session, count), ElementsAre(1));
    EXPECT_THAT(Fetch(session, negated), ElementsAre(-2));
    EXPECT_EQ(live, 1);
  }
  EXPECT_EQ(live, 0);
}

TEST(KernelFailures, ReachTheCaller) {
  static const Status failure;
  TF_SetStatus(failure, TF_DATA_LOSS, "on purpose");
  DefineOp("FailsEarly", {}, {"y: float"}, GiveOne, {}, [](TF_OpKernelConstruction* node) -> void* {
    TF_OpKernelConstruction_Failure(node, failure);
    return nullptr;
  });
  DefineOp("FailsLate", {}, {"y: float"}, [](void* /*state*/, TF_OpKernelContext* context) {
    TF_OpKernelContext_Failure(context, failure);
  });
  DefineOp("Forgets", {}, {"y: float"}, [](void* /*state*/, TF_OpKernelContext* /*context*/) {});
  for (const auto& [op, code] : {std::pair("FailsEarly", TF_DATA_LOSS),
                                 {"FailsLate", TF_DATA_LOSS},
                                 {"Forgets", TF_INTERNAL}}) {
    Graph graph;
    Session session(graph);
    session.Run({}, {graph.Op(op, {}, "culprit")});
    EXPECT_CODE(session.status, code);
    EXPECT_THAT(TF_Message(session.status), HasSubstr("culprit"));
  }
}

void CheckInputs(TF_OpKernelContext* context) {
  const Status status;
  EXPECT_EQ(TF_NumInputs(context), 3);
  EXPECT_EQ(TF_InputDatatype(context, 2), TF_INT32);
  EXPECT_FALSE(TF_IsRefInput(context, 0, status));
  EXPECT_FALSE(TF_IsHostMemoryInput(context, 2, status));
  TF_InputRange_Args range{.struct_size = TF_InputRange_Args_STRUCT_SIZE, .status = status};
  TF_InputRange(context, "list", &range);
  EXPECT_EQ(std::pair(range.start, range.stop), std::pair(0, 2));
  TF_InputRange(context, "absent", &range);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  TF_Tensor* input = nullptr;
  TF_GetInputByName(context, "count", &input, status);
  EXPECT_THAT(IntsOf(Tensor(input)), ElementsAre(5));
  TF_GetInputByName(context, "list", &input, status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  TF_GetInput(context, 3, &input, status);
  EXPECT_CODE(status, TF_OUT_OF_RANGE);
}

void CheckSurroundings(TF_OpKernelContext* context) {
  const Status status;
  EXPECT_EQ(ToString(TF_GetOpKernelName(context)), "asker");
  EXPECT_EQ(ToString(TF_GetOpKernelRequestedInput(context, 2)), "five");
  EXPECT_EQ(ToString(TF_GetDeviceName(context)), "/job:localhost/replica:0/task:0/device:CPU:0");
  EXPECT_EQ(ToString(TF_GetResourceMgrDefaultContainerName(context)), "localhost");
  EXPECT_EQ(TF_GetDeviceId(context), 0);
  EXPECT_EQ(TF_GetGraphDefVersion(context), 2129);
  EXPECT_EQ(TF_GetFrameId(context), 0u);
  EXPECT_EQ(TF_GetIterId(context), 0);
  EXPECT_EQ(TF_GetStream(context, status), nullptr);
  EXPECT_CODE(status, TF_FAILED_PRECONDITION);
  const Buffer config;
  TF_GetSerializedConfigProto(context, config, status);
  EXPECT_THAT(config.Text("ConfigProto"), HasSubstr("intra_op_parallelism_threads: 1"));
}

TEST(KernelContext, DescribesTheRun) {
  static std::vector<int64_t> steps;
  const auto compute = [](void* /*state*/, TF_OpKernelContext* context) {
    CheckInputs(context);
    CheckSurroundings(context);
    EXPECT_EQ(TF_StepId(context), steps.emplace_back(TF_GetStepId(context)));
    const Status status;
    EXPECT_EQ(TF_NumOutputs(context), 2);
    EXPECT_EQ(TF_ExpectedOutputDataType(context, 1), TF_INT32);
    EXPECT_FALSE(TF_IsHostMemoryOutput(context, 1, status));
    TF_SetOutput(context, 2, Int(0), status);
    EXPECT_CODE(status, TF_OUT_OF_RANGE);

    const int64_t dims[] = {1};
    TF_DeleteTensor(TF_AllocateOutput(context, 0, TF_FLOAT, dims, 1, sizeof(float), status));
    *DataOf(Tensor(TF_GetMutableOutput(context, 0, status))) = *DataOf(InputOf(context, 1));
    TF_AllocatorAttributes on_host{TF_ALLOCATOR_ATTRIBUTES_STRUCT_SIZE, 1};
    const Tensor scratch(TF_AllocateTemp(context, TF_INT32, nullptr, 0, &on_host, status));
    *static_cast<int32_t*>(TF_TensorData(scratch)) = 9;
    SetOutput(context, scratch, 1);
  };
  DefineOp("Asks", {"list: N * float", "count: int32"}, {"last: float", "nine: int32"}, compute,
           {"N: int"});
  GraphWithFunctions graph;
  const Outputs list = {graph.Float(1), graph.Float(2)};
  TF_OperationDescription* node = graph.Describe("Asks", {}, "asker");
  TF_AddInputList(node, list.data(), 2);
  TF_AddInput(node, graph.Const(Int(5), "five"));
  const TF_Output last = Graph::Finish(node);
  Session session(graph, "intra_op_parallelism_threads: 1");
  EXPECT_THAT(Fetch(session, last), ElementsAre(2));
  EXPECT_THAT(session.RunInts({}, {{last.oper, 1}}), ElementsAre(9));
  EXPECT_NE(steps.at(0), steps.at(1));
}

TEST(KernelContext, RefusesWhatCannotBe) {
  SKIP_ON_REFERENCE();
  DefineOp("Errs", {"x: float"}, {"y: float"}, [](void* state, TF_OpKernelContext* context) {
    const Status status;
    const int64_t negative[] = {-1};
    EXPECT_EQ(TF_GetMutableOutput(context, 0, status), nullptr);
    EXPECT_EQ(TF_AllocateOutput(context, 0, TF_INT32, nullptr, 0, 4, status), nullptr);
    EXPECT_EQ(TF_AllocateOutput(context, 0, TF_FLOAT, negative, 1, 4, status), nullptr);
    TF_SetOutput(context, 0, Int(0), status);
    EXPECT_CODE(status, TF_INVALID_ARGUMENT);
    TF_AssignVariable(context, 0, 0, false, nullptr, status);
    EXPECT_CODE(status, TF_INVALID_ARGUMENT);
    const TF_RendezvousThunk rendezvous = TF_GetRendezvous(context);
    TF_RendezvousSend_Params send{.status = status};
    rendezvous.send_func(rendezvous.rendezvous, &send);
    EXPECT_CODE(status, TF_UNIMPLEMENTED);
    GiveOne(state, context);
  });
  const Status status;
  EXPECT_THAT(FloatsOf(RunEagerly("Errs", Floats({}, {0}), status)), ElementsAre(1));
}

TEST(KernelContext, ForwardsOnlyWhatNothingElseSees) {
  static int forwarded = 0;
  DefineOp("Increment", {"x: float"}, {"y: float"},
           [](void* /*state*/, TF_OpKernelContext* context) {
             const Status status;
             const int candidate = 0;
             const Tensor y(TF_ForwardInputOrAllocateOutput(context, &candidate, 1, 0, nullptr, 0,
                                                            &forwarded, status));
             *DataOf(y) = *DataOf(InputOf(context, 0)) + 1;
           });
  Graph graph;
  const TF_Output x = graph.Placeholder(TF_FLOAT);
  const TF_Output once = graph.Op("Increment", {x});
  const TF_Output twice = graph.Op("Increment", {once});
  const Tensor fed = Floats({}, {1});
  Session session(graph);
  EXPECT_THAT(Fetch(session, once, {{x, fed}}), ElementsAre(2));
  EXPECT_EQ(forwarded, -1);
  EXPECT_THAT(Fetch(session, twice, {{x, fed}}), ElementsAre(3));
  EXPECT_EQ(forwarded, 0);
  EXPECT_THAT(RunFloats(session, {{x, fed}}, {once, twice}), ElementsAre(2, 3));
  EXPECT_THAT(FloatsOf(fed), ElementsAre(1));
}

TEST(KernelContext, AlignsInputs) {
  DefineOp("NeedsAlignment", {"x: float"}, {"y: float"},
           [](void* /*state*/, TF_OpKernelContext* context) {
             EXPECT_TRUE(TF_TensorIsAligned(InputOf(context, 0)));
             SetOutput(context, InputOf(context, 0));
           });
  Graph graph;
  const TF_Output x = graph.Placeholder(TF_FLOAT);
  const TF_Output one = graph.Const(Ints({1}, {1}));
  const TF_Output y = graph.Op("NeedsAlignment", {graph.Op("Slice", {x, one, one})});
  Session session(graph);
  EXPECT_THAT(Fetch(session, y, {{x, Floats({2}, {3, 4})}}), ElementsAre(4));
}

TEST(AsynchronousKernels, MayWaitForEachOther) {
  SKIP_ON_REFERENCE();  // It hangs there.
  // Two nodes swap their inputs, on another thread, once both have started.
  struct Call {
    TF_OpKernelContext* context;
    TF_AsyncOpKernelDoneCallback* done;
  };
  static std::mutex mutex;
  static std::vector<Call> waiting;
  static std::future<void> swap;
  Register(DescribeOp("Swap", {"x: float"}, {"y: float"}));
  const auto compute = [](void* /*state*/, TF_OpKernelContext* context,
                          TF_AsyncOpKernelDoneCallback* done) {
    const std::scoped_lock lock(mutex);
    waiting.push_back({context, done});
    if (waiting.size() < 2) return;
    swap = std::async(std::launch::async, [calls = std::exchange(waiting, {})] {
      for (const int i : {0, 1}) SetOutput(calls[i].context, InputOf(calls[1 - i].context, 0));
      for (const Call& call : calls) TF_RunAsyncOpKernelDoneCallback(call.done);
    });
  };
  Register(TF_NewAsyncKernelBuilder("Swap", "CPU", nullptr, compute, nullptr));
  GraphWithFunctions graph;
  const TF_Output x = graph.Placeholder(TF_FLOAT);
  const TF_Output first = graph.Op("Neg", {graph.Op("Swap", {x})});
  const TF_Output second = graph.Op("Swap", {graph.Op("Square", {x})});
  Session session(graph, "operation_timeout_in_ms: 20000");
  EXPECT_THAT(RunFloats(session, {{x, Floats({}, {3})}}, {first, second}), ElementsAre(-9, 3));
  swap.wait();
}

TEST(AsynchronousKernels, AreAwaitedIfTheyDefer) {
  SKIP_ON_REFERENCE();
  static std::atomic<bool> is_finished = false;
  static std::future<void> work;
  DefineOp("Defers", {}, {"y: float"}, [](void* state, TF_OpKernelContext* context) {
    GiveOne(state, context);
    TF_IncNumDeferredOps(context);
    work = std::async(std::launch::async, [context] {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      is_finished = true;
      TF_DecNumDeferredOps(context);
    });
  });
  Graph graph;
  Session session(graph);
  EXPECT_THAT(Fetch(session, graph.Op("Defers")), ElementsAre(1));
  EXPECT_TRUE(is_finished);
  work.wait();
}

}  // namespace
}  // namespace runnel::client
