// A step that waits on a queue lets the rest of its run go on, as far as edges allow.
#include <algorithm>
#include <numeric>
#include <random>
#include <thread>

#include "c/tests/functions.h"
#include "c/tests/reliability/models.h"

namespace runnel::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Ends a deadlock, so that the test fails instead of hanging.
constexpr std::string_view kPatient = "operation_timeout_in_ms: 60000";

std::vector<int32_t> Iota(int count) {
  std::vector<int32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

TF_Output After(GraphView& graph, TF_Output source, TF_Output value) {
  TF_OperationDescription* description = graph.Describe("Identity", {value});
  TF_AddControlInput(description, source.oper);
  return GraphView::Finish(description);
}

class Waiting : public ::testing::Test {
 protected:
  // Loops that take (iterations left, source, destination), and add 1 to each item that they move.
  Waiting() {
    const GraphWithFunctions::Types types = {TF_INT32, TF_RESOURCE, TF_RESOURCE};
    graph_.Define("any_left", types, [](auto& g, const Outputs& in) {
      return Outputs{g.Op("Greater", {in[0], g.Const(Int(0))})};
    });
    graph_.Define("move_one", types, [](auto& g, const Outputs& in) {
      const TF_Output one = g.Const(Int(1));
      AddEnqueue(g, in[2], g.Op("AddV2", {AddDequeue(g, in[1]), one}));
      return Outputs{g.Op("Sub", {in[0], one}), in[1], in[2]};
    });
    graph_.Define("move_all", types, [](auto& g, const Outputs& in) {
      return Outputs{g.While("any_left", "move_one", in)[0]};
    });
  }

  // One of several ways to move `count` items, adding 1 to each.
  TF_Output AddStage(uint32_t way, int count, TF_Output from, TF_Output to) {
    const Outputs arguments = {graph_.Const(Int(count)), from, to};
    if (way == 0) return graph_.While("any_left", "move_one", arguments)[0];
    if (way == 1) return graph_.Call("move_all", arguments, {TF_INT32})[0];
    if (way == 2) return graph_.If(arguments[0], "move_all", "move_all", arguments, {TF_INT32})[0];
    const TF_Output items =
        graph_.Op("AddV2", {AddDequeue(graph_, from, count), graph_.Const(Int(1))});
    return AddOp(graph_, "QueueEnqueueManyV2", {to}, {}, nullptr, {items});
  }

  std::vector<int32_t> Run(Session& session, TF_Output fetch, const Operations& targets) {
    const std::vector<Tensor> results = session.Run({}, {fetch}, targets);
    EXPECT_OK(session.status);
    return TF_GetCode(session.status) == TF_OK ? IntsOf(results[0]) : std::vector<int32_t>();
  }

  GraphWithFunctions graph_;
};

TEST_F(Waiting, RandomPipelinesDeliverEverythingInOrder) {
  std::mt19937 random(7);
  for (int trial = 0; trial < 40; ++trial) {
    const int count = 1 + static_cast<int>(random() % 12);
    const int num_stages = static_cast<int>(random() % 5);
    Outputs queues(num_stages + 1);
    for (TF_Output& queue : queues) queue = AddQueue(graph_, 1 + static_cast<int>(random() % 3));
    std::vector<int32_t> parts = Iota(num_stages + 2);
    std::ranges::shuffle(parts, random);
    Operations targets;
    TF_Output result{};
    for (const int part : parts) {
      if (part < num_stages) {
        targets.push_back(AddStage(random() % 4, count, queues[part], queues[part + 1]).oper);
      } else if (part == num_stages) {
        targets.push_back(AddEnqueueMany(graph_, queues.front(), Iota(count)).oper);
      } else {
        result = AddDequeue(graph_, queues.back(), count);
      }
    }
    std::vector<int32_t> expected = Iota(count);
    for (int32_t& item : expected) item += num_stages;
    Session session(graph_, kPatient);
    for (int run = 0; run < 2; ++run) ASSERT_EQ(Run(session, result, targets), expected) << trial;
  }
}

TEST_F(Waiting, ALoopsBodyMayHoldBothSides) {
  const GraphWithFunctions::Types types = {TF_INT32, TF_RESOURCE, TF_INT32};
  graph_.Define("more", types, [](auto& /*g*/, const Outputs& in) { return Outputs{in[0]}; });
  graph_.Define("exchange", types, [](auto& g, const Outputs& in) {
    AddEnqueueMany(g, in[1], {1, 2, 3});
    const TF_Output sum = g.Op("Sum", {AddDequeue(g, in[1], 3), g.Const(Int(0))});
    return Outputs{g.Op("Sub", {in[0], g.Const(Int(1))}), in[1], g.Op("AddV2", {in[2], sum})};
  });
  const Outputs loop = graph_.While(
      "more", "exchange", {graph_.Const(Int(100)), AddQueue(graph_, 1), graph_.Const(Int(0))});
  Session session(graph_, kPatient);
  EXPECT_THAT(Run(session, loop[2], {}), ElementsAre(600));
}

TEST_F(Waiting, WhatFollowsAWaitingStepWaitsToo) {
  const TF_Output variable = graph_.Variable({});
  const TF_Output queue = AddQueue(graph_, 1);
  const TF_Output fill = AddEnqueueMany(graph_, queue, {1, 2, 3});
  TF_Operation* overwrite = graph_.Assign(After(graph_, fill, variable), graph_.Const(Int(9)));
  // The enqueue cannot end before the second dequeue, which follows the read.
  const TF_Output read = graph_.Read(After(graph_, AddDequeue(graph_, queue), variable));
  const TF_Output rest = AddDequeue(graph_, After(graph_, read, queue), 2);
  Session session(graph_, kPatient);
  session.Run({}, {}, {graph_.Assign(variable, graph_.Const(Int(5)))});
  EXPECT_THAT(Run(session, read, {overwrite, rest.oper}), ElementsAre(5));
  EXPECT_THAT(Run(session, graph_.Read(variable), {}), ElementsAre(9));
}

TEST_F(Waiting, AValueOutlivesTheStepThatWasPutOff) {
  const TF_Output x = graph_.Placeholder();
  const TF_Output shared = graph_.Op("Neg", {x});
  const TF_Output first = AddQueue(graph_, 1);
  const TF_Output second = AddQueue(graph_, 1);
  const TF_Output sum = graph_.Op("AddV2", {AddDequeue(graph_, second), shared});
  const TF_Output pass =
      AddEnqueue(graph_, second, graph_.Op("Mul", {AddDequeue(graph_, first), shared}));
  Session session(graph_, kPatient);
  const std::vector<Tensor> results =
      session.Run({{x, Int(3)}}, {sum}, {pass.oper, AddEnqueue(graph_, first, x).oper});
  ASSERT_OK(session.status);
  EXPECT_THAT(IntsOf(results[0]), ElementsAre(-12));
}

TEST_F(Waiting, AFailureWithdrawsTheStepsThatWait) {
  const TF_Output queue = AddQueue(graph_, 5);
  const TF_Output closed = AddQueue(graph_, 5);
  const Outputs fetches = {AddDequeue(graph_, queue, 3), AddDequeue(graph_, closed)};
  Session session(graph_, kPatient);
  session.Run(
      {}, {},
      {AddEnqueueMany(graph_, queue, {4, 5}).oper, graph_.Op("QueueCloseV2", {closed}).oper});
  session.Run({}, fetches);
  EXPECT_CODE(session.status, TF_OUT_OF_RANGE);
  EXPECT_THAT(TF_Message(session.status), HasSubstr(TF_OperationName(fetches[1].oper)));
  EXPECT_THAT(Run(session, AddDequeue(graph_, queue, 2), {}), ElementsAre(4, 5));
}

TEST_F(Waiting, ARunThatNothingCanUnblockTimesOut) {
  Session session(graph_, "operation_timeout_in_ms: 5");
  session.Run({},
              {AddDequeue(graph_, AddQueue(graph_, 1)), AddDequeue(graph_, AddQueue(graph_, 1))});
  EXPECT_CODE(session.status, TF_DEADLINE_EXCEEDED);
}

TEST_F(Waiting, AnotherThreadMayServeTheLaterStepFirst) {
  const TF_Output first = AddQueue(graph_, 1);
  const TF_Output second = AddQueue(graph_, 1);
  const Outputs fetches = {AddDequeue(graph_, first), AddDequeue(graph_, second, 3)};
  const Outputs fills = {AddEnqueueMany(graph_, second, {1, 2, 3}),
                         AddEnqueueMany(graph_, first, {4})};
  Session session(graph_, kPatient);
  const std::jthread producer([&, mine = session]() mutable {
    mine.status = Status();
    for (const TF_Output fill : fills) mine.Run({}, {}, {fill.oper});
  });
  const std::vector<Tensor> results = session.Run({}, fetches);
  ASSERT_OK(session.status);
  EXPECT_THAT(IntsOf(results[0]), ElementsAre(4));
  EXPECT_THAT(IntsOf(results[1]), ElementsAre(1, 2, 3));
}

TEST_F(Waiting, ALoopSeesAFlagThatItsBodyReads) {
  const GraphWithFunctions::Types types = {TF_INT32, TF_RESOURCE, TF_RESOURCE};
  graph_.Define("is_unset", types, [](auto& g, const Outputs& in) {
    return Outputs{g.Op("Equal", {in[0], g.Const(Int(0))})};
  });
  graph_.Define("poll", types, [](auto& g, const Outputs& in) {
    g.Assign(in[2], g.Const(Int(1)));
    return Outputs{g.Read(in[1]), in[1], in[2]};
  });
  const TF_Output flag = graph_.Variable({});
  const TF_Output started =
      AddOp(graph_, "VarHandleOp", {},
            {{"dtype", "type: DT_INT32"}, {"shape", "shape {}"}, {"shared_name", "s: 'started'"}});
  const TF_Output zero = graph_.Const(Int(0));
  const TF_Output seen = graph_.While("is_unset", "poll", {zero, flag, started})[0];
  const TF_Output has_started = graph_.Read(started);
  TF_Operation* set = graph_.Assign(flag, graph_.Const(Int(7)));
  Session session(graph_, kPatient);
  session.Run({}, {}, {graph_.Assign(flag, zero), graph_.Assign(started, zero)});
  const std::jthread setter([&, mine = session]() mutable {
    mine.status = Status();
    while (mine.RunInts({}, {has_started}).at(0) == 0) std::this_thread::yield();
    mine.Run({}, {}, {set});
  });
  EXPECT_THAT(Run(session, seen, {}), ElementsAre(7));
}

}  // namespace
}  // namespace runnel::client
