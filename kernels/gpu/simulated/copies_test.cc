// What crosses the bus when a session runs.
#include <cstdlib>
#include <thread>

#include "kernels/gpu/simulated/fixture.h"

namespace runnel::client {
namespace {

using ::testing::ElementsAre;

class Copies : public Placement {
 protected:
  // The first result of a second run, with the copies that it took in `copies_`.
  std::vector<float> RunWarm(TF_Output fetch) {
    session_.Run(feeds_, {fetch});
    Bus bus;
    const std::vector<Tensor> results = session_.Run(feeds_, {fetch});
    copies_ = bus.TakeCopies();
    EXPECT_OK(session_.status);
    return TF_GetCode(session_.status) == TF_OK ? FloatsOf(results[0]) : std::vector<float>();
  }

  Session session_{graph_};
  std::string copies_;
};

TF_Output WithFloatItems(TF_OperationDescription* description) {
  TF_SetAttrType(description, "element_dtype", TF_FLOAT);
  return Graph::Finish(description);
}

TEST_F(Copies, ConstantsAreCopiedOnce) {
  const TF_Output weights = graph_.Const(Floats({2, 2}, {1, 0, 0, -1}));
  const TF_Output product = graph_.Op("Mul", {x_, weights});
  EXPECT_THAT(RunWarm(graph_.Op("AddV2", {product, x_})), ElementsAre(2, 2, 3, 0));
  EXPECT_EQ(copies_, "1 up, 1 down");
}

TEST_F(Copies, ShapeArithmeticStaysOnTheHost) {
  const TF_Output negated = graph_.Op("Neg", {x_});
  const TF_Output size = graph_.Op("Prod", {graph_.Op("Shape", {negated}), graph_.Const(Int(0))});
  const TF_Output flat = graph_.Op("Reshape", {negated, graph_.ListOp("Pack", {size})});
  EXPECT_THAT(RunWarm(graph_.Op("Square", {flat})), ElementsAre(1, 4, 9, 16));
  EXPECT_EQ(copies_, "1 up, 1 down");
}

TEST_F(Copies, OtherDevicesGetTheirOwn) {
  const TF_Output on_cpu = OpOn("/cpu:0", "Neg", {graph_.Op("Square", {x_})});
  EXPECT_THAT(RunWarm(graph_.Op("AddV2", {on_cpu, x_})), ElementsAre(0, -2, -6, -12));
  EXPECT_EQ(copies_, "2 up, 2 down");
  EXPECT_THAT(RunWarm(OpOn("/gpu:1", "Neg", {graph_.Op("Square", {x_})})),
              ElementsAre(-1, -4, -9, -16));
  EXPECT_EQ(copies_, "2 up, 2 down");
}

TEST_F(Copies, VariablesStayOnTheDevice) {
  const TF_Output variable = graph_.FloatVariable("v");
  const TF_Output value = graph_.ReadFloat(variable);
  session_.Run(feeds_, {}, {graph_.Assign(variable, x_)});
  TF_Operation* step = graph_.Op("AssignAddVariableOp", {variable, graph_.Op("Abs", {value})}).oper;
  Bus bus;
  for (int i = 0; i < 3; ++i) session_.Run({}, {}, {step});
  EXPECT_EQ(bus.TakeCopies(), "0 up, 0 down");
  EXPECT_THAT(RunWarm(graph_.Op("Sub", {value, x_})), ElementsAre(7, 14, 21, 28));
  EXPECT_EQ(copies_, "1 up, 1 down");

  session_.Run(feeds_, {}, {OpOn("/cpu:0", "AssignSubVariableOp", {variable, x_}).oper});
  session_.Run({}, {}, {step});
  EXPECT_THAT(RunWarm(value), ElementsAre(14, 28, 42, 56));
}

TEST_F(Copies, VariablesAreSavedAndRestored) {
  const TF_Output variable = graph_.FloatVariable("v");
  const TF_Output value = graph_.ReadFloat(variable);
  const Outputs where = {graph_.Const(Strings({}, {::testing::TempDir() + "checkpoint"})),
                         graph_.Const(Strings({1}, {"v"})), graph_.Const(Strings({1}, {""}))};
  TF_OperationDescription* save = graph_.Describe("SaveV2", where);
  TF_AddInputList(save, &value, 1);
  session_.Run(feeds_, {}, {graph_.Assign(variable, graph_.Op("Square", {x_}))});
  session_.Run({}, {}, {Graph::Finish(save).oper});
  ASSERT_OK(session_.status);

  TF_OperationDescription* restore = graph_.Describe("RestoreV2", where);
  const TF_DataType type = TF_FLOAT;
  TF_SetAttrTypeList(restore, "dtypes", &type, 1);
  session_ = Session(graph_);
  session_.Run({}, {}, {graph_.Assign(variable, Graph::Finish(restore))});
  EXPECT_THAT(RunWarm(graph_.Op("Sub", {value, x_})), ElementsAre(0, 2, 6, 12));
  EXPECT_EQ(copies_, "1 up, 1 down");
}

TEST_F(Copies, ValuesStayThroughLoopsBranchesAndLists) {
  constexpr int kSteps = 200;
  const GraphWithFunctions::Types carried = {TF_INT32, TF_FLOAT, TF_FLOAT, TF_VARIANT};
  for (const char* op : {"AddV2", "Maximum"}) {
    graph_.Define(op[0] == 'A' ? "Even" : "Odd", {TF_FLOAT, TF_FLOAT},
                  [&](GraphWithFunctions& g, const Outputs& in) { return Outputs{g.Op(op, in)}; });
  }
  graph_.Define("GoesOn", carried, [](GraphWithFunctions& g, const Outputs& in) {
    return Outputs{g.Op("Less", {in[0], g.Const(Int(kSteps))})};
  });
  graph_.Define("Step", carried, [](GraphWithFunctions& g, const Outputs& in) {
    const TF_Output parity = g.Op("FloorMod", {in[0], g.Const(Int(2))});
    const TF_Output sum = g.Case(parity, {"Even", "Odd"}, {in[1], in[2]}, {TF_FLOAT})[0];
    return Outputs{g.Op("AddV2", {in[0], g.Const(Int(1))}), sum, in[2],
                   g.Op("TensorListSetItem", {in[3], in[0], sum})};
  });
  const TF_Output any_shape = graph_.Const(Int(-1));
  const TF_Output empty =
      WithFloatItems(graph_.Describe("TensorListReserve", {any_shape, graph_.Const(Int(kSteps))}));
  const TF_Output full = graph_.While("GoesOn", "Step", {graph_.Const(Int(0)), x_, x_, empty})[3];
  const std::vector<float> all =
      RunWarm(WithFloatItems(graph_.Describe("TensorListStack", {full, any_shape})));
  ASSERT_EQ(all.size(), 4 * kSteps);
  EXPECT_EQ(all.back(), 4 * (1 + kSteps / 2));
  EXPECT_EQ(copies_, "1 up, 1 down");
}

TEST_F(Copies, AnUntakenBranchCopiesNothing) {
  const TF_Output flag = graph_.Placeholder(TF_INT32);
  const TF_Output sides =
      graph_.Op("Switch", {x_, graph_.Op("Equal", {flag, graph_.Const(Int(1))})});
  const TF_Output on_cpu = OpOn("/cpu:0", "Neg", {sides});
  const TF_Output twice =
      OpOn("/cpu:0", "Neg", {graph_.Op("Square", {OpOn("/cpu:0", "Abs", {{sides.oper, 1}})})});
  const TF_Output merged = graph_.ListOp("Merge", {on_cpu, twice});
  Bus bus;
  EXPECT_EQ(FloatsOf(session_.Run({feeds_[0], {flag, Int(0)}}, {merged})[0])[1], -2);
  EXPECT_EQ(bus.TakeCopies(), "0 up, 0 down");
  EXPECT_EQ(FloatsOf(session_.Run({feeds_[0], {flag, Int(1)}}, {merged})[0])[1], -4);
  EXPECT_EQ(bus.TakeCopies(), "1 up, 1 down");
}

TEST_F(Copies, StaticProgramsAreReplayed) {
  const TF_Output variable = graph_.FloatVariable("v");
  TF_Operation* assign = graph_.Assign(variable, x_);
  const TF_Output y = graph_.Op("Square", {graph_.Op("Mul", {x_, graph_.ReadFloat(variable)})});
  session_.Run({{x_, Floats({1}, {2})}}, {}, {assign});
  const auto run = [&](const std::vector<float>& values) {
    return FloatsOf(session_.Run({{x_, Floats({std::ssize(values)}, values)}}, {y})[0]);
  };
  const int64_t replays = Counters().replays;
  for (const float value : {1.0F, 2.0F, 3.0F}) {
    EXPECT_THAT(run({value}), ElementsAre(4 * value * value));
    EXPECT_THAT(run({1, value}), ElementsAre(4, 4 * value * value));
  }
  EXPECT_EQ(Counters().replays - replays, 4);
  session_.Run({{x_, Floats({1}, {3})}}, {}, {assign});
  for (int i = 0; i < 3; ++i) EXPECT_THAT(run({1}), ElementsAre(9));
}

TEST_F(Copies, AWriteDropsRecordingsWithTheValuesThatTheyRead) {
  const TF_Output variable = graph_.FloatVariable("v");
  TF_Operation* assign = graph_.Assign(variable, x_);
  const TF_Output y = graph_.Op("Mul", {x_, graph_.Op("Neg", {graph_.ReadFloat(variable)})});
  session_.Run(feeds_, {}, {assign});
  const RN_SimulatedCounters before = Counters();
  EXPECT_THAT(RunWarm(y), ElementsAre(-1, -4, -9, -16));
  EXPECT_GT(Counters().replays, before.replays);
  EXPECT_GT(Counters().bytes_in_use, before.bytes_in_use);
  session_.Run({{x_, Floats({2, 2}, {1, 1, 1, 1})}}, {}, {assign});
  EXPECT_EQ(Counters().bytes_in_use, before.bytes_in_use);
  EXPECT_THAT(RunWarm(y), ElementsAre(-1, -2, -3, -4));
}

TEST_F(Copies, ALookUpInAVariableIsReplayedAndSeesWrites) {
  const TF_Output variable = graph_.FloatVariable("v");
  TF_Operation* assign = graph_.Assign(variable, x_);
  const TF_Output ids = graph_.ShapedPlaceholder({1, 1}, TF_INT32);
  TF_OperationDescription* gather = graph_.Describe("ResourceGather", {variable, ids});
  TF_SetAttrType(gather, "dtype", TF_FLOAT);
  const TF_Output y = Graph::Finish(gather);
  const auto look_up = [&](int32_t id) { return session_.Run({{ids, Ints({1, 1}, {id})}}, {y}); };
  for (const float last : {4.0F, 9.0F}) {
    session_.Run({{x_, Floats({2, 2}, {1, 2, 3, last})}}, {}, {assign});
    const int64_t replays = Counters().replays;
    EXPECT_THAT(FloatsOf(look_up(0)[0]), ElementsAre(1, 2));
    for (int i = 0; i < 2; ++i) EXPECT_THAT(FloatsOf(look_up(1)[0]), ElementsAre(3, last));
    EXPECT_EQ(Counters().replays - replays, 2);
  }
  look_up(2);
  EXPECT_CODE(session_.status, TF_INVALID_ARGUMENT);
}

TEST_F(Copies, ReplayCanBeSwitchedOff) {
  setenv("RUNNEL_CUDA_GRAPHS", "0", 1);  // NOLINT(concurrency-mt-unsafe)
  const int64_t replays = Counters().replays;
  EXPECT_THAT(RunWarm(graph_.Op("Neg", {x_})), ElementsAre(-1, -2, -3, -4));
  unsetenv("RUNNEL_CUDA_GRAPHS");  // NOLINT(concurrency-mt-unsafe)
  EXPECT_EQ(Counters().replays, replays);
}

TEST_F(Copies, ABadIndexFailsAReplayAndNoLaterRun) {
  const TF_Output ids = graph_.ShapedPlaceholder({2, 1}, TF_INT32);
  const TF_Output y = graph_.Op("Gather", {x_, ids}, "look_up");
  const auto run = [&](int32_t id) {
    return session_.Run({feeds_[0], {ids, Ints({2, 1}, {0, id})}}, {y});
  };
  for (int round = 0; round < 2; ++round) {
    const int64_t replays = Counters().replays;
    for (int i = 0; i < 3; ++i) EXPECT_THAT(FloatsOf(run(1)[0]), ElementsAre(1, 2, 3, 4));
    run(2);
    EXPECT_EQ(Counters().replays - replays, 3);
    EXPECT_CODE(session_.status, TF_INVALID_ARGUMENT);
    EXPECT_THAT(TF_Message(session_.status),
                ::testing::ContainsRegex("look_up.*= 2 is not in|= 2 is not in.*look_up"));
  }
}

TEST_F(Copies, AnAssertionAndValuesThatTheHostMakesAreReplayed) {
  const TF_Output axes = graph_.Const(Ints({2}, {0, 1}));
  const TF_Output holds = graph_.Op("All", {graph_.Op("Less", {x_, graph_.Float(5)}), axes});
  TF_OperationDescription* assertion = graph_.Describe("Assert", {holds});
  TF_AddInputList(assertion, &x_, 1);
  TF_Operation* check = Graph::Finish(assertion).oper;
  const TF_Output size = graph_.Op("Prod", {graph_.Op("Shape", {x_}), graph_.Const(Int(0))});
  const TF_Output order = graph_.Op("Range", {graph_.Const(Int(1)), size, graph_.Const(Int(2))});
  const TF_Output y =
      graph_.Op("Gather", {graph_.Op("Reshape", {x_, graph_.Const(Ints({1}, {-1}))}), order});
  const int64_t replays = Counters().replays;
  for (int i = 0; i < 3; ++i) {
    EXPECT_THAT(FloatsOf(session_.Run(feeds_, {y}, {check})[0]), ElementsAre(2, 4));
  }
  session_.Run({{x_, Floats({2, 2}, {1, 7, 3, 4})}}, {y}, {check});
  EXPECT_EQ(Counters().replays - replays, 3);
  EXPECT_CODE(session_.status, TF_INVALID_ARGUMENT);
  EXPECT_THAT(TF_Message(session_.status), ::testing::HasSubstr("assertion failed: [[1 7]"));
}

TEST_F(Copies, ABadIndexFromTheDeviceStopsARunBeforeItWrites) {
  const TF_Output variable = graph_.FloatVariable("v");
  TF_OperationDescription* cast = graph_.Describe("Cast", {x_});
  TF_SetAttrType(cast, "DstT", TF_INT64);
  const TF_Output picked = graph_.Op("Gather", {x_, Graph::Finish(cast)});
  TF_Operation* set = graph_.Assign(variable, x_);
  TF_Operation* spoil = graph_.Assign(variable, picked);
  session_.Run(feeds_, {}, {set});
  session_.Run(feeds_, {}, {spoil});
  EXPECT_CODE(session_.status, TF_INVALID_ARGUMENT);
  EXPECT_THAT(FloatsOf(session_.Run({}, {graph_.ReadFloat(variable)})[0]), ElementsAre(1, 2, 3, 4));
}

TEST_F(Copies, ConcurrentRunsShareTheDevice) {
  const TF_Output y = graph_.Op("Square", {x_});
  std::vector<std::jthread> threads;
  for (const float value : {1.0F, 2.0F, 3.0F}) {
    threads.emplace_back([&, value, own = session_]() mutable {
      own.status = Status();
      for (int i = 0; i < 30; ++i) {
        EXPECT_THAT(FloatsOf(own.Run({{x_, Floats({1}, {value})}}, {y})[0]),
                    ElementsAre(value * value));
      }
    });
  }
}

TEST_F(Copies, MemoryComesBackEvenAfterRunningOut) {
  const int64_t before = Counters().bytes_in_use;
  const TF_Output dims = graph_.Placeholder(TF_INT32);
  const TF_Output filled = graph_.Op("Fill", {dims, graph_.Float(1)});
  const TF_Output y = graph_.Op("Neg", {filled});
  session_.Run({{dims, Ints({2}, {100'000, 100'000})}}, {y});
  EXPECT_CODE(session_.status, TF_RESOURCE_EXHAUSTED);
  EXPECT_THAT(FloatsOf(session_.Run({{dims, Ints({1}, {2})}}, {y})[0]), ElementsAre(-1, -1));
  session_ = Session(graph_);
  EXPECT_EQ(Counters().bytes_in_use, before);
}

}  // namespace
}  // namespace runnel::client
