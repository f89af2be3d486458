// Eager handles and ops on the simulated GPUs.
#include "c/eager/tests/fixture.h"
#include "kernels/gpu/simulated/fixture.h"
#include "tensorflow/c/runnel.h"

namespace runnel::client {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class EagerGpu : public Eager {
 protected:
  std::string Holder(const Handle& handle) {
    return TFE_TensorHandleBackingDeviceName(handle, status);
  }
  Handle Copy(const Handle& handle, const char* device) {
    return Handle(TFE_TensorHandleCopyToDevice(handle, context, device, status));
  }
  Handles ExecuteOn(const char* device, const char* type, const Handles& inputs) {
    const EagerOp op = Describe(type, inputs);
    TFE_OpSetDevice(op, device, status);
    return Execute(op);
  }
};

TEST_F(EagerGpu, ResultsStayOnTheDevice) {
  const Owned<TF_DeviceList, TF_DeleteDeviceList> devices(TFE_ContextListDevices(context, status));
  EXPECT_STREQ(TF_DeviceListName(devices, 2, status), kGpu1);
  AddDoubling("Twice", "AddV2");
  Bus bus;
  const Handle y = Apply("Twice", {Apply("Square", {Apply("Neg", {Scalar(3)})})});
  EXPECT_EQ(Holder(y), kGpu0);
  EXPECT_STREQ(TFE_TensorHandleDeviceType(y, status), "GPU");
  const Handle shape = Apply("Shape", {y});
  EXPECT_STREQ(TFE_TensorHandleDeviceName(shape, status), kGpu0);
  EXPECT_EQ(Holder(shape), kCpu0);
  EXPECT_EQ(Holder(Apply("Neg", {Of(Int(1))})), kCpu0);
  EXPECT_EQ(bus.TakeCopies(), "1 up, 0 down");
  EXPECT_THAT(Values(y), ElementsAre(18));
  EXPECT_EQ(bus.TakeCopies(), "0 up, 1 down");

  Restart("device_count { key: 'GPU' value: 0 }");
  EXPECT_THAT(Values(Apply("Neg", {y})), ElementsAre(-18));
}

TEST_F(EagerGpu, RequestsAreMetOrExplained) {
  const Handle x = Copy(Scalar(2), "GPU:1");
  EXPECT_EQ(Holder(x), kGpu1);
  EXPECT_EQ(TFE_TensorHandleDeviceID(x, status), 1);
  AddDoubling("Twice", "AddV2");
  for (const char* device : {kCpu0, kGpu0, kGpu1}) {
    EXPECT_THAT(Values(Copy(x, device)), ElementsAre(2));
    EXPECT_EQ(Holder(ExecuteOn(device, "Neg", {x})[0]), device);
    EXPECT_EQ(Holder(ExecuteOn(device, "Twice", {x})[0]), device);
  }
  ExecuteOn("/gpu:0", "AsString", {x});
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  EXPECT_THAT(TF_Message(status), AllOf(HasSubstr("GPU:0"), HasSubstr("Kernels of AsString: CPU")));
  ExecuteOn("/gpu:2", "Neg", {x});
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  TFE_ContextSetSoftDevicePlacement(context, 1, status);
  EXPECT_EQ(Holder(ExecuteOn("/gpu:0", "AsString", {x})[0]), kCpu0);
  EXPECT_EQ(Holder(ExecuteOn("/gpu:2", "Neg", {x})[0]), kGpu0);
}

TEST_F(EagerGpu, ThePolicyCanForbidCopies) {
  TFE_ContextSetThreadLocalDevicePlacementPolicy(context, TFE_DEVICE_PLACEMENT_EXPLICIT);
  ExecuteOn(kGpu0, "Neg", {Scalar(1)});
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  EXPECT_THAT(Values(Apply("Neg", {Copy(Scalar(1), kGpu0)})), ElementsAre(-1));
}

TEST_F(EagerGpu, VariablesAndGradientsStayThere) {
  const Handle variable = NewVariable("v", Scalar(3));
  const Owned<RN_Tape, RN_DeleteTape> tape(RN_NewTape(context, status));
  RN_TapeWatch(tape, variable, status);
  const Handle loss = Apply("Square", {Read(variable)});
  TFE_TensorHandle* y = loss;
  TFE_TensorHandle* x = variable;
  TFE_TensorHandle* dx = nullptr;
  RN_TapeGradients(tape, &y, 1, &x, 1, nullptr, &dx, status);
  ASSERT_OK(status);
  const Handle gradient(dx);
  EXPECT_EQ(Holder(gradient), kGpu0);
  Bus bus;
  Apply("AssignSubVariableOp", {variable, gradient});
  EXPECT_THAT(Values(Read(variable)), ElementsAre(-3));
  EXPECT_EQ(bus.TakeCopies(), "0 up, 1 down");
}

TEST_F(EagerGpu, DeviceMemoryIsNotTheHosts) {
  const Handle y = Apply("Neg", {Scalar(3)});
  void* data = TFE_TensorHandleDevicePointer(y, status);
  EXPECT_DEATH(static_cast<void>(*static_cast<volatile float*>(data)), "");
  int releases = 0;
  const auto release = [](void*, size_t, void* count) { ++*static_cast<int*>(count); };
  const Handle same(TFE_NewTensorHandleFromDeviceMemory(context, kGpu0, TF_FLOAT, nullptr, 0, data,
                                                        4, release, &releases, status));
  EXPECT_THAT(Values(same), ElementsAre(-3));
  TFE_NewTensorHandleFromDeviceMemory(context, kGpu0, TF_FLOAT, nullptr, 0, data, 3, release,
                                      &releases, status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  EXPECT_EQ(releases, 2);
}

}  // namespace
}  // namespace runnel::client
