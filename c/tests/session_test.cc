// Sessions: whole and partial runs, options, devices, and the calls that go by name.
#include <thread>

#include "c/tests/client.h"
#include "tensorflow/c/c_api_experimental.h"

namespace runnel::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

using DeviceList = Owned<TF_DeviceList, TF_DeleteDeviceList>;

class SessionTest : public ::testing::Test {
 protected:
  // A loop that never ends.
  TF_Output Forever() {
    TF_WhileParams params = TF_NewWhile(graph_, &x_, 1, status_);
    params.cond_output =
        GraphView(params.cond_graph).Op("Equal", {params.cond_inputs[0], params.cond_inputs[0]});
    params.body_outputs[0] = GraphView(params.body_graph).Op("Neg", {params.body_inputs[0]});
    params.name = "forever";
    TF_Output end{};
    TF_FinishWhile(&params, status_, &end);
    return end;
  }

  Status status_;
  Graph graph_;
  TF_Output x_ = graph_.Placeholder(TF_INT32, "x");
  TF_Output y_ = graph_.Placeholder(TF_INT32, "y");
  TF_Output minus_x_ = graph_.Op("Neg", {x_}, "minus_x");
  TF_Output sum_ = graph_.Op("Add", {minus_x_, y_}, "sum");
};

TEST_F(SessionTest, FeedsAndFetchesAnyTensor) {
  Session session(graph_);
  EXPECT_THAT(session.RunInts({{x_, Int(1)}, {y_, Int(10)}}, {sum_, minus_x_, sum_}),
              ElementsAre(9, -1, 9));
  EXPECT_THAT(session.RunInts({{minus_x_, Int(1)}, {y_, Int(10)}}, {sum_}), ElementsAre(11));
}

TEST_F(SessionTest, FeedsAPlaceholderV2) {
  SKIP_ON_REFERENCE();  // It refuses the op in new graphs.
  TF_OperationDescription* description = graph_.Describe("PlaceholderV2");
  TF_SetAttrType(description, "dtype", TF_INT32);
  TF_SetAttrShape(description, "shape", Dims{2}.data(), 1);
  const TF_Output pair = Graph::Finish(description);
  EXPECT_EQ(graph_.Shape(pair), graph_.Shape(graph_.ShapedPlaceholder({2})));
  const TF_Output sum = graph_.Op("Sum", {pair, graph_.Const(Int(0))});
  EXPECT_THAT(Session(graph_).RunInts({{pair, Ints({2}, {3, 4})}}, {sum}), ElementsAre(7));
}

TEST_F(SessionTest, HandlesManyFeedsAndFetches) {
  Session::Feeds feeds;
  Outputs fetches;
  std::vector<int32_t> expected;
  for (int i = 0; i < 100; ++i) {
    feeds.emplace_back(graph_.Placeholder(), Int(i));
    fetches.push_back(graph_.Op("Neg", {feeds.back().first}));
    expected.push_back(-i);
  }
  EXPECT_EQ(Session(graph_).RunInts(feeds, fetches), expected);
}

TEST_F(SessionTest, SeesLaterOperationsAndKeepsState) {
  Session session(graph_);
  const TF_Output variable = graph_.Variable({});
  session.Run({{x_, Int(8)}}, {}, {graph_.Op("AssignVariableOp", {variable, x_}).oper});
  EXPECT_OK(session.status);
  const TF_Output read = graph_.Read(variable);
  TF_ExtendSession(session, status_);
  EXPECT_OK(status_);
  EXPECT_THAT(session.RunInts({}, {read}), ElementsAre(8));
}

TEST_F(SessionTest, FailureClearsTheOutputs) {
  const Session session(graph_);
  const Tensor stale = Int(0);
  TF_Tensor* output = stale;
  TF_SessionRun(session, nullptr, nullptr, nullptr, 0, &sum_, &output, 1, nullptr, 0, nullptr,
                status_);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
  EXPECT_EQ(output, nullptr);
}

TEST_F(SessionTest, RefusesBadRequests) {
  Session session(graph_);
  session.Run({{x_, Int(1)}, {x_, Int(2)}}, {minus_x_});
  EXPECT_CODE(session.status, TF_INVALID_ARGUMENT);
  session.Run({{x_, Int(1)}}, {{minus_x_.oper, 1}});
  EXPECT_CODE(session.status, TF_OUT_OF_RANGE);
  session.Run({{x_, Int(1)}}, {minus_x_}, {}, Buffer("\xff"));
  EXPECT_CODE(session.status, TF_INVALID_ARGUMENT);
  session.Run({{x_, Int(1)}}, {minus_x_}, {}, nullptr, Buffer("in use"));
  EXPECT_CODE(session.status, TF_INVALID_ARGUMENT);
  EXPECT_THAT(session.RunInts({{x_, Int(1)}}, {minus_x_}), ElementsAre(-1));
}

TEST_F(SessionTest, RefusesMissingAndForeignHandles) {
  SKIP_ON_REFERENCE();
  Graph other;
  Session session(graph_);
  for (const TF_Output bad : {graph_.Find("missing"), other.Placeholder(TF_INT32, "x")}) {
    session.Run({{bad, Int(1)}}, {minus_x_});
    EXPECT_CODE(session.status, TF_INVALID_ARGUMENT);
    session.Run({{x_, Int(1)}}, {bad});
    EXPECT_CODE(session.status, TF_INVALID_ARGUMENT);
    session.Run({{x_, Int(1)}}, {}, {bad.oper});
    EXPECT_CODE(session.status, TF_INVALID_ARGUMENT);
  }
  for (const Tensor& bad : {Tensor(), Floats({}, {1})}) {
    session.Run({{x_, bad}}, {minus_x_});
    EXPECT_CODE(session.status, TF_INVALID_ARGUMENT);
  }
}

TEST_F(SessionTest, ResultsAreIndependent) {
  SKIP_ON_REFERENCE();
  const TF_Output constant = graph_.Const(Ints({2}, {1, 2}));
  const TF_Output text = graph_.Const(Strings({}, {std::string(50, 't')}));
  std::vector<Tensor> results;
  {
    Session session(graph_);
    results = session.Run({}, {constant, text});
    *static_cast<int32_t*>(TF_TensorData(results[0])) = 9;
    EXPECT_THAT(session.RunInts({}, {constant}), ElementsAre(1, 2));
  }
  EXPECT_THAT(StringsOf(results[1]), ElementsAre(std::string(50, 't')));
}

TEST_F(SessionTest, KeepsItsGraphAlive) {
  TF_Graph* graph = TF_NewGraph();
  const TF_Output constant = GraphView(graph).Const(Int(4));
  Session session(graph);
  TF_DeleteGraph(graph);
  EXPECT_THAT(session.RunInts({}, {constant}), ElementsAre(4));
}

TEST_F(SessionTest, RunsWhileTheGraphGrows) {
  const Session shared(graph_);
  std::jthread runner([&] {
    Session session = shared;
    session.status = Status();
    for (int i = 0; i < 200; ++i)
      EXPECT_THAT(session.RunInts({{x_, Int(i)}}, {minus_x_}), ElementsAre(-i));
  });
  Session session = shared;
  for (int i = 0; i < 20; ++i) {
    EXPECT_THAT(session.RunInts({{x_, Int(1)}}, {graph_.Op("Add", {x_, graph_.Const(Int(i))})}),
                ElementsAre(i + 1));
  }
}

TEST_F(SessionTest, ClosedSessionRefusesRuns) {
  Session session(graph_);
  TF_CloseSession(session, status_);
  TF_CloseSession(session, status_);
  EXPECT_OK(status_);
  session.Run({{x_, Int(1)}}, {minus_x_});
  EXPECT_CODE(session.status, TF_CANCELLED);
}

TEST_F(SessionTest, TimesOut) {
  const TF_Output end = Forever();
  Session session(graph_);
  session.Run({{x_, Int(1)}}, {end}, {}, Buffer(Proto("RunOptions", "timeout_in_ms: 20")));
  EXPECT_CODE(session.status, TF_DEADLINE_EXCEEDED);
  Session limited(graph_, "operation_timeout_in_ms: 20");
  limited.Run({{x_, Int(1)}}, {end});
  EXPECT_CODE(limited.status, TF_DEADLINE_EXCEEDED);
}

TEST_F(SessionTest, TracesOnRequest) {
  Session session(graph_);
  const Buffer metadata;
  session.Run({{x_, Int(1)}}, {minus_x_}, {}, Buffer(TF_CreateRunOptions(0)), metadata);
  EXPECT_EQ(metadata.bytes(), "");
  const Buffer trace;
  session.Run({{x_, Int(1)}}, {minus_x_}, {}, Buffer(TF_CreateRunOptions(1)), trace);
  EXPECT_OK(session.status);
  EXPECT_THAT(trace.Text("RunMetadata"), HasSubstr(R"(node_name: "minus_x" all_start_micros:)"));
}

TEST_F(SessionTest, OptionsAreChecked) {
  const SessionOptions options;
  TF_SetConfig(options, "\xff", 1, status_);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
  TF_EnableXLACompilation(options, 0);
  TF_SetTarget(options, "nowhere");
  EXPECT_EQ(TF_NewSession(graph_, options, status_), nullptr);
  EXPECT_CODE(status_, TF_NOT_FOUND);
}

TEST_F(SessionTest, ListsItsDevices) {
  const DeviceList devices(
      TF_SessionListDevices(Session(graph_, "device_count { key: 'CPU' value: 2 }"), status_));
  ASSERT_OK(status_);
  ASSERT_GE(TF_DeviceListCount(devices), 2);
  EXPECT_STREQ(TF_DeviceListName(devices, 1, status_),
               "/job:localhost/replica:0/task:0/device:CPU:1");
  EXPECT_STREQ(TF_DeviceListType(devices, 0, status_), "CPU");
  EXPECT_GT(TF_DeviceListMemoryBytes(devices, 0, status_), 0);
  EXPECT_NE(TF_DeviceListIncarnation(devices, 0, status_),
            TF_DeviceListIncarnation(devices, 1, status_));
  EXPECT_OK(status_);
  EXPECT_EQ(TF_DeviceListName(devices, -1, status_), nullptr);
  EXPECT_EQ(TF_DeviceListMemoryBytes(devices, 99, status_), -1);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
}

TEST_F(SessionTest, RunsOnEachListedDevice) {
  TF_OperationDescription* description = graph_.Describe("Neg", {x_});
  TF_SetDevice(description, "/device:CPU:1");
  const TF_Output placed = Graph::Finish(description);
  EXPECT_THAT(
      Session(graph_, "device_count { key: 'CPU' value: 2 }").RunInts({{x_, Int(1)}}, {placed}),
      ElementsAre(-1));
  EXPECT_THAT(Session(graph_, "allow_soft_placement: true").RunInts({{x_, Int(1)}}, {placed}),
              ElementsAre(-1));
  Session strict(graph_);
  strict.Run({{x_, Int(1)}}, {placed});
  EXPECT_CODE(strict.status, TF_INVALID_ARGUMENT);
}

TEST_F(SessionTest, QueuesAreFoundByName) {
  const TF_Output slot = graph_.Variable({});
  graph_.Op("AssignVariableOp", {slot, graph_.Placeholder(TF_INT32, "arg_tensor_enqueue_3")},
            "fifo_queue_enqueue_3");
  graph_.Op("Identity", {graph_.Read(slot)}, "fifo_queue_dequeue_3");
  const Session session(graph_);
  TF_EnqueueNamedTensor(session, 3, Int(12), status_);
  EXPECT_OK(status_);
  EXPECT_THAT(IntsOf(Tensor(TF_DequeueNamedTensor(session, 3, status_))), ElementsAre(12));
  EXPECT_EQ(TF_DequeueNamedTensor(session, 4, status_), nullptr);
  EXPECT_CODE(status_, TF_INTERNAL);
}

TEST_F(SessionTest, EmptyMetadataHasDataAndCanBeUsedAgain) {
  Session session(graph_);
  const Buffer metadata;
  session.Run({{x_, Int(1)}}, {minus_x_}, {}, nullptr, metadata);
  EXPECT_OK(session.status);
  EXPECT_NE(metadata->data, nullptr);
  EXPECT_EQ(metadata->length, 0);
  SKIP_ON_REFERENCE();
  const Buffer traced(Proto("RunOptions", "trace_level: FULL_TRACE"));
  for (const TF_Code code : {TF_OK, TF_INVALID_ARGUMENT}) {
    session.Run({{x_, Int(1)}}, {minus_x_}, {}, traced, metadata);
    EXPECT_CODE(session.status, code);
    EXPECT_GT(metadata->length, 0);
  }
}

class PartialRunTest : public SessionTest {
 protected:
  void SetUp() override {
    const Outputs inputs = {x_, y_};
    const Outputs outputs = {minus_x_, sum_};
    TF_SessionPRunSetup(session_, inputs.data(), 2, outputs.data(), 2, nullptr, 0, &handle_,
                        status_);
    ASSERT_OK(status_);
  }
  void TearDown() override { TF_DeletePRunHandle(handle_); }

  Tensor Stage(TF_Output input, int32_t value, TF_Output output) {
    const Tensor fed = Int(value);
    TF_Tensor* const feed = fed;
    TF_Tensor* result = nullptr;
    TF_SessionPRun(session_, handle_, &input, &feed, 1, &output, &result, 1, nullptr, 0, status_);
    return Tensor(result);
  }

  Session session_{graph_};
  const char* handle_ = nullptr;
};

TEST_F(PartialRunTest, ProceedsInStagesAndEnds) {
  EXPECT_THAT(IntsOf(Stage(x_, 3, minus_x_)), ElementsAre(-3));
  EXPECT_THAT(IntsOf(Stage(y_, 10, sum_)), ElementsAre(7));
  EXPECT_EQ(Stage(y_, 10, sum_), nullptr);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
}

TEST_F(PartialRunTest, NeedsItsInputsFirstAndOnce) {
  EXPECT_EQ(Stage(x_, 3, sum_), nullptr);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
  EXPECT_THAT(IntsOf(Stage(x_, 3, minus_x_)), ElementsAre(-3));
  EXPECT_EQ(Stage(x_, 3, sum_), nullptr);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
}

TEST_F(PartialRunTest, RunsThatTakeTheSameStepsKeepTheirOwnValues) {
  EXPECT_THAT(IntsOf(Stage(x_, 3, minus_x_)), ElementsAre(-3));
  const char* const earlier = handle_;
  for (const int32_t x : {4, 5}) {
    SetUp();
    EXPECT_THAT(IntsOf(Stage(x_, x, minus_x_)), ElementsAre(-x));
    EXPECT_THAT(IntsOf(Stage(y_, 10, sum_)), ElementsAre(10 - x));
    TearDown();
  }
  handle_ = earlier;
  EXPECT_THAT(IntsOf(Stage(y_, 10, sum_)), ElementsAre(7));
}

TEST_F(PartialRunTest, LaterPartsSeeTheRandomNumbersAndTheBranchesOfTheirOwnRun) {
  const TF_Output noise =
      graph_.Op("RandomUniformInt",
                {graph_.Const(Ints({1}, {1})), graph_.Const(Int(0)), graph_.Const(Int(1 << 30))});
  const TF_Output fork =
      graph_.Op("Switch", {noise, graph_.Op("Less", {x_, graph_.Const(Int(0))})});
  TF_OperationDescription* merge = graph_.Describe("Merge", {});
  const Outputs sides = {fork, graph_.Op("Neg", {{fork.oper, 1}})};
  TF_AddInputList(merge, sides.data(), 2);
  const TF_Output joined = Graph::Finish(merge);
  for (const TF_Output source : {noise, joined}) {
    const Outputs inputs = {x_, y_};
    const Outputs outputs = {graph_.Op("AddV2", {source, x_}), graph_.Op("AddV2", {source, y_})};
    for (const int32_t x : {1, -1, -2, 2}) {
      TearDown();
      TF_SessionPRunSetup(session_, inputs.data(), 2, outputs.data(), 2, nullptr, 0, &handle_,
                          status_);
      const int32_t value = IntsOf(Stage(x_, x, outputs[0])).at(0) - x;
      EXPECT_EQ(value < 0, x < 0 && source.oper == joined.oper);
      EXPECT_THAT(IntsOf(Stage(y_, 7, outputs[1])), ElementsAre(value + 7));
    }
  }
}

class DeprecatedSessionTest : public ::testing::Test {
 protected:
  void Extend(std::string_view text) {
    const std::string graph_def = Proto("GraphDef", text);
    TF_ExtendGraph(session_, graph_def.data(), graph_def.size(), status_);
  }

  Tensor Run(const char* output) {
    TF_Tensor* result = nullptr;
    TF_Run(session_, nullptr, &input_, &feed_, 1, &output, &result, 1, nullptr, 0, nullptr,
           status_);
    return Tensor(result);
  }

  void SetUp() override {
    Extend("node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_INT32 } } }");
    Extend("node { name: 'y' op: 'Neg' input: 'x' attr { key: 'T' value { type: DT_INT32 } } }");
    ASSERT_OK(status_);
  }

  void TearDown() override {
    TF_CloseDeprecatedSession(session_, status_);
    EXPECT_OK(status_);
    TF_DeleteDeprecatedSession(session_, status_);
    EXPECT_OK(status_);
  }

  Status status_;
  TF_DeprecatedSession* session_ = TF_NewDeprecatedSession(SessionOptions(), status_);
  const char* input_ = "x";
  Tensor value_ = Int(3);
  TF_Tensor* feed_ = value_;
};

TEST_F(DeprecatedSessionTest, RunsByName) {
  EXPECT_THAT(IntsOf(Run("y:0")), ElementsAre(-3));
  EXPECT_EQ(Run("missing"), nullptr);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
  Extend("node { name: 'y' op: 'NoOp' }");
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
  EXPECT_GE(TF_DeviceListCount(DeviceList(TF_DeprecatedSessionListDevices(session_, status_))), 1);
}

TEST_F(DeprecatedSessionTest, NeedsAGraphToRun) {
  TF_DeprecatedSession* empty = TF_NewDeprecatedSession(SessionOptions(), status_);
  TF_Run(empty, nullptr, nullptr, nullptr, 0, nullptr, nullptr, 0, nullptr, 0, nullptr, status_);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
  TF_DeleteDeprecatedSession(empty, status_);
}

TEST_F(DeprecatedSessionTest, RunsInStages) {
  const char* output = "y";
  const char* handle = nullptr;
  TF_PRunSetup(session_, &input_, 1, &output, 1, nullptr, 0, &handle, status_);
  ASSERT_OK(status_);
  TF_Tensor* result = nullptr;
  TF_PRun(session_, handle, &input_, &feed_, 1, &output, &result, 1, nullptr, 0, status_);
  EXPECT_THAT(IntsOf(Tensor(result)), ElementsAre(-3));
  TF_DeletePRunHandle(handle);
}

TEST(Reset, NeedsAKnownTarget) {
  const Status status;
  const SessionOptions options;
  TF_Reset(options, nullptr, 0, status);
  EXPECT_OK(status);
  TF_SetTarget(options, "nowhere");
  TF_Reset(options, nullptr, 0, status);
  EXPECT_CODE(status, TF_NOT_FOUND);
}

}  // namespace
}  // namespace runnel::client
