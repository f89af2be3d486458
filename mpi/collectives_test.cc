// Every rank runs each of these tests; mpi_test.sh starts them.
#include <algorithm>
#include <csignal>
#include <numeric>

#include "c/eager/tests/fixture.h"
#include "c/plugins/tests/support.h"
#include "tensorflow/c/runnel.h"

namespace runnel::client {
namespace {

void LoadPlugin() {
  const Status status;
  TF_DeleteLibraryHandle(TF_LoadPluggableDeviceLibrary("mpi/libtensorflow_mpi.so", status));
  ASSERT_OK(status);
}

class Collectives : public ::testing::Test {
 protected:
  static void SetUpTestSuite() { LoadPlugin(); }

  Collectives() {
    const TF_Output world = graph_.Op("MpiWorld");
    const std::vector<int32_t> numbers = session_.RunInts({}, {world, {world.oper, 1}});
    rank_ = numbers.at(0);
    group_size_ = numbers.at(1);
    static int groups = 0;
    group_key_ = groups += 10;
  }

  // `more` goes before the keys, except for a receiver.
  TF_OperationDescription* Describe(std::string_view op, TF_Output more, int instance) {
    Outputs inputs = {graph_.Const(Int(group_size_)), graph_.Const(Int(group_key_)),
                      graph_.Const(Int(instance))};
    inputs.insert(op == "CollectiveBcastRecvV2" ? inputs.end() : inputs.begin(), more);
    TF_OperationDescription* node = graph_.Describe(std::string(op).c_str(), inputs);
    if (!op.starts_with("CollectiveBcast")) TF_AddInputList(node, nullptr, 0);
    TF_SetAttrFloat(node, "timeout_seconds", timeout_);
    return node;
  }

  TF_Output Reduce(TF_Output x, std::string_view merge = "Add", std::string_view last = "Id",
                   int instance = 0) {
    TF_OperationDescription* node = Describe("CollectiveReduceV2", x, instance);
    TF_SetAttrString(node, "merge_op", merge.data(), merge.size());
    TF_SetAttrString(node, "final_op", last.data(), last.size());
    return Graph::Finish(node);
  }

  TF_Output Gather(TF_Output x) { return Graph::Finish(Describe("CollectiveGatherV2", x, 0)); }

  TF_Output Broadcast(bool sends, const std::vector<float>& values) {
    if (sends) return Graph::Finish(Describe("CollectiveBcastSendV2", Vector(values), 0));
    TF_OperationDescription* node = Describe(
        "CollectiveBcastRecvV2", graph_.Const(Ints({1}, {static_cast<int32_t>(values.size())})), 0);
    TF_SetAttrType(node, "T", TF_FLOAT);
    return Graph::Finish(node);
  }

  TF_Output Vector(const std::vector<float>& values) {
    return graph_.Const(Floats({std::ssize(values)}, values));
  }

  TF_Output Cast(TF_Output x, TF_DataType type) {
    TF_OperationDescription* node = graph_.Describe("Cast", {x});
    TF_SetAttrType(node, "DstT", type);
    return Graph::Finish(node);
  }

  std::vector<float> Get(TF_Output y) { return Fetch(session_, y); }

  // The gradient of `y` by its first input, weighted by `weights`.
  std::vector<float> Gradient(TF_Output y, const std::vector<float>& weights) {
    TF_Output x = TF_OperationInput({y.oper, 0});
    TF_Output dy = Vector(weights);
    TF_Output dx{};
    TF_AddGradients(graph_, &y, 1, &x, 1, &dy, session_.status, &dx);
    EXPECT_OK(session_.status);
    return Get(dx);
  }

  void ExpectError(TF_Output y, TF_Code code, const char* cause) {
    session_.Run({}, {y});
    EXPECT_CODE(session_.status, code);
    EXPECT_THAT(TF_Message(session_.status), HasSubstr(cause));
  }

  void Barrier() { Get(Reduce(graph_.Float(0), "Add", "Id", 99)); }
  float own() const { return static_cast<float>(rank_ + 1); }

  GraphWithFunctions graph_;
  Session session_{graph_};
  int rank_ = 0;
  int group_size_ = 0;
  int group_key_ = 0;
  float timeout_ = 0;
};

TEST_F(Collectives, ReduceEveryType) {
  for (const TF_DataType type : {TF_FLOAT, TF_DOUBLE, TF_HALF, TF_BFLOAT16, TF_INT32, TF_INT64}) {
    const TF_Output x = Cast(Vector({own(), -2 * own()}), type);
    EXPECT_THAT(Get(Cast(Reduce(x, "Add"), TF_FLOAT)), ElementsAre(6, -12));
    EXPECT_THAT(Get(Cast(Reduce(x, "Add", "Div"), TF_FLOAT)), ElementsAre(2, -4));
    EXPECT_THAT(Get(Cast(Reduce(x, "Mul"), TF_FLOAT)), ElementsAre(6, -48));
    EXPECT_THAT(Get(Cast(Reduce(x, "Min"), TF_FLOAT)), ElementsAre(1, -6));
    EXPECT_THAT(Get(Cast(Reduce(x, "Max"), TF_FLOAT)), ElementsAre(3, -2));
  }
}

TEST_F(Collectives, ReduceAnySize) {
  for (const size_t size : {0, 1, 8192, 8194, 100'001}) {
    std::vector<float> values(size);
    std::vector<float> means(size);
    std::iota(values.begin(), values.end(), own());
    std::iota(means.begin(), means.end(), 2);
    EXPECT_EQ(Get(Reduce(Vector(values), "Add", "Div")), means);
  }
}

TEST_F(Collectives, GatherAndBroadcast) {
  const std::vector<Tensor> gathered =
      session_.Run({}, {Gather(graph_.Const(Ints({1, 2}, {rank_, 7})))});
  EXPECT_THAT(IntsOf(gathered[0]), ElementsAre(0, 7, 1, 7, 2, 7));
  EXPECT_THAT(DimsOf(gathered[0]), ElementsAre(3, 2));
  EXPECT_THAT(Get(Broadcast(rank_ == 1, {own(), 5})), ElementsAre(2, 5));
}

TEST_F(Collectives, MeetInAnyOrder) {
  Outputs sums(4);
  for (int i = 0; i < 4; ++i) {
    const int key = (i + rank_) % 4;
    sums[key] =
        graph_.Op("Neg", {Reduce(graph_.Float(own() * static_cast<float>(key)), "Add", "Id", key)});
  }
  for (int round = 0; round < 20; ++round)
    EXPECT_THAT(RunFloats(session_, {}, sums), ElementsAre(0, -6, -12, -18));
}

TEST_F(Collectives, FormSmallerGroups) {
  group_size_ = rank_ == 1 ? 1 : 2;
  group_key_ += group_size_;
  EXPECT_THAT(Get(Reduce(graph_.Float(own()))), ElementsAre(rank_ == 1 ? 2 : 4));
}

// Each is the gradient of the sum of all ranks' losses.
TEST_F(Collectives, HaveGradients) {
  const TF_Output x = Vector({own(), 4});
  const std::vector<float> weights = {own(), 1};
  EXPECT_THAT(Gradient(Reduce(x), weights), ElementsAre(6, 3));
  EXPECT_THAT(Gradient(Reduce(x, "Add", "Div"), weights), ElementsAre(2, 1));
  EXPECT_THAT(Gradient(Reduce(x, "Mul"), weights), ElementsAre(36 / own(), 48));
  EXPECT_THAT(Gradient(Reduce(x, "Max"), weights), ElementsAre(rank_ == 2 ? 6 : 0, 1));
  EXPECT_THAT(Gradient(Reduce(x, "Min"), weights), ElementsAre(rank_ == 0 ? 6 : 0, 1));
  EXPECT_THAT(Gradient(Gather(x), {1, own(), 2, own(), 3, own()}), ElementsAre(3 * own(), 6));
}

TEST_F(Collectives, RefuseTheGradientOfABroadcast) {
  TF_Output y = Broadcast(true, {0, 0});
  TF_Output x = TF_OperationInput({y.oper, 0});
  TF_Output dx{};
  TF_AddGradients(graph_, &y, 1, &x, 1, nullptr, session_.status, &dx);
  EXPECT_CODE(session_.status, TF_NOT_FOUND);
}

TEST_F(Collectives, ReportMismatchesOnEveryRankAndGoOn) {
  const TF_Output x = Vector({1});
  ExpectError(Reduce(rank_ == 2 ? Vector({1, 2}) : x), TF_INVALID_ARGUMENT,
              "rank 2 asks for the sum of float[2]");
  ExpectError(Reduce(rank_ == 1 ? Cast(x, TF_INT32) : x), TF_INVALID_ARGUMENT, "int32[1]");
  ExpectError(Reduce(x, rank_ == 1 ? "Max" : "Add"), TF_INVALID_ARGUMENT, "maximum");
  ExpectError(rank_ == 0 ? Gather(x) : Reduce(x), TF_INVALID_ARGUMENT, "gathering");
  ExpectError(Broadcast(false, {1}), TF_INVALID_ARGUMENT, "has 0");
  ExpectError(Broadcast(rank_ > 0, {1}), TF_INVALID_ARGUMENT, "has 2");
  ExpectError(Gather(graph_.Float(1)), TF_INVALID_ARGUMENT, "scalars");
  EXPECT_THAT(Get(Reduce(x)), ElementsAre(3));

  ++group_key_;
  group_size_ = 4;
  ExpectError(Reduce(x), TF_INVALID_ARGUMENT, "number of ranks");
  if (rank_ == 2) return;
  group_size_ = 2 + rank_;
  ExpectError(Reduce(x), TF_INVALID_ARGUMENT, "has joined");
}

TEST_F(Collectives, TimeOutWithoutMixingSteps) {
  const TF_Output x = graph_.Float(own());
  Barrier();
  timeout_ = 0.05f;
  if (rank_ == 0) ExpectError(Reduce(x), TF_DEADLINE_EXCEEDED, "waiting for rank 1, 2");
  timeout_ = 0;
  Barrier();
  if (rank_ != 0) ExpectError(Reduce(x), TF_ABORTED, "rank 0 has given up");
  EXPECT_THAT(Get(Reduce(x)), ElementsAre(6));
}

TEST_F(Collectives, HonourTheTimeoutOfARun) {
  if (rank_ == 0) {
    session_.Run({}, {Reduce(graph_.Float(1))}, {},
                 Buffer(Proto("RunOptions", "timeout_in_ms: 50")));
    EXPECT_CODE(session_.status, TF_DEADLINE_EXCEEDED);
  }
  Barrier();
}

class EagerCollectives : public Eager {
 protected:
  static void SetUpTestSuite() { LoadPlugin(); }

  // `x`, then the group's size, a group key that no graph above uses, and the instance key.
  Handles InputsFor(const Handle& x) { return {x, world_.at(1), Of(Int(1)), Of(Int(0))}; }

  // Leaves its outcome in `status`.
  Handles Sum(const Handle& x) {
    const EagerOp op = Describe("CollectiveReduceV2", InputsFor(x));
    TFE_OpSetAttrString(op, "merge_op", "Add", 3);
    TFE_OpSetAttrString(op, "final_op", "Id", 2);
    return Execute(op);
  }

  const Handles world_ = Execute(Describe("MpiWorld"));
  const int rank_ = IntsOf(Resolve(world_.at(0))).at(0);
  const Handle own_ = Of(Floats({1}, {static_cast<float>(rank_ + 1)}));
};

TEST_F(EagerCollectives, ReduceAndGather) {
  EXPECT_THAT(Values(Sum(own_).at(0)), ElementsAre(6));
  EXPECT_THAT(Values(Apply("CollectiveGatherV2", InputsFor(own_))), ElementsAre(1, 2, 3));
}

TEST_F(EagerCollectives, ReportAMismatchOnEveryRankAndGoOn) {
  Sum(rank_ == 2 ? Scalar(1) : own_);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  EXPECT_THAT(TF_Message(status), HasSubstr("rank 2 asks for the sum of float[]"));
  EXPECT_THAT(Values(Sum(own_).at(0)), ElementsAre(6));
}

TEST_F(EagerCollectives, HaveGradientsOnATape) {
  const Owned<RN_Tape, RN_DeleteTape> tape(RN_NewTape(context, status));
  RN_TapeWatch(tape, own_, status);
  const Handle loss = Apply("Square", {Sum(own_).at(0)});
  TFE_TensorHandle* y = loss;
  TFE_TensorHandle* x = own_;
  TFE_TensorHandle* dx = nullptr;
  RN_TapeGradients(tape, &y, 1, &x, 1, nullptr, &dx, status);
  ASSERT_OK(status);
  EXPECT_THAT(Values(Handle(dx)), ElementsAre(3 * 2 * 6));  // Of all three ranks' losses.
}

// RUNNEL_MPI_TIMEOUT is short.
using DefaultTimeout = Collectives;

TEST_F(DefaultTimeout, EndsTheWaitOfRanksWithDifferentKeys) {
  session_.Run({}, {Reduce(graph_.Float(1), "Add", "Id", /*instance=*/rank_)});
  // The slower rank may find that the other has exited.
  EXPECT_THAT(TF_GetCode(session_.status), ::testing::AnyOf(TF_DEADLINE_EXCEEDED, TF_UNAVAILABLE));
}

// Rank 1 goes away, and rank 0 has set no timeout.
using Departure = Collectives;

TEST_F(Departure, ByExit) {
  Barrier();
  if (rank_ == 0) ExpectError(Reduce(graph_.Float(1)), TF_UNAVAILABLE, "rank 1 has exited");
}

TEST_F(Departure, ByDeath) {
  Barrier();
  if (rank_ == 1) raise(SIGKILL);
  ExpectError(Reduce(graph_.Float(1)), TF_UNAVAILABLE, "rank 1 has stopped answering");
}

}  // namespace
}  // namespace runnel::client
