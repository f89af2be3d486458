// Many threads at once on one graph, session or context. Run it under ThreadSanitizer too.
#include <atomic>
#include <thread>

#include "c/eager/tests/fixture.h"
#include "c/tests/functions.h"
#include "c/tests/reliability/models.h"

namespace runnel::client {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

constexpr int kThreads = 6;
constexpr int kRounds = 40;
constexpr std::string_view kWithWorkers = "intra_op_parallelism_threads: 3";

// Calls body(thread, round) for each round on each thread.
void InParallel(const std::function<void(int, int)>& body, int rounds = kRounds) {
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, thread] {
      for (int round = 0; round < rounds; ++round) body(thread, round);
    });
  }
}

// The same session with a status of its own, for one thread.
Session Share(const Session& session) {
  Session shared = session;
  shared.status = Status();
  return shared;
}

Tensor Square(int64_t size, float value) {
  return Floats({size, size}, std::vector<float>(size * size, value));
}

TEST(Stress, RunsOfChangingShapesShareASessionAndItsWorkers) {
  Graph graph;
  const TF_Output x = graph.ShapedPlaceholder({64, 64});
  const TF_Output y = graph.Op("Relu", {graph.Op("MatMul", {x, x})});
  const Session session(graph, kWithWorkers);
  InParallel([&](int thread, int round) {
    const int size = 62 + round % 3;
    Session mine = Share(session);
    EXPECT_THAT(RunFloats(mine, {{x, Square(size, static_cast<float>(thread))}}, {y}),
                Each(size * thread * thread));
  });
}

TEST(Stress, TrainingLosesNoUpdateWhileOthersPredictAndSave) {
  constexpr int64_t kSize = 16;
  GraphWithFunctions graph;
  const TF_Output weights = graph.FloatVariable("weights");
  TF_Operation* initialize = graph.Assign(weights, graph.Const(Square(kSize, 0)));
  TF_Output read = graph.ReadFloat(weights);
  const TF_Output x = graph.ShapedPlaceholder({kSize, kSize});
  TF_Output y = graph.Op("MatMul", {x, read});
  TF_Output slope{};
  TF_AddGradients(graph, &y, 1, &read, 1, nullptr, Status(), &slope);
  const TF_Output train =
      AddOp(graph, "ResourceApplyGradientDescent", {weights, graph.Float(1.0F / kSize), slope},
            {{"use_locking", "b: true"}});
  const TF_Output save = AddSave(graph, graph.Const(Text(NewFolder() + "/model")), read);
  Session session(graph, kWithWorkers);
  session.Run({}, {}, {initialize});

  const Session::Feeds ones = {{x, Square(kSize, 1)}};
  InParallel([&](int thread, int round) {
    Session mine = Share(session);
    if (thread % 2 == 0) {
      mine.Run(ones, {}, {train.oper});
    } else if (thread == 1 && round % 10 == 0) {
      mine.Run({}, {}, {save.oper});
    } else {
      // Each step changes all weights alike, so unequal results would show half of one.
      const std::vector<float> predictions = RunFloats(mine, ones, {y});
      EXPECT_THAT(predictions, Each(predictions.at(0)));
    }
    EXPECT_OK(mine.status);
  });
  constexpr int kSteps = kThreads / 2 * kRounds;
  EXPECT_THAT(RunFloats(session, {}, {read}), Each(-kSteps));
}

TEST(Stress, TheGraphGrowsAndIsReadWhileItRuns) {
  GraphWithFunctions graph;
  TF_Output x = graph.Placeholder(TF_FLOAT);
  const TF_Output square = graph.Op("Square", {x});
  const Session session(graph);
  InParallel([&](int thread, int round) {
    const std::string name = "node_" + std::to_string(thread) + "_" + std::to_string(round);
    GraphView view = graph;
    Session mine = Share(session);
    TF_Output fetch = view.Op("AddV2", {square, x}, name.c_str());
    float expected = 12;
    if (thread == 0) {
      TF_Output sum = fetch;
      TF_AddGradients(graph, &sum, 1, &x, 1, nullptr, mine.status, &fetch);
      expected = 7;
    } else if (thread == 1) {
      EXPECT_EQ(view.Import("node { op: 'NoOp' name: 'imported_" + name + "' }"), TF_OK);
    } else if (thread == 2) {
      TF_GraphToGraphDef(graph, Buffer(), mine.status);
    }
    EXPECT_OK(mine.status);
    EXPECT_GT(TF_OperationOutputNumConsumers(square), round);
    EXPECT_EQ(view.Shape(fetch), "?");
    EXPECT_THAT(RunFloats(mine, {{x, Floats({}, {3})}}, {fetch}), ElementsAre(expected));
  });
}

TEST(Stress, NodesChangeDuringPartialRuns) {
  Graph graph;
  TF_Output x = graph.Placeholder(TF_FLOAT);
  const TF_Output square = graph.Op("Square", {x});
  const Outputs fetches = {graph.Op("Neg", {square}), graph.Op("Sqrt", {square})};
  const Session session(graph);
  InParallel([&](int thread, int /*round*/) {
    const Status status;
    if (thread == 0) return TF_ClearAttr(graph, square.oper, "_absent", status);
    const char* handle = nullptr;
    TF_SessionPRunSetup(session, &x, 1, fetches.data(), 2, nullptr, 0, &handle, status);
    const Tensor three = Floats({}, {3});
    TF_Tensor* feed = three;
    for (const int part : {0, 1}) {
      TF_Tensor* result = nullptr;
      TF_SessionPRun(session, handle, &x, &feed, 1 - part, &fetches[part], &result, 1, nullptr, 0,
                     status);
      ASSERT_OK(status);
      EXPECT_THAT(FloatsOf(Tensor(result)), ElementsAre(part == 0 ? -9 : 3));
    }
    TF_DeletePRunHandle(handle);
  });
}

TEST(Stress, TablesAndQueuesAreShared) {
  Graph graph;
  const TF_Output key = graph.Placeholder();
  const TF_Output table =
      AddOp(graph, "MutableHashTableV2", {},
            {{"key_dtype", "type: DT_INT32"}, {"value_dtype", "type: DT_INT32"}});
  const TF_Output insert = graph.Op("LookupTableInsertV2", {table, key, graph.Op("Neg", {key})});
  const Attrs of_ints = {{"component_types", "list { type: DT_INT32 }"}};
  const TF_Output queue = AddOp(graph, "FIFOQueueV2", {}, {of_ints[0], {"capacity", "i: 4"}});
  const TF_Output enqueue = AddOp(graph, "QueueEnqueueV2", {queue}, {}, nullptr, {key});
  const TF_Output dequeued = AddOp(graph, "QueueDequeueV2", {queue}, of_ints);
  const TF_Output found = graph.Op("LookupTableFindV2", {table, dequeued, graph.Const(Int(1))});
  const Session session(graph);
  InParallel([&](int thread, int round) {
    Session mine = Share(session);
    if (thread % 2 == 0) {
      for (const TF_Output target : {insert, enqueue}) {
        mine.Run({{key, Int(thread * kRounds + round)}}, {}, {target.oper});
        EXPECT_OK(mine.status);
      }
    } else {
      const std::vector<int32_t> entry = mine.RunInts({}, {dequeued, found});
      EXPECT_EQ(entry.at(0), -entry.at(1));
    }
  });
}

TEST(Stress, CloseEndsRunsWaitsAndEndlessLoops) {
  GraphWithFunctions graph;
  graph.Define("same", {TF_FLOAT}, [](auto& /*g*/, const Outputs& in) { return in; });
  graph.Define("negate", {TF_FLOAT},
               [](auto& g, const Outputs& in) { return Outputs{g.Op("Neg", in)}; });
  const Attrs of_floats = {{"component_types", "list { type: DT_FLOAT }"}};
  const Outputs fetches = {
      graph.While("same", "negate", {graph.Float(1)})[0],
      AddOp(graph, "QueueDequeueV2", {AddOp(graph, "FIFOQueueV2", {}, of_floats)}, of_floats),
      graph.Op("Neg", {graph.Float(1)})};
  for (int repeat = 0; repeat < 5; ++repeat) {
    const Session session(graph, kWithWorkers);
    std::atomic<int> started = 0;
    InParallel(
        [&](int thread, int /*round*/) {
          Session mine = Share(session);
          ++started;
          if (thread < 4) {
            do {
              mine.Run({}, {fetches[thread % 3]});
            } while (TF_GetCode(mine.status) == TF_OK);
            EXPECT_CODE(mine.status, TF_CANCELLED);
          } else {
            while (started < kThreads) std::this_thread::yield();
            TF_CloseSession(mine, mine.status);
            EXPECT_OK(mine.status);
          }
        },
        /*rounds=*/1);
  }
}

TEST(Stress, ModelsAreLoadedAndDeletedSideBySide) {
  const std::string folder = NewFolder();
  WriteModel(folder);
  InParallel(
      [&](int /*thread*/, int /*round*/) {
        Graph graph;
        Session session(LoadModel(folder, SessionOptions(), graph, Status()));
        EXPECT_THAT(session.RunInts({{graph.Find("x"), Text("one")}}, {graph.Find("y")}),
                    ElementsAre(3));
      },
      /*rounds=*/10);
}

TEST_F(Eager, ThreadsShareAContextWhileItsCacheIsCleared) {
  AddDoubling("twice", "AddV2");
  const Handle three = Scalar(3);
  InParallel([&](int thread, int round) {
    const Status outcome;
    if (thread == 0) TFE_ContextClearCaches(context);
    const EagerOp op(TFE_NewOp(context, round % 2 == 0 ? "twice" : "Square", outcome));
    TFE_OpAddInput(op, three, outcome);
    TFE_TensorHandle* result = nullptr;
    int count = 1;
    TFE_Execute(op, &result, &count, outcome);
    EXPECT_OK(outcome);
    EXPECT_THAT(FloatsOf(Tensor(TFE_TensorHandleResolve(Handle(result), outcome))),
                ElementsAre(round % 2 == 0 ? 6 : 9));
  });
}

}  // namespace
}  // namespace runnel::client
