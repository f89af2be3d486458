// The example op, optimizer and device, which TensorFlow loads too. A process of their own, since
// the last two affect every session.
#include <cmath>

#include "c/plugins/tests/support.h"
#include "tensorflow/c/eager/c_api.h"

namespace runnel::client {
namespace {

void Load(const std::string& name) {
  const Status status;
  TF_DeletePluggableDeviceLibraryHandle(
      TF_LoadPluggableDeviceLibrary(ExamplePath(name).c_str(), status));
  ASSERT_OK(status);
}

// TensorFlow looks for devices only once, so they come first.
class Examples : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    Load("example_device");
    Load("strip_checks_optimizer");
  }

  TF_Output On(const char* device, const char* op, const Outputs& inputs) {
    TF_OperationDescription* node = graph_.Describe(op, inputs);
    TF_SetDevice(node, device);
    return Graph::Finish(node);
  }

  Status status_;
  GraphWithFunctions graph_;
  TF_Output x_ = graph_.Placeholder(TF_FLOAT);
};

TEST_F(Examples, CubeRunsInGraphsAndEagerly) {
  for (int round = 0; round < 2; ++round) {
    const Library library(TF_LoadLibrary(ExamplePath("cube_op").c_str(), status_));
    ASSERT_OK(status_);
    const TF_Buffer ops = TF_GetOpList(library);
    EXPECT_THAT(Buffer({static_cast<const char*>(ops.data), ops.length}).Text("OpList"),
                HasSubstr("name: \"CubeGrad\""));
  }
  EXPECT_EQ(graph_.Shape(graph_.Op("Cube", {graph_.ShapedPlaceholder({-1, 3})})), "[?,3]");
  TF_OperationDescription* node = graph_.Describe("Cube", {x_});
  TF_SetAttrFloat(node, "scale", 2);
  const TF_Output y = Graph::Finish(node);
  Session session(graph_);
  EXPECT_THAT(Fetch(session, y, {{x_, Floats({2}, {2, -3})}}), ElementsAre(16, -54));
  EXPECT_THAT(FloatsOf(RunEagerly("Cube", Floats({}, {3}), status_)), ElementsAre(27));
}

TEST_F(Examples, TheOptimizerStripsChecksThatAreNotFetched) {
  TF_OperationDescription* node = graph_.Describe("CheckNumerics", {graph_.Op("Neg", {x_})});
  TF_SetAttrString(node, "message", "oops", 4);
  const TF_Output checked = Graph::Finish(node);
  const TF_Output y = graph_.Op("Exp", {graph_.Op("Abs", {checked})});
  Session session(graph_);
  EXPECT_THAT(Fetch(session, y, {{x_, Floats({}, {INFINITY})}}), ElementsAre(INFINITY));
  session.Run({{x_, Floats({}, {INFINITY})}}, {checked});
  EXPECT_CODE(session.status, TF_INVALID_ARGUMENT);
}

TEST_F(Examples, DevicesAreListedAndRunTheirKernels) {
  if (!IsReference()) Load("example_device");  // Again, which changes nothing. TensorFlow aborts.
  const TF_Output first = On("/device:EXAMPLE:0", "Relu", {graph_.Op("Neg", {x_})});
  const TF_Output second = On("/device:EXAMPLE:1", "Relu", {first});
  Session session(graph_);
  const Owned<TF_DeviceList, TF_DeleteDeviceList> devices(TF_SessionListDevices(session, status_));
  ASSERT_EQ(TF_DeviceListCount(devices), 3);
  EXPECT_STREQ(TF_DeviceListName(devices, 2, status_),
               "/job:localhost/replica:0/task:0/device:EXAMPLE:1");
  for (const int64_t size : {0, 3, 100'000, 3}) {
    std::vector<float> values(size, 2);
    std::vector<float> expected(size, 0);
    if (size > 0) expected.back() = -(values.back() = -5);
    EXPECT_EQ(Fetch(session, second, {{x_, Floats({size}, values)}}), expected);
  }
  EXPECT_THAT(FloatsOf(RunEagerly("Relu", Floats({2}, {-1, 1}), status_, "/device:EXAMPLE:1")),
              ElementsAre(0, 1));

  session.Run({{x_, Floats({}, {0})}}, {On("/device:EXAMPLE:0", "Tanh", {x_})});
  EXPECT_CODE(session.status, TF_INVALID_ARGUMENT);
}

TEST_F(Examples, VariablesLiveOnTheDevice) {
  SKIP_ON_REFERENCE();  // There, the plug-in would have to bring all of the variables' kernels.
  const TF_Output variable = graph_.FloatVariable("v");
  const TF_Output add = On("/device:EXAMPLE:0", "AssignAddVariableOp", {variable, x_});
  const TF_Output square = graph_.Op("Square", {graph_.ReadFloat(variable)});
  Session session(graph_);
  session.Run({}, {}, {graph_.Assign(variable, graph_.Float(1))});
  for (const float expected : {9, 25}) {
    session.Run({{x_, Floats({}, {2})}}, {}, {add.oper});
    ASSERT_OK(session.status);
    EXPECT_THAT(Fetch(session, square), ElementsAre(expected));
  }
}

TEST_F(Examples, DeviceKernelsSeeTheirStreamAndHostMemory) {
  Register(DescribeOp("Probe", {"x: float", "size: float"}, {"copy: float", "room: float"}));
  TF_KernelBuilder* kernel = TF_NewKernelBuilder(
      "Probe", "EXAMPLE", nullptr,
      [](void* /*state*/, TF_OpKernelContext* context) {
        const Status status;
        EXPECT_NE(TF_GetStream(context, status), nullptr);
        EXPECT_EQ(TF_GetDeviceId(context), 1);
        EXPECT_FALSE(TF_IsHostMemoryInput(context, 0, status));
        EXPECT_TRUE(TF_IsHostMemoryInput(context, 1, status));
        EXPECT_FALSE(TF_IsHostMemoryOutput(context, 0, status));
        EXPECT_TRUE(TF_IsHostMemoryOutput(context, 1, status));
        SetOutput(context, InputOf(context, 0));
        const auto size = static_cast<int64_t>(*DataOf(InputOf(context, 1)));
        TF_AllocatorAttributes on_device{TF_ALLOCATOR_ATTRIBUTES_STRUCT_SIZE, 0};
        TF_DeleteTensor(TF_AllocateTemp(context, TF_UINT8, &size, 1, &on_device, status));
        SetOutput(context, Floats({}, {static_cast<float>(TF_GetCode(status))}), 1);
      },
      nullptr);
  for (const char* argument : {"size", "room"}) TF_KernelBuilder_HostMemory(kernel, argument);
  Register(kernel);
  const TF_Output probe = On("/device:EXAMPLE:1", "Probe", {x_, x_});
  Session session(graph_);
  EXPECT_THAT(RunFloats(session, {{x_, Floats({}, {64})}}, {probe, {probe.oper, 1}}),
              ElementsAre(64, TF_OK));
  SKIP_ON_REFERENCE();  // It waits ten seconds for memory.
  EXPECT_THAT(Fetch(session, {probe.oper, 1}, {{x_, Floats({}, {1e9})}}),
              ElementsAre(TF_RESOURCE_EXHAUSTED));
  EXPECT_THAT(Fetch(session, {probe.oper, 1}, {{x_, Floats({}, {1e6})}}), ElementsAre(TF_OK));
}

}  // namespace
}  // namespace runnel::client
