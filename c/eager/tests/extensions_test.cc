// Tests of what differs from TensorFlow: the gradient tape, DLPack, and having no cluster.
#include "c/eager/tests/tape_fixture.h"
#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/eager/dlpack.h"
#include "tensorflow/c/runnel.h"

namespace runnel::client {
namespace {

using ::testing::ElementsAre;

using Tape = TapeTest;

TEST_F(Tape, SumsOverPathsAndUndoesBroadcasting) {
  const Handle x = Of(Floats({2}, {1, 2}));
  const Handle scale = Scalar(3);
  const Handle unused = Scalar(3);
  const Recording tape = Watch({x, scale, unused});
  const Handle square = Apply("Mul", {x, x});
  const Handle y = Apply("AddV2", {Apply("Mul", {square, scale}), x});
  EXPECT_THAT(Values(Gradient(tape, y, x)), ElementsAre(7, 13));
  EXPECT_THAT(Values(Gradient(tape, y, scale)), ElementsAre(5));
  EXPECT_THAT(Values(Gradient(tape, y, square, Of(Floats({2}, {1, -2})))), ElementsAre(3, -6));
  EXPECT_THAT(Values(Gradient(tape, x, x)), ElementsAre(1, 1));
  EXPECT_EQ(Gradient(tape, y, unused).get(), nullptr);
  EXPECT_EQ(Gradient(tape, Apply("StopGradient", {y}), x).get(), nullptr);
  EXPECT_OK(status);
}

TEST_F(Tape, NestsForHigherOrders) {
  const Handle x = Scalar(2);
  const Recording third = Watch({x});
  const Recording second = Watch({x});
  const Recording first = Watch({x});
  const Handle slope = Gradient(first, Apply("Mul", {Apply("Square", {x}), x}), x);
  const Handle curvature = Gradient(second, slope, x);
  EXPECT_THAT(Values(slope), ElementsAre(12));
  EXPECT_THAT(Values(curvature), ElementsAre(12));
  EXPECT_THAT(Values(Gradient(third, curvature, x)), ElementsAre(6));
}

TEST_F(Tape, FollowsAVariableThroughAllOfItsHandles) {
  const Handle values = Of(Floats({3}, {1, 2, 3}));
  const Handle variable = NewVariable("v", values);
  const Handle alias = NewVariable("v", values);
  const Recording tape = Watch({variable});
  const Handle picked = Apply("ResourceGather", {alias, Of(Ints({3}, {2, 2, 0}))},
                              [](TFE_Op* op) { TFE_OpSetAttrType(op, "dtype", TF_FLOAT); });
  const Handle y = Apply("AddV2", {picked, Apply("Square", {Read(Apply("Identity", {variable}))})});
  EXPECT_THAT(Values(Gradient(tape, y, variable)), ElementsAre(3, 4, 8));
}

TEST_F(Tape, GoesThroughFunctions) {
  AddDoubling("F", "Mul");
  const Handle x = Scalar(3);
  const Recording outer = Watch({x});
  const Recording inner = Watch({x});
  const Handle slope = Gradient(inner, Apply("F", {Apply("F", {x})}), x);
  EXPECT_THAT(Values(slope), ElementsAre(108));
  EXPECT_THAT(Values(Gradient(outer, slope, x)), ElementsAre(108));
}

TEST_F(Tape, ReportsWhatItCannotDo) {
  const Handle x = Of(Floats({2}, {1, 2}));
  const Recording tape = Watch({x});
  Gradient(tape, x, Scalar(1));
  EXPECT_CODE(status, TF_FAILED_PRECONDITION);
  Gradient(tape, x, x, Scalar(1));
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  Gradient(tape, Apply("PreventGradient", {x}), x);
  EXPECT_CODE(status, TF_NOT_FOUND);
  RN_TapeWatch(tape, Of(Int(1)), status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
}

TEST_F(Tape, OutlivesItsContext) {
  const Handle x = Scalar(3);
  const Recording tape = Watch({x});
  const Handle y = Apply("Square", {x});
  Restart("");
  EXPECT_THAT(Values(Gradient(tape, y, x)), ElementsAre(6));
}

// DLManagedTensor, as the DLPack specification lays it out.
struct Managed {
  void* data;
  struct {
    int32_t type;
    int32_t id;
  } device;
  int32_t rank;
  struct {
    uint8_t code;
    uint8_t bits;
    uint16_t lanes;
  } dtype;
  int64_t* shape;
  int64_t* strides;
  uint64_t byte_offset;
  void* owner;
  void (*deleter)(Managed*);
};

TEST_F(Eager, DlpackExportsWithoutCopying) {
  Handle source = Apply("Neg", {Of(Floats({1, 2}, {1, 2}))});
  auto* exported = static_cast<Managed*>(TFE_HandleToDLPack(source, status));
  EXPECT_EQ(exported->data, TFE_TensorHandleDevicePointer(source, status));
  source = Handle();
  EXPECT_THAT((Dims{exported->device.type, exported->dtype.code, exported->dtype.bits,
                    exported->rank, exported->shape[1]}),
              ElementsAre(1, 2, 32, 2, 2));
  EXPECT_THAT(Values(Handle(TFE_HandleFromDLPack(exported, status, context))), ElementsAre(-1, -2));
  TFE_HandleToDLPack(Of(Strings({}, {"text"})), status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
}

TEST_F(Eager, DlpackImportsDenseTensorsAndReleasesThemOnce) {
  alignas(64) int32_t data[] = {1, 2, 3, 4, 5};
  int64_t shape[] = {2, 2};
  int64_t strides[] = {2, 1};
  int releases = 0;
  Managed given{data,       {1, 0},    2,
                {0, 32, 1}, shape,     strides,
                0,          &releases, [](Managed* self) { ++*static_cast<int*>(self->owner); }};
  Handle shared(TFE_HandleFromDLPack(&given, status, context));
  EXPECT_EQ(TFE_TensorHandleDevicePointer(shared, status), data);
  EXPECT_EQ(releases, 0);
  shared = Handle();
  given.byte_offset = sizeof(int32_t);
  EXPECT_THAT(IntsOf(Resolve(Handle(TFE_HandleFromDLPack(&given, status, context)))),
              ElementsAre(2, 3, 4, 5));
  EXPECT_EQ(releases, 2);

  std::vector<Managed> refused(3, given);
  int64_t transposed[] = {1, 2};
  refused[0].strides = transposed;
  refused[1].device.type = 2;
  refused[2].dtype.bits = 24;
  for (Managed& tensor : refused) {
    EXPECT_EQ(TFE_HandleFromDLPack(&tensor, status, context), nullptr);
    EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  }
  TFE_CallDLManagedTensorDeleter(&given);
  EXPECT_EQ(releases, 3);
}

TEST_F(Eager, WhatNeedsAClusterSaysSo) {
  const auto refuses = [&](auto function, auto... arguments) {
    TF_SetStatus(status, TF_OK, "");
    function(arguments...);
    return TF_GetCode(status) == TF_UNIMPLEMENTED;
  };
  const Buffer buffer;
  EXPECT_TRUE(refuses(TFE_GetServerDef, "", status));
  EXPECT_TRUE(refuses(TFE_EnableCollectiveOps, context, "", 0, status));
  EXPECT_TRUE(refuses(TFE_AbortCollectiveOps, context, status));
  EXPECT_TRUE(refuses(TFE_CollectiveOpsCheckPeerHealth, context, "task", 1, status));
  EXPECT_TRUE(refuses(TFE_ContextSetServerDefWithTimeout, context, 1, "", 0, 1, status, false));
  EXPECT_TRUE(refuses(TFE_ContextSetServerDefWithTimeoutAndRetries, context, 1, "", 0, 1, 1, status,
                      false));
  EXPECT_TRUE(refuses(TFE_ContextUpdateServerDef, context, 1, "", 0, status));
  EXPECT_TRUE(refuses(TFE_ContextUpdateServerDefWithTimeout, context, 1, "", 0, 1, status));
  EXPECT_TRUE(refuses(TFE_InitializeLocalOnlyContext, context, 1, "", 0, status));
  EXPECT_TRUE(refuses(TFE_ContextCheckAlive, context, "worker", status));
  EXPECT_TRUE(refuses(TFE_InsertConfigKeyValue, context, "key", "value", status));
  EXPECT_TRUE(refuses(TFE_GetConfigKeyValue, context, "key", 1, buffer, status));
  EXPECT_TRUE(refuses(TFE_DeleteConfigKeyValue, context, "key", status));
  EXPECT_TRUE(refuses(TFE_ReportErrorToCluster, context, 1, "error", status));
  EXPECT_TRUE(refuses(TFE_GetTaskStates, context, buffer, nullptr, status));
  EXPECT_TRUE(refuses(TFE_WaitAtBarrier, context, "barrier", 1, status));
  for (auto* function : {TF_ServerStart, TF_ServerStop, TF_ServerJoin})
    EXPECT_TRUE(refuses(function, nullptr, status));
}

}  // namespace
}  // namespace runnel::client
