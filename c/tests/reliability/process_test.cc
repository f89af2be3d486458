// What concerns the whole process: fork(), TF_Reset, and the number of threads.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <thread>

#include "c/eager/tests/tape_fixture.h"
#include "c/tests/functions.h"
#include "c/tests/reliability/models.h"

namespace runnel::client {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

constexpr int64_t kWeights = 1 << 18;

// Whether `check` meets all of its expectations in a child, and does not hang.
bool HoldsInChild(const std::function<void()>& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    check();
    _exit(::testing::Test::HasFailure() ? 1 : 0);
  }
  int outcome = -1;
  waitpid(child, &outcome, 0);
  return outcome == 0;
}

// Runs `target` on a thread of its own until the session is closed, and returns once it has begun.
std::jthread RunUntilClosed(Session session, TF_Operation* target) {
  session.status = Status();
  std::atomic<bool> has_begun = false;
  std::jthread thread([session, target, &has_begun]() mutable {
    has_begun = true;
    while (TF_GetCode(session.status) == TF_OK) session.Run({}, {}, {target});
    EXPECT_CODE(session.status, TF_CANCELLED);
  });
  while (!has_begun) std::this_thread::yield();
  return thread;
}

Tensor Ones() { return Floats({kWeights}, std::vector<float>(kWeights, 1)); }

void ExpectAllEqual(const std::vector<float>& values) {
  ASSERT_EQ(values.size(), kWeights);
  EXPECT_EQ(std::ranges::count(values, values[0]), kWeights);
}

TEST(Fork, AChildCanUseAndCloseASessionThatWasTraining) {
  GraphWithFunctions graph;
  const TF_Output weights = graph.FloatVariable("weights");
  const TF_Output ones = graph.Const(Ones());
  TF_Operation* train = graph.Op("AssignAddVariableOp", {weights, ones}).oper;
  const TF_Output read = graph.ReadFloat(weights);
  Session session(graph, "intra_op_parallelism_threads: 2");
  session.Run({}, {}, {graph.Assign(weights, ones)});
  const std::jthread trainer = RunUntilClosed(session, train);
  for (int i = 0; i < 10; ++i) {
    EXPECT_TRUE(HoldsInChild([&] {
      session.Run({}, {}, {train});
      ExpectAllEqual(RunFloats(session, {}, {read}));
      TF_CloseSession(session, session.status);
    }));
  }
  TF_CloseSession(session, session.status);
}

TEST(Fork, PassesRunsThatNeverEndAndForgetsTheirRequests) {
  GraphWithFunctions graph;
  graph.Define("same", {TF_FLOAT}, [](auto& /*g*/, const Outputs& in) { return in; });
  graph.Define("negate", {TF_FLOAT},
               [](auto& g, const Outputs& in) { return Outputs{g.Op("Neg", in)}; });
  const TF_Output queue = AddQueue(graph, 1);
  const TF_Output one = AddDequeue(graph, queue);
  TF_Operation* two = AddEnqueueMany(graph, queue, {1, 2}).oper;
  Session session(graph);
  const std::jthread looper =
      RunUntilClosed(session, graph.While("same", "negate", {graph.Float(1)})[0].oper);
  const std::jthread waiter = RunUntilClosed(session, AddDequeue(graph, queue, 100).oper);
  session.Run({}, {}, {two});  // This ends only once the waiter has taken an item.
  EXPECT_TRUE(HoldsInChild([&] {
    EXPECT_THAT(session.RunInts({}, {one}), ElementsAre(1));
    EXPECT_THAT(session.RunInts({}, {one}), ElementsAre(2));
    TF_CloseSession(session, session.status);
  }));
  TF_CloseSession(session, session.status);
}

TEST_F(Eager, AChildCanUseAContextThatWasTraining) {
  const Handle ones = Of(Ones());
  const Handle weights = NewVariable("weights", ones);
  const std::jthread trainer([&](const std::stop_token& stop) {
    const Status outcome;
    while (!stop.stop_requested()) {
      const EagerOp op(TFE_NewOp(context, "AssignAddVariableOp", outcome));
      for (const Handle& input : {weights, ones}) TFE_OpAddInput(op, input, outcome);
      int count = 0;
      TFE_Execute(op, nullptr, &count, outcome);
      ASSERT_OK(outcome);
    }
  });
  for (int i = 0; i < 10; ++i)
    EXPECT_TRUE(HoldsInChild([&] { ExpectAllEqual(Values(Read(weights))); }));
}

TEST_F(TapeTest, AChildCanUseATapeThatWasDifferentiating) {
  const Handle x = Scalar(3);
  const Recording tape = Watch({x});
  Handle y = x;
  for (int i = 0; i < 100; ++i) y = Apply("Neg", {y});
  const std::jthread learner([&](const std::stop_token& stop) {
    const Status outcome;
    TFE_TensorHandle* target = y;
    TFE_TensorHandle* source = x;
    while (!stop.stop_requested()) {
      TFE_TensorHandle* slope = nullptr;
      RN_TapeGradients(tape, &target, 1, &source, 1, nullptr, &slope, outcome);
      TFE_DeleteTensorHandle(slope);
      ASSERT_OK(outcome);
    }
  });
  for (int i = 0; i < 30; ++i)
    EXPECT_TRUE(HoldsInChild([&] { EXPECT_THAT(Values(Gradient(tape, y, x)), ElementsAre(1)); }));
}

TEST(Reset, EndsRunsClosesSessionsAndEmptiesTheirVariables) {
  GraphWithFunctions graph;
  const TF_Output variable = graph.FloatVariable("v");
  const TF_Output read = graph.ReadFloat(variable);
  TF_Operation* assign = graph.Assign(variable, graph.Float(7));
  Session old(graph);
  const Tensor handle = old.Run({}, {variable}, {assign}).at(0);
  const std::jthread waiter = RunUntilClosed(old, AddDequeue(graph, AddQueue(graph, 1)).oper);

  SessionOptions elsewhere;
  TF_SetTarget(elsewhere, "nowhere");
  TF_Reset(elsewhere, nullptr, 0, Status());
  EXPECT_THAT(RunFloats(old, {}, {read}), ElementsAre(7));
  TF_Reset(SessionOptions(), nullptr, 0, old.status);
  EXPECT_OK(old.status);
  old.Run({}, {read});
  EXPECT_CODE(old.status, TF_CANCELLED);

  Session fresh(graph);
  fresh.Run({{variable, handle}}, {read});
  EXPECT_CODE(fresh.status, TF_FAILED_PRECONDITION);
  fresh.Run({}, {}, {assign});
  EXPECT_THAT(RunFloats(fresh, {}, {read}), ElementsAre(7));
}

// How many threads a session of this configuration adds to a process that has one.
void ExpectWorkers(const char* variable, std::string_view config, int count) {
  EXPECT_TRUE(HoldsInChild([&] {
    setenv("TF_NUM_INTRAOP_THREADS", variable, 1);
    Graph graph;
    const TF_Output x = graph.Placeholder(TF_FLOAT);
    Session session(graph, config);
    const size_t before = NamesIn("/proc/self/task").size();
    EXPECT_THAT(RunFloats(session, {{x, Floats({512, 512}, std::vector<float>(kWeights, 1))}},
                          {graph.Op("MatMul", {x, x})}),
                Each(512));
    if (count >= 0) {
      EXPECT_EQ(NamesIn("/proc/self/task").size() - before, count);
    }
  })) << variable;
}

TEST(Threads, TheEnvironmentCountsUnlessTheConfigurationDoes) {
  ExpectWorkers("1", "", 0);
  ExpectWorkers("5", "", 4);
  ExpectWorkers(" 5\r", "", 4);
  ExpectWorkers("5", "intra_op_parallelism_threads: 1", 0);
  for (const char* unusable : {"", "many", "-3", "99999999999"}) ExpectWorkers(unusable, "", -1);
}

}  // namespace
}  // namespace runnel::client
