// Tests of the experimental eager functions, the metrics and the unified API.
#include "c/eager/tests/fixture.h"
#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/eager/c_api_unified_experimental.h"

namespace runnel::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Executor = Owned<TFE_Executor, TFE_DeleteExecutor>;

TEST_F(Eager, AsynchronousErrorsAreDeferredAndSticky) {
  Restart("", /*is_async=*/true);
  const Executor executor(TFE_ContextGetExecutorForThread(context));
  EXPECT_TRUE(TFE_ExecutorIsAsync(executor));
  const Handle failed = Apply("AddV2", {Of(Floats({2}, {1, 2})), Of(Floats({3}, {1, 2, 3}))});
  EXPECT_EQ(TFE_TensorHandleResolve(failed, status), nullptr);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  TFE_ExecutorWaitForAllPendingNodes(executor, status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  Execute(Describe("Neg", {Scalar(1)}));
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  TFE_ExecutorClearError(executor);
  EXPECT_THAT(Values(Apply("Neg", {Scalar(1)})), ElementsAre(-1));
  SKIP_ON_REFERENCE();
  TFE_TensorHandleGetStatus(failed, status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
}

TEST_F(Eager, AThreadCanHaveItsOwnExecutor) {
  const Executor original(TFE_ContextGetExecutorForThread(context));
  EXPECT_FALSE(TFE_ExecutorIsAsync(original));
  const Executor async(TFE_NewExecutor(true, false, 0));
  TFE_ContextSetExecutorForThread(context, async);
  Apply("MatMul", {Scalar(1), Scalar(1)});
  TFE_ContextAsyncWait(context, status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  TFE_ContextAsyncWait(context, status);
  EXPECT_OK(status);
  TFE_ContextSetExecutorForThread(context, original);
  Execute(Describe("MatMul", {Scalar(1), Scalar(1)}));
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
}

TEST_F(Eager, CancellingCallsBackAndStopsOps) {
  const Owned<TFE_CancellationManager, TFE_DeleteCancellationManager> manager(
      TFE_NewCancellationManager());
  struct Listener {
    TFE_CancellationManager* manager;
    int calls = 0;
  } listener{manager};
  const TFE_CancelCallback callback{
      [](void* argument) {
        auto* self = static_cast<Listener*>(argument);
        EXPECT_TRUE(TFE_CancellationManagerIsCancelling(self->manager));
        ++self->calls;
      },
      &listener};
  std::vector<TFE_CancellationToken> tokens;
  for (int i = 0; i < 3; ++i) {
    tokens.push_back(TFE_CancellationManagerGetToken(manager));
    EXPECT_TRUE(TFE_CancellationManagerRegisterCallback(manager, tokens[i], &callback, "count"));
  }
  EXPECT_TRUE(TFE_CancellationManagerDeregisterCallback(manager, tokens[0]));
  EXPECT_TRUE(TFE_CancellationManagerTryDeregisterCallback(manager, tokens[1]));
  EXPECT_FALSE(TFE_CancellationManagerIsCancelled(manager));
  TFE_CancellationManagerStartCancel(manager);
  TFE_CancellationManagerStartCancel(manager);
  EXPECT_EQ(listener.calls, 1);
  EXPECT_TRUE(TFE_CancellationManagerIsCancelled(manager));
  EXPECT_FALSE(TFE_CancellationManagerRegisterCallback(manager, tokens[0], &callback, "late"));
  EXPECT_FALSE(TFE_CancellationManagerDeregisterCallback(manager, tokens[2]));

  AddDoubling("F", "AddV2");
  const EagerOp op = Describe("F", {Scalar(1)});
  TFE_OpSetCancellationManager(op, manager, status);
  Execute(op);
  EXPECT_CODE(status, TF_CANCELLED);
}

TEST_F(Eager, AnOpCanBeReset) {
  const EagerOp op = Describe("Neg", {Of(Int(1))});
  Execute(op);
  TFE_OpReset(op, "Square", nullptr, status);
  TFE_OpAddInput(op, Scalar(3), status);
  EXPECT_THAT(Values(Execute(op).at(0)), ElementsAre(9));
  TFE_OpReset(op, "Nothing", nullptr, status);
  EXPECT_CODE(status, TF_NOT_FOUND);
}

TEST_F(Eager, HandlesAreMadeOverMemory) {
  alignas(64) float data[] = {1, 2};
  const int64_t size = 2;
  int releases = 0;
  const auto release = [](void* /*data*/, size_t /*size*/, void* count) {
    ++*static_cast<int*>(count);
  };
  {
    const Handle handle(TFE_NewTensorHandleFromDeviceMemory(
        context, kCpu0, TF_FLOAT, &size, 1, data, sizeof(data), release, &releases, status));
    EXPECT_EQ(TFE_TensorHandleDevicePointer(handle, status), data);
    EXPECT_EQ(TFE_TensorHandleDeviceMemorySize(handle, status), sizeof(data));
    EXPECT_THAT(Values(Apply("Neg", {handle})), ElementsAre(-1, -2));
  }
  EXPECT_EQ(releases, 1);
  EXPECT_THAT(Values(Handle(TFE_NewTensorHandleFromScalar(TF_FLOAT, data, 4, status))),
              ElementsAre(1));
  const Tensor tensor(TFE_AllocateHostTensor(context, TF_FLOAT, nullptr, 0, status));
  *static_cast<float*>(TF_TensorData(tensor)) = 5;
  EXPECT_THAT(Values(Handle(TFE_NewTensorHandleFromTensor(context, tensor, status))),
              ElementsAre(5));
  SKIP_ON_REFERENCE();
  TFE_NewTensorHandleFromDeviceMemory(context, kCpu0, TF_FLOAT, &size, 1, data, 4, release,
                                      &releases, status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  EXPECT_EQ(releases, 2);
  TFE_NewTensorHandleFromScalar(TF_DOUBLE, data, 4, status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
}

TEST_F(Eager, ContextsDescribeThemselves) {
  const Buffer address;
  TFE_HostAddressSpace(context, address);
  EXPECT_EQ(address.bytes(), "/job:localhost/replica:0/task:0");
  AddDoubling("F", "Mul");
  const Buffer def;
  TFE_ContextGetFunctionDef(context, "F", def, status);
  EXPECT_THAT(def.Text("FunctionDef"), HasSubstr("op: \"Mul\""));
  TFE_ContextGetFunctionDef(context, "G", Buffer(), status);
  EXPECT_CODE(status, TF_NOT_FOUND);
  TFE_ContextGetGraphDebugInfo(context, "G", Buffer(), status);
  EXPECT_CODE(status, TF_NOT_FOUND);
  SKIP_ON_REFERENCE();
  TFE_SetLogicalCpuDevices(context, 2, "", status);
  const Handle second(TFE_TensorHandleCopyToDevice(Scalar(2), context, kCpu1, status));
  TFE_ContextSetRunEagerOpAsFunction(context, 1, status);
  TFE_ContextSetJitCompileRewrite(context, 1, status);
  TFE_ContextSetLogDevicePlacement(context, 1, status);
  ::testing::internal::CaptureStderr();
  EXPECT_THAT(Values(Apply("Neg", {Apply("F", {second})})), ElementsAre(-4));
  EXPECT_THAT(::testing::internal::GetCapturedStderr(), HasSubstr("Executing op Neg in device"));
  const Buffer names;
  TFE_GetExecutedOpNames(context, names, status);
  EXPECT_EQ(names.bytes(), "F, Neg");
  TFE_ContextSetServerDef(context, 0, "", 0, status);
  EXPECT_CODE(status, TF_UNIMPLEMENTED);
  const uint64_t id = TFE_GetContextId(context);
  Restart("");
  EXPECT_NE(TFE_GetContextId(context), id);
}

TEST_F(Eager, ShapesAreInferredWithoutRunning) {
  using List = Owned<TF_ShapeAndTypeList, TF_DeleteShapeAndTypeList>;
  const auto infer = [&](const char* type, const std::vector<Dims>& shapes, TF_Tensor** values) {
    const List inputs(TF_NewShapeAndTypeList(static_cast<int>(shapes.size())));
    for (int i = 0; i < inputs->num_items; ++i) {
      TF_ShapeAndTypeListSetShape(inputs, i, shapes[i].data(), static_cast<int>(shapes[i].size()));
    }
    TF_ShapeAndTypeList* outputs = nullptr;
    TFE_InferShapes(Describe(type), inputs, values, nullptr, nullptr, &outputs, nullptr, status);
    if (outputs == nullptr) return Dims();
    const List owner(outputs);
    return Dims(outputs->items[0].dims, outputs->items[0].dims + outputs->items[0].num_dims);
  };
  EXPECT_THAT(infer("MatMul", {{-1, 2}, {2, 4}}, nullptr), ElementsAre(-1, 4));
  const Tensor shape = Ints({2}, {-1, 2});
  TF_Tensor* values[] = {nullptr, shape};
  EXPECT_THAT(infer("Reshape", {{6}, {2}}, values), ElementsAre(3, 2));
  infer("MatMul", {{3, 2}, {5, 4}}, nullptr);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
}

// A device whose tensors are handles on the CPU, and which lists the ops that it is given.
struct LoggingDevice {
  static constexpr const char* kName = "/job:localhost/replica:0/task:0/device:LOG:0";

  static TFE_TensorHandle* Inner(void* data) { return static_cast<TFE_TensorHandle*>(data); }
  static TFE_TensorHandle* Unwrap(TFE_TensorHandle* handle, TF_Status* status) {
    if (TFE_TensorHandleDeviceName(handle, status) != std::string_view(kName)) return handle;
    return Inner(TFE_TensorHandleDevicePointer(handle, status));
  }
  static TFE_TensorHandle* Wrap(TFE_Context* context, TFE_TensorHandle* inner, TF_Status* status) {
    return TFE_NewCustomDeviceTensorHandle(
        context, kName, TFE_TensorHandleDataType(inner), inner,
        {.num_dims = [](void* data,
                        TF_Status* s) { return TFE_TensorHandleNumDims(Inner(data), s); },
         .dim = [](void* data, int i,
                   TF_Status* s) { return TFE_TensorHandleDim(Inner(data), i, s); },
         .deallocator = [](void* data) { TFE_DeleteTensorHandle(Inner(data)); }},
        status);
  }
  static TFE_TensorHandle* CopyTo(TFE_Context* context, TFE_TensorHandle* tensor, TF_Status* status,
                                  void* /*log*/) {
    return Wrap(context, TFE_TensorHandleCopySharingTensor(tensor, status), status);
  }
  static TFE_TensorHandle* CopyFrom(TFE_Context* /*context*/, TFE_TensorHandle* tensor,
                                    const char* /*target*/, TF_Status* status, void* /*log*/) {
    return TFE_TensorHandleCopySharingTensor(Unwrap(tensor, status), status);
  }
  static TFE_TensorHandle* Pack(TFE_Context* /*context*/, TFE_TensorHandle** handles, int count,
                                TF_Status* status, void* /*log*/) {
    return TFE_TensorHandleCopySharingTensor(handles[count - 1], status);
  }
  static void Execute(const TFE_Op* op, int* count, TFE_TensorHandle** outputs, TF_Status* status,
                      void* log) {
    TFE_Context* context = TFE_OpGetContext(op, status);
    *static_cast<std::string*>(log) += TFE_OpGetName(op, status) + std::string(" ");
    const EagerOp inner(TFE_NewOp(context, TFE_OpGetName(op, status), status));
    TFE_OpAddAttrs(inner, TFE_OpGetAttrs(op));
    for (int i = 0; i < TFE_OpGetFlatInputCount(op, status); ++i) {
      TFE_OpAddInput(inner, Unwrap(TFE_OpGetFlatInput(op, i, status), status), status);
    }
    TFE_Execute(inner, outputs, count, status);
    if (TF_GetCode(status) != TF_OK) return;
    for (int i = 0; i < *count; ++i) outputs[i] = Wrap(context, outputs[i], status);
  }
  static bool Pins(const TFE_Op* op, TF_Status* status) {
    return TFE_OpGetName(op, status) != std::string_view("Square");
  }
  static void Delete(void* log) { *static_cast<std::string*>(log) += "deleted "; }

  static constexpr TFE_CustomDevice kCallbacks = {
      TFE_CUSTOM_DEVICE_VERSION, CopyTo, CopyFrom, Execute, Delete, Pack, Pins};
};

TEST_F(Eager, CustomDevicesReceiveTheirOps) {
  std::string log;
  const char* name = LoggingDevice::kName;
  TFE_RegisterCustomDevice(context, LoggingDevice::kCallbacks, name, &log, status);
  EXPECT_TRUE(TFE_IsCustomDevice(context, name));
  EXPECT_FALSE(TFE_IsCustomDevice(context, kCpu0));
  {
    const Handle x(TFE_TensorHandleCopyToDevice(Of(Floats({2}, {1, 2})), context, name, status));
    EXPECT_EQ(TFE_TensorHandleDim(x, 0, status), 2);
    const Handle sum = Apply("AddV2", {x, Scalar(1)});
    EXPECT_STREQ(TFE_TensorHandleDeviceName(sum, status), name);
    EXPECT_THAT(Values(sum), ElementsAre(2, 3));
    EXPECT_THAT(Values(Apply("Square", {sum})), ElementsAre(4, 9));
    Apply("Neg", {Scalar(1)}, [&](TFE_Op* op) { TFE_OpSetDevice(op, name, status); });
    TFE_TensorHandle* parts[] = {x, sum};
    int count = 2;
    EXPECT_EQ(Handle(TFE_CreatePackedTensorHandle(context, parts, &count, status)).get(),
              sum.get());
    Execute(Describe("MatMul", {x, x}));
    EXPECT_CODE(status, TF_INVALID_ARGUMENT);
    const EagerOp executed = Describe("Abs", {x});
    Execute(executed);
    if (!IsReference()) {
      EXPECT_EQ(TFE_OpGetFlatInputCount(executed, status), 0);
    }
  }
  Restart("");
  EXPECT_EQ(log, "AddV2 Neg MatMul Abs deleted ");
  TFE_RegisterCustomDevice(context, LoggingDevice::kCallbacks, kCpu0, &log, status);
  EXPECT_CODE(status, TF_ALREADY_EXISTS);
  TFE_RegisterCustomDevice(context, LoggingDevice::kCallbacks, "/device:LOG:0", &log, status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  Restart("");
}

TEST(Metrics, KeepACellForEachLabel) {
  const Status status;
  auto* counter = TFE_MonitoringNewCounter2("/test/counter", status, "", "a", "b");
  TFE_MonitoringCounterCellIncrementBy(TFE_MonitoringGetCellCounter2(counter, "x", "y"), 2);
  TFE_MonitoringCounterCellIncrementBy(TFE_MonitoringGetCellCounter2(counter, "x", "y"), 3);
  EXPECT_EQ(TFE_MonitoringCounterCellValue(TFE_MonitoringGetCellCounter2(counter, "x", "y")), 5);
  EXPECT_EQ(TFE_MonitoringCounterCellValue(TFE_MonitoringGetCellCounter2(counter, "y", "x")), 0);
  TFE_MonitoringDeleteCounter2(counter);

  auto* number = TFE_MonitoringNewIntGauge0("/test/counter", status, "");
  TFE_MonitoringIntGaugeCellSet(TFE_MonitoringGetCellIntGauge0(number), -7);
  EXPECT_EQ(TFE_MonitoringIntGaugeCellValue(TFE_MonitoringGetCellIntGauge0(number)), -7);
  auto* flag = TFE_MonitoringNewBoolGauge1("/test/flag", status, "", "a");
  TFE_MonitoringBoolGaugeCellSet(TFE_MonitoringGetCellBoolGauge1(flag, "x"), true);
  EXPECT_TRUE(TFE_MonitoringBoolGaugeCellValue(TFE_MonitoringGetCellBoolGauge1(flag, "x")));
  auto* text = TFE_MonitoringNewStringGauge4("/test/text", status, "", "a", "b", "c", "d");
  TFE_MonitoringStringGaugeCell* cell = TFE_MonitoringGetCellStringGauge4(text, "", "", "", "");
  TFE_MonitoringStringGaugeCellSet(cell, "value");
  const Buffer value;
  TFE_MonitoringStringGaugeCellValue(cell, value);
  EXPECT_EQ(value.bytes(), "value");
  if (!IsReference()) {
    EXPECT_EQ(TFE_MonitoringNewCounter0("/test/text", status, ""), nullptr);
    EXPECT_CODE(status, TF_ALREADY_EXISTS);
  }
  TFE_MonitoringDeleteIntGauge0(number);
  TFE_MonitoringDeleteBoolGauge1(flag);
  TFE_MonitoringDeleteStringGauge4(text);
}

// Equal labels give one cell, and other labels another.
template <typename Metric, typename GetCell, typename... Labels>
void ExpectCells(Metric* metric, GetCell get_cell, void (*destroy)(Metric*), Labels... labels) {
  ASSERT_NE(metric, nullptr);
  EXPECT_NE(get_cell(metric, labels...), nullptr);
  EXPECT_EQ(get_cell(metric, labels...), get_cell(metric, labels...));
  if constexpr (sizeof...(labels) > 0) {
    EXPECT_NE(get_cell(metric, labels...), get_cell(metric, (labels + 1)...));
  }
  destroy(metric);
}

#define EXPECT_CELLS(Kind, ...)                                                                 \
  ExpectCells(TFE_MonitoringNew##Kind("/test/" #Kind, Status(), "" __VA_OPT__(, ) __VA_ARGS__), \
              TFE_MonitoringGetCell##Kind, TFE_MonitoringDelete##Kind __VA_OPT__(, ) __VA_ARGS__)

TEST(Metrics, ComeWithEachNumberOfLabels) {
  EXPECT_CELLS(Counter0);
  EXPECT_CELLS(Counter1, "a");
  EXPECT_CELLS(IntGauge1, "a");
  EXPECT_CELLS(IntGauge2, "a", "b");
  EXPECT_CELLS(BoolGauge0);
  EXPECT_CELLS(BoolGauge2, "a", "b");
  EXPECT_CELLS(StringGauge0);
  EXPECT_CELLS(StringGauge1, "a");
  EXPECT_CELLS(StringGauge2, "a", "b");
  EXPECT_CELLS(StringGauge3, "a", "b", "c");
  const Owned<TFE_MonitoringBuckets, TFE_MonitoringDeleteBuckets> buckets(
      TFE_MonitoringNewExponentialBuckets(1, 2, 3));
  ExpectCells(TFE_MonitoringNewSampler1("/test/one", buckets, Status(), "", "a"),
              TFE_MonitoringGetCellSampler1, TFE_MonitoringDeleteSampler1, "a");
  ExpectCells(TFE_MonitoringNewSampler2("/test/two", buckets, Status(), "", "a", "b"),
              TFE_MonitoringGetCellSampler2, TFE_MonitoringDeleteSampler2, "a", "b");
}

TEST(Metrics, SamplersKeepHistograms) {
  TFE_MonitoringBuckets* buckets = TFE_MonitoringNewExponentialBuckets(1, 2, 3);
  auto* sampler = TFE_MonitoringNewSampler0("/test/sampler", buckets, Status(), "");
  TFE_MonitoringSamplerCell* cell = TFE_MonitoringGetCellSampler0(sampler);
  TFE_MonitoringSamplerCellAdd(cell, 2);
  TFE_MonitoringSamplerCellAdd(cell, 9);
  const Buffer value;
  TFE_MonitoringSamplerCellValue(cell, value);
  EXPECT_EQ(value.Text("HistogramProto"),
            "min: 2 max: 9 num: 2 sum: 11 sum_squares: 85 bucket_limit: 1 bucket_limit: 2 "
            "bucket_limit: 4 bucket_limit: 1.7976931348623157e+308 bucket: 0 bucket: 0 bucket: 1 "
            "bucket: 1");
  TFE_MonitoringDeleteSampler0(sampler);
  TFE_MonitoringDeleteBuckets(buckets);
}

class Unified : public Eager {
 protected:
  using Context = Owned<TF_ExecutionContext, TF_DeleteExecutionContext>;
  using Value = Owned<TF_AbstractTensor, TF_DeleteAbstractTensor>;
  using Op = Owned<TF_AbstractOp, TF_DeleteAbstractOp>;
  using List = Owned<TF_OutputList, TF_DeleteOutputList>;

  Unified() { TF_SetTracingImplementation("graphdef", status); }

  Value Call(TF_ExecutionContext* in, const char* type,
             const std::vector<TF_AbstractTensor*>& inputs) {
    const Op op(TF_NewAbstractOp(in));
    TF_AbstractOpSetOpType(op, type, status);
    if (in != eager) TF_AbstractOpSetOpName(op, "node", status);
    const List outputs(TF_NewOutputList());
    TF_OutputListSetNumOutputs(outputs, 1, status);
    TF_ExecuteOperation(op, static_cast<int>(inputs.size()), inputs.data(), outputs, status);
    if (TF_GetCode(status) != TF_OK) return Value();
    EXPECT_EQ(TF_OutputListNumOutputs(outputs), 1);
    return Value(TF_OutputListGet(outputs, 0));
  }
  Value SquarePlusSelf(TF_ExecutionContext* in, const Value& x) {
    return Call(in, "AddV2", {Call(in, "Mul", {x, x}), x});
  }
  Value Three() {
    return Value(TF_CreateAbstractTensorFromEagerTensor(
        TFE_NewTensorHandle(Floats({}, {3}).get(), status), status));
  }

  const Owned<TFE_ContextOptions, TFE_DeleteContextOptions> options{TFE_NewContextOptions()};
  const Context eager{TF_NewEagerExecutionContext(options, status)};
};

TEST_F(Unified, TheSameCodeRunsOrIsTraced) {
  EXPECT_THAT(Values(TF_AbstractTensorGetEagerTensor(SquarePlusSelf(eager, Three()), status)),
              ElementsAre(12));
  TF_ExecutionContext* tracing = TF_CreateFunction("F", status);
  const Value parameter(TF_AddFunctionParameter(tracing, TF_FLOAT, {-1, nullptr}, status));
  const Value result = SquarePlusSelf(tracing, parameter);
  const List results(TF_NewOutputList());
  TF_OutputListPushBack(results, result, status);
  const Owned<TF_AbstractFunction, TF_DeleteAbstractFunction> function(
      TF_FinalizeFunction(tracing, results, status));
  ASSERT_OK(status);
  TF_ExecutionContextRegisterFunction(eager, function, status);
  EXPECT_TRUE(TFE_ContextHasFunction(TF_ExecutionContextGetTFEContext(eager, status), "F"));
  EXPECT_THAT(Values(TF_AbstractTensorGetEagerTensor(Call(eager, "F", {Three()}), status)),
              ElementsAre(12));
}

TEST_F(Unified, TheTwoKindsDoNotMix) {
  const Context tracing(TF_CreateFunction("F", status));
  const Value parameter(TF_AddFunctionParameter(tracing, TF_FLOAT, {-1, nullptr}, status));
  TF_AbstractTensorGetEagerTensor(parameter, status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  TF_ExecutionContextGetTFEContext(tracing, status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  TF_AddFunctionParameter(eager, TF_FLOAT, {-1, nullptr}, status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  TF_SetTracingImplementation("other", status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  const Op op(TF_NewAbstractOp(tracing));
  TF_AbstractOpSetAttrType(op, "T", TF_FLOAT, status);
  EXPECT_CODE(status, TF_FAILED_PRECONDITION);
  TF_AbstractOpSetOpType(op, "Neg", status);
  TF_AbstractOpSetOpName(op, "neg", status);
  TF_AbstractOpSetOpType(op, "Neg", status);
  EXPECT_CODE(status, TF_FAILED_PRECONDITION);
  SKIP_ON_REFERENCE();
  Call(tracing, "Neg", {Three()});
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  Call(eager, "Neg", {parameter});
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace runnel::client
