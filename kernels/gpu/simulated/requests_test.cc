// Which device a session gives a node, and what it says when it cannot.
#include "kernels/gpu/simulated/fixture.h"

namespace runnel::client {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* kSoft = "allow_soft_placement: true";

std::vector<std::string> ListedTypes(const Session& session) {
  const Status status;
  const Owned<TF_DeviceList, TF_DeleteDeviceList> list(TF_SessionListDevices(session, status));
  std::vector<std::string> types(TF_DeviceListCount(list));
  for (int i = 0; i < std::ssize(types); ++i) types[i] = TF_DeviceListType(list, i, status);
  return types;
}

TEST_F(Placement, ConfigChoosesTheDevices) {
  EXPECT_THAT(ListedTypes(Session(graph_)), ElementsAre("CPU", "GPU", "GPU"));
  EXPECT_THAT(ListedTypes(Session(graph_, "gpu_options { visible_device_list: '1' }")),
              ElementsAre("CPU", "GPU"));
  Session without(graph_, "device_count { key: 'GPU' value: 0 }");
  EXPECT_THAT(ListedTypes(without), ElementsAre("CPU"));
  EXPECT_EQ(DeviceOf("y", without, feeds_, {graph_.Op("Neg", {x_}, "y")}), "CPU:0");

  for (const std::string list : {"2", "0,0", "one", "0,"}) {
    const SessionOptions options;
    const std::string config =
        Proto("ConfigProto", "gpu_options { visible_device_list: '" + list + "' }");
    TF_SetConfig(options, config.data(), config.size(), status_);
    EXPECT_EQ(TF_NewSession(graph_, options, status_), nullptr);
    EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
  }
}

TEST_F(Placement, NamesHaveManySpellings) {
  Session session(graph_);
  const std::pair<const char*, const char*> cases[] = {
      {"", "GPU:0"},           {"/gpu:1", "GPU:1"},         {"GPU:1", "GPU:1"},
      {kGpu1, "GPU:1"},        {"/device:GPU:*", "GPU:0"},  {"/device:GPU", "GPU:0"},
      {"/cpu:0", "CPU:0"},     {"/job:localhost", "GPU:0"}, {"/task:0/device:CPU:*", "CPU:0"},
      {"/device:*:1", "GPU:1"}};
  for (const auto& [request, device] : cases) {
    const TF_Output y = OpOn(request, "Neg", {x_});
    EXPECT_EQ(DeviceOf(TF_OperationName(y.oper), session, feeds_, {y}), device) << request;
    EXPECT_THAT(FloatsOf(session.Run(feeds_, {y})[0]), ElementsAre(-1, -2, -3, -4));
  }
}

TEST_F(Placement, ARequestThatCannotBeMetSpoilsNoOther) {
  const TF_Output text = OpOn("/gpu:0", "AsString", {x_}, "text");
  const TF_Output far = OpOn("/gpu:2", "Neg", {x_}, "far");
  const TF_Output near = graph_.Op("Neg", {x_}, "near");
  Session session(graph_);
  session.Run(feeds_, {text});
  EXPECT_CODE(session.status, TF_INVALID_ARGUMENT);
  EXPECT_THAT(TF_Message(session.status),
              AllOf(HasSubstr("operation text"), HasSubstr("/device:GPU:0"),
                    HasSubstr("Kernels of AsString: CPU")));
  EXPECT_THAT(DeviceOf("far", session, feeds_, {far}),
              AllOf(HasSubstr("operation far"), HasSubstr("GPU:2"), HasSubstr(kGpu1),
                    HasSubstr("GPU for")));
  EXPECT_EQ(DeviceOf("near", session, feeds_, {near}), "GPU:0");

  Session soft(graph_, kSoft);
  EXPECT_EQ(DeviceOf("text", soft, feeds_, {text}), "CPU:0");
  EXPECT_EQ(DeviceOf("far", soft, feeds_, {far}), "GPU:0");
}

TEST_F(Placement, ColocatedNodesGoTogether) {
  OpOn("/gpu:1", "Abs", {x_}, "anchor");
  const TF_Output follower = OpOn("", "Neg", {x_}, "follower", "anchor");
  const TF_Output square = graph_.Op("Square", {x_}, "square");
  const TF_Output text = OpOn("", "AsString", {square}, "text", "square");
  OpOn("/gpu:0", "Exp", {x_}, "pinned");
  const TF_Output rebel = OpOn("/cpu:0", "Neg", {x_}, "rebel", "pinned");
  Session session(graph_);
  EXPECT_EQ(DeviceOf("follower", session, feeds_, {follower}), "GPU:1");
  EXPECT_EQ(DeviceOf("square", session, feeds_, {text}), "CPU:0");
  EXPECT_THAT(DeviceOf("rebel", session, feeds_, {rebel}),
              HasSubstr("Cannot colocate nodes 'pinned' and 'rebel'"));
  Session soft(graph_, kSoft);
  EXPECT_EQ(DeviceOf("rebel", soft, feeds_, {rebel}), "GPU:0");
}

TEST_F(Placement, AFunctionRunsWhereItIsCalled) {
  graph_.Define("Negate", {TF_FLOAT}, [](GraphWithFunctions& body, const Outputs& in) {
    return Outputs{body.Op("Neg", in, "Inner")};
  });
  const TF_Output y = OpOn("/gpu:1", "Negate", {x_}, "call");
  Session session(graph_);
  EXPECT_EQ(DeviceOf("call/Inner", session, feeds_, {y}), "GPU:1");
}

TEST_F(Placement, AnOpGoesToItsVariable) {
  const TF_Output variable = graph_.FloatVariable("v");
  TF_SetRequestedDevice(graph_, variable.oper, "/cpu:0");
  Session session(graph_);
  Bus bus;
  session.Run(feeds_, {}, {graph_.Assign(variable, x_)});
  session.Run(feeds_, {}, {graph_.Op("AssignAddVariableOp", {variable, x_}).oper});
  EXPECT_THAT(FloatsOf(session.Run({}, {graph_.ReadFloat(variable)})[0]), ElementsAre(2, 4, 6, 8));
  EXPECT_EQ(bus.TakeCopies(), "0 up, 0 down");
}

TEST_F(Placement, IsLoggedOnRequest) {
  const TF_Output y = graph_.Op("AsString", {graph_.Op("Neg", {x_}, "neg")}, "text");
  ::testing::internal::CaptureStderr();
  Session(graph_).Run(feeds_, {y});
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
  ::testing::internal::CaptureStderr();
  Session(graph_, "log_device_placement: true").Run(feeds_, {y});
  EXPECT_THAT(::testing::internal::GetCapturedStderr(),
              AllOf(HasSubstr(std::string("neg: (Neg): ") + kGpu0),
                    HasSubstr("text: (AsString): /job:localhost/replica:0/task:0/device:CPU:0")));
}

std::string TextAttr(const std::string& key, const std::string& value) {
  return "attr { key: '" + key + "' value { s: '" + value + "' } }";
}

// A function of the interface "layer" that applies `op` to its last input, and gives that
// `num_outputs` times.
std::string Implementation(const std::string& name, const std::string& device,
                           const std::string& op, int num_inputs, int num_outputs,
                           const std::string& attrs = "") {
  std::string signature = "name: '" + name + "'";
  std::string results;
  for (int i = 0; i < num_inputs; ++i) {
    signature += " input_arg { name: 'i" + std::to_string(i) + "' type: DT_FLOAT }";
  }
  for (int i = 0; i < num_outputs; ++i) {
    signature += " output_arg { name: 'o" + std::to_string(i) + "' type: DT_FLOAT }";
    results += " ret { key: 'o" + std::to_string(i) + "' value: 'n:y:0' }";
  }
  return "function { signature { " + signature + " } node_def { name: 'n' op: '" + op +
         "' input: 'i" + std::to_string(num_inputs - 1) +
         "' attr { key: 'T' value { type: DT_FLOAT } } }" + results +
         TextAttr("api_implements", "layer") + TextAttr("api_preferred_device", device) + attrs +
         "}";
}

TEST_F(Placement, ImplementationsAreChosenByDevice) {
  ASSERT_EQ(graph_.Import("library {" + Implementation("ForCpu", "CPU", "Neg", 1, 1) +
                          Implementation("Broken", "GPU", "NoSuchOp", 1, 1) +
                          Implementation("ForGpu", "GPU", "Square", 1, 1) + "}"),
            TF_OK);
  Session session(graph_);
  for (const char* called : {"ForCpu", "Broken", "ForGpu"}) {
    EXPECT_EQ(FloatsOf(session.Run(feeds_, {OpOn("", called, {x_})})[0])[1], 4) << called;
    EXPECT_EQ(FloatsOf(session.Run(feeds_, {OpOn("/cpu:0", called, {x_})})[0])[1], -2) << called;
  }
}

TEST_F(Placement, ForwardAndBackwardAreChosenTogether) {
  const std::string library = Implementation("CpuForward", "CPU", "Neg", 1, 2,
                                             TextAttr("backward_function_name", "CpuBackward")) +
                              Implementation("CpuBackward", "CPU", "Abs", 2, 1,
                                             TextAttr("forward_function_name", "CpuForward")) +
                              Implementation("GpuForward", "GPU", "Square", 1, 3,
                                             TextAttr("backward_function_name", "GpuBackward")) +
                              Implementation("GpuBackward", "GPU", "Neg", 3, 1,
                                             TextAttr("forward_function_name", "GpuForward"));
  ASSERT_EQ(graph_.Import("library {" + library + "}"), TF_OK);
  const TF_Output y = graph_.Op("CpuForward", {x_});
  const TF_Output saved = {y.oper, 1};
  const TF_Output dx = graph_.Op("CpuBackward", {x_, saved});
  Session session(graph_);
  std::vector<Tensor> results = session.Run(feeds_, {y, dx});
  ASSERT_OK(session.status);
  EXPECT_EQ(FloatsOf(results[0])[1], 4);
  EXPECT_EQ(FloatsOf(results[1])[1], -4);

  results = session.Run(feeds_, {y, dx, saved});  // Only the pair that was called gives that.
  ASSERT_OK(session.status);
  EXPECT_EQ(FloatsOf(results[0])[1], -2);
  EXPECT_EQ(FloatsOf(results[1])[1], 2);
}

}  // namespace
}  // namespace runnel::client
