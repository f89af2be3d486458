// Calls, branches and loops, and what the compiler may and may not do to them.
#include <thread>

#include "c/tests/functions.h"

namespace runnel::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using G = GraphWithFunctions;

Tensor Float(float value) { return Floats({}, {value}); }

Outputs Negate(G& g, const Outputs& in) { return {g.Op("Neg", {in[0]})}; }
Outputs Square(G& g, const Outputs& in) { return {g.Op("Square", {in[0]})}; }
Outputs IsPositive(G& g, const Outputs& in) { return {g.Op("Greater", {in[0], g.Const(Int(0))})}; }
TF_Output Decrement(G& g, TF_Output n) { return g.Op("Sub", {n, g.Const(Int(1))}); }

class ControlFlowTest : public ::testing::Test {
 protected:
  G graph_;
  TF_Output n_ = graph_.Placeholder(TF_INT32, "n");
  TF_Output x_ = graph_.Placeholder(TF_FLOAT, "x");
};

TEST_F(ControlFlowTest, IfTakesOneBranch) {
  graph_.Define("negate", {TF_FLOAT}, Negate);
  graph_.Define("square", {TF_FLOAT}, Square);
  for (const char* op : {"If", "StatelessIf"}) {
    const Outputs y = graph_.If(n_, "negate", "square", {x_}, {TF_FLOAT}, op);
    Session session(graph_);
    EXPECT_THAT(RunFloats(session, {{n_, Int(7)}, {x_, Float(3)}}, y), ElementsAre(-3));
    EXPECT_THAT(RunFloats(session, {{n_, Int(0)}, {x_, Float(3)}}, y), ElementsAre(9));
  }
}

TEST_F(ControlFlowTest, CaseTakesTheLastBranchWhenOutOfRange) {
  graph_.Define("negate", {TF_FLOAT}, Negate);
  graph_.Define("square", {TF_FLOAT}, Square);
  for (const char* op : {"Case", "StatelessCase"}) {
    const Outputs y = graph_.Case(n_, {"negate", "square"}, {x_}, {TF_FLOAT}, op);
    Session session(graph_);
    for (const auto& [index, expected] : {std::pair(0, -3), {1, 9}, {2, 9}, {-1, 9}}) {
      EXPECT_THAT(RunFloats(session, {{n_, Int(index)}, {x_, Float(3)}}, y), ElementsAre(expected));
    }
    session.Run({{n_, Ints({2}, {0, 1})}, {x_, Float(3)}}, y);
    EXPECT_CODE(session.status, TF_INVALID_ARGUMENT);
  }
}

TEST_F(ControlFlowTest, WhileMaySwapItsValues) {
  const G::Types types = {TF_INT32, TF_FLOAT, TF_FLOAT};
  graph_.Define("more", types, IsPositive);
  graph_.Define("fibonacci", types, [](G& g, const Outputs& in) {
    return Outputs{Decrement(g, in[0]), in[2], g.Op("AddV2", {in[1], in[2]})};
  });
  for (const char* op : {"While", "StatelessWhile"}) {
    const Outputs y = graph_.While("more", "fibonacci", {n_, x_, x_}, op);
    Session session(graph_);
    EXPECT_THAT(RunFloats(session, {{n_, Int(9)}, {x_, Float(1)}}, {y[1], y[2]}),
                ElementsAre(55, 89));
    EXPECT_THAT(RunFloats(session, {{n_, Int(0)}, {x_, Float(1)}}, {y[1], y[2]}),
                ElementsAre(1, 1));
  }
}

TEST_F(ControlFlowTest, LiftedWorkFailsOnlyIfTheLoopRuns) {
  const G::Types types = {TF_INT32, TF_INT32, TF_INT32};
  graph_.Define("more", types, IsPositive);
  graph_.Define("add_share", types, [](G& g, const Outputs& in) {
    return Outputs{Decrement(g, in[0]),
                   g.Op("AddV2", {in[1], g.Op("Div", {g.Const(Int(12)), in[2]})}), in[2]};
  });
  const TF_Output divisor = graph_.Placeholder();
  const TF_Output zero = graph_.Const(Int(0));
  const TF_Output fed = graph_.While("more", "add_share", {n_, zero, divisor})[1];
  const TF_Output constant = graph_.While("more", "add_share", {n_, zero, zero})[1];
  Session session(graph_);
  EXPECT_THAT(session.RunInts({{n_, Int(3)}, {divisor, Int(4)}}, {fed}), ElementsAre(9));
  EXPECT_THAT(session.RunInts({{n_, Int(3)}, {divisor, Int(6)}}, {fed}), ElementsAre(6));
  EXPECT_THAT(session.RunInts({{n_, Int(0)}, {divisor, Int(0)}}, {fed}), ElementsAre(0));
  EXPECT_THAT(session.RunInts({{n_, Int(0)}}, {constant}), ElementsAre(0));
  session.Run({{n_, Int(1)}}, {constant});
  EXPECT_CODE(session.status, TF_INVALID_ARGUMENT);
}

TEST_F(ControlFlowTest, AnUntakenBranchMayBeUnrunnable) {
  SKIP_ON_REFERENCE();
  graph_.Define("negate", {TF_FLOAT}, Negate);
  const Outputs y = graph_.If(n_, "negate", "undefined", {x_}, {TF_FLOAT});
  Session session(graph_);
  EXPECT_THAT(RunFloats(session, {{n_, Int(1)}, {x_, Float(3)}}, y), ElementsAre(-3));
  session.Run({{n_, Int(0)}, {x_, Float(3)}}, y);
  EXPECT_CODE(session.status, TF_NOT_FOUND);
  EXPECT_THAT(TF_Message(session.status), HasSubstr("undefined"));
}

TEST_F(ControlFlowTest, ACallMustFitItsFunction) {
  SKIP_ON_REFERENCE();
  graph_.Define("negate", {TF_FLOAT}, Negate);
  const Outputs wrong_argument = graph_.Call("negate", {n_}, {TF_FLOAT}, "PartitionedCall");
  const Outputs wrong_result = graph_.Call("negate", {x_}, {TF_STRING});
  Session session(graph_);
  for (const Outputs& fetches : {wrong_argument, wrong_result}) {
    session.Run({{n_, Int(0)}, {x_, Float(3)}}, fetches);
    EXPECT_CODE(session.status, TF_INVALID_ARGUMENT);
  }
}

TEST_F(ControlFlowTest, RecursionHasADepthLimit) {
  SKIP_ON_REFERENCE();
  graph_.Define("zero", {TF_INT32}, [](G& g, const Outputs&) { return Outputs{g.Const(Int(0))}; });
  graph_.Define("step", {TF_INT32}, [](G& g, const Outputs& in) {
    return Outputs{g.Op("AddV2", {in[0], g.Call("sum", {Decrement(g, in[0])}, {TF_INT32})[0]})};
  });
  graph_.Define("sum", {TF_INT32}, [](G& g, const Outputs& in) {
    return g.If(in[0], "step", "zero", in, {TF_INT32});
  });
  const Outputs y = graph_.Call("sum", {n_}, {TF_INT32});
  Session session(graph_);
  EXPECT_THAT(session.RunInts({{n_, Int(1000)}}, y), ElementsAre(500500));
  session.Run({{n_, Int(-1)}}, y);
  EXPECT_CODE(session.status, TF_RESOURCE_EXHAUSTED);
}

TEST_F(ControlFlowTest, ACallRunsItsStatefulNodes) {
  SKIP_ON_REFERENCE();
  graph_.Define("store", {TF_RESOURCE, TF_FLOAT}, [](G& g, const Outputs& in) {
    g.Assign(in[0], in[1]);
    return Outputs{g.Op("Identity", {in[1]})};
  });
  const TF_Output variable = graph_.FloatVariable("v");
  const Outputs stored = graph_.Call("store", {variable, x_}, {TF_FLOAT});
  const TF_Output value = graph_.ReadFloat(variable);
  Session session(graph_);
  session.Run({{x_, Float(5)}}, {}, {stored[0].oper});
  EXPECT_THAT(RunFloats(session, {}, {value}), ElementsAre(5));
}

TEST_F(ControlFlowTest, HoistedWorkSeesEveryWrite) {
  const TF_Output variable = graph_.FloatVariable("v");
  TF_Operation* assign = graph_.Assign(variable, x_);
  const TF_Output squares = graph_.Op("Square", {graph_.ReadFloat(variable)});
  const TF_Output size = graph_.Op("Size", {squares});
  TF_Operation* destroy = graph_.Op("DestroyResourceOp", {variable}).oper;
  Session session(graph_);
  for (const std::vector<float>& values : {std::vector<float>{2}, {3}, {1, 4}, {5}}) {
    session.Run({{x_, Floats({std::ssize(values)}, values)}}, {}, {assign});
    EXPECT_EQ(RunFloats(session, {}, {squares}).back(), values.back() * values.back());
    EXPECT_THAT(session.RunInts({}, {size}), ElementsAre(values.size()));
  }
  session.Run({}, {}, {destroy});
  session.Run({}, {squares});
  EXPECT_CODE(session.status, TF_FAILED_PRECONDITION);
}

TEST_F(ControlFlowTest, AFeedMayDifferFromItsDeclaredShape) {
  const TF_Output declared = graph_.ShapedPlaceholder({1, 2});
  const TF_Output size = graph_.Op("Size", {declared});
  const TF_Output rank = graph_.Op("Rank", {declared});
  SKIP_ON_REFERENCE();
  Session session(graph_);
  EXPECT_THAT(session.RunInts({{declared, Floats({1, 2}, {1, 2})}}, {size, rank}),
              ElementsAre(2, 2));
  EXPECT_THAT(session.RunInts({{declared, Floats({3, 1}, {1, 2, 3})}}, {size, rank}),
              ElementsAre(3, 2));
  EXPECT_THAT(session.RunInts({{declared, Float(1)}}, {size, rank}), ElementsAre(1, 0));
}

TEST_F(ControlFlowTest, AReferenceIsCarriedAroundALoop) {
  ASSERT_EQ(graph_.Import(R"(
    node { name: "one" op: "Const" attr { key: "dtype" value { type: DT_INT32 } }
           attr { key: "value" value { tensor { dtype: DT_INT32 int_val: 1 } } } }
    node { name: "v" op: "VariableV2" attr { key: "dtype" value { type: DT_INT32 } } attr { key: "shape" value { shape {} } } }
    node { name: "init" op: "Assign" input: ["v", "one"] attr { key: "T" value { type: DT_INT32 } } }
    node { name: "enter" op: "RefEnter" input: "init" attr { key: "T" value { type: DT_INT32 } }
           attr { key: "frame_name" value { s: "loop" } } }
    node { name: "start" op: "Const" attr { key: "dtype" value { type: DT_INT32 } }
           attr { key: "value" value { tensor { dtype: DT_INT32 int_val: 100 } } } }
    node { name: "limit" op: "Enter" input: "start" attr { key: "T" value { type: DT_INT32 } }
           attr { key: "frame_name" value { s: "loop" } } attr { key: "is_constant" value { b: true } } }
    node { name: "merge" op: "RefMerge" input: ["enter", "next"] attr { key: "T" value { type: DT_INT32 } } attr { key: "N" value { i: 2 } } }
    node { name: "less" op: "Less" input: ["merge", "limit"] attr { key: "T" value { type: DT_INT32 } } }
    node { name: "cond" op: "LoopCond" input: "less" }
    node { name: "switch" op: "RefSwitch" input: ["merge", "cond"] attr { key: "T" value { type: DT_INT32 } } }
    node { name: "double" op: "AssignAdd" input: ["switch:1", "switch:1"] attr { key: "T" value { type: DT_INT32 } } }
    node { name: "next" op: "RefNextIteration" input: "double" attr { key: "T" value { type: DT_INT32 } } }
    node { name: "exit" op: "RefExit" input: "switch" attr { key: "T" value { type: DT_INT32 } } })"),
            TF_OK);
  EXPECT_THAT(Session(graph_).RunInts({}, {graph_.Find("exit")}), ElementsAre(128));
}

TEST_F(ControlFlowTest, ACycleThroughAnEnterIsRefused) {
  SKIP_ON_REFERENCE();
  const TF_Output copy = graph_.Op("Identity", {n_});
  TF_OperationDescription* enter = graph_.Describe("Enter", {copy});
  TF_SetAttrString(enter, "frame_name", "loop", 4);
  TF_UpdateEdge(graph_, G::Finish(enter), {copy.oper, 0}, Status());
  Session session(graph_);
  session.Run({}, {copy});
  EXPECT_CODE(session.status, TF_INVALID_ARGUMENT);
}

// The text of a function from the float `x` to the float `result`.
std::string FunctionText(const std::string& name, const std::string& nodes,
                         const std::string& result) {
  return "function { signature { name: '" + name + R"(' input_arg { name: 'x' type: DT_FLOAT }
                                                        output_arg { name: 'y' type: DT_FLOAT } })" +
         nodes + "ret { key: 'y' value: '" + result + "' } }";
}

// f0 adds one, and each further function calls the one before twice. f0 is padded, so that it takes
// few calls to spend the budget for inlining.
std::string DoublingLibraryText(int num_functions) {
  const auto node = [](const std::string& name, const std::string& op, const std::string& inputs) {
    return "node_def { name: '" + name + "' op: '" + op + "' input: [" + inputs +
           "] attr { key: 'T' value { type: DT_FLOAT } } }";
  };
  std::string nodes = node("one", "OnesLike", "'x'") + node("sum", "AddV2", "'x', 'one:y:0'");
  std::string result = "sum:z:0";
  for (int i = 0; i < 1000; ++i) {
    const std::string name = "pad" + std::to_string(i);
    nodes += node(name, "Identity", "'" + result + "'");
    result = name + ":output:0";
  }
  std::string functions = FunctionText("f0", nodes, result);
  for (int i = 1; i < num_functions; ++i) {
    const std::string inner = "f" + std::to_string(i - 1);
    functions += FunctionText("f" + std::to_string(i),
                              node("a", inner, "'x'") + node("b", inner, "'a:y:0'"), "b:y:0");
  }
  return "library { " + functions + " }";
}

TEST_F(ControlFlowTest, InliningHasABudget) {
  SKIP_ON_REFERENCE();
  ASSERT_EQ(graph_.Import(DoublingLibraryText(40)), TF_OK);
  // Inlining all of f39 would never end. It spends the budget, so f5 runs as calls.
  const Outputs y = graph_.If(n_, "f39", "f5", {x_}, {TF_FLOAT});
  Session session(graph_);
  EXPECT_THAT(RunFloats(session, {{n_, Int(0)}, {x_, Float(3)}}, y), ElementsAre(3 + 32));
}

TEST_F(ControlFlowTest, APartialRunRepeatsNothingBehindAMerge) {
  TF_Operation* fork =
      graph_.Op("Switch", {x_, IsPositive(graph_, {graph_.Op("Size", {x_})})[0]}).oper;
  TF_OperationDescription* describe = graph_.Describe(
      "RandomUniform", {graph_.Op("Shape", {graph_.ListOp("Merge", {{fork, 0}, {fork, 1}})})});
  TF_SetAttrType(describe, "dtype", TF_FLOAT);
  const TF_Output noise = G::Finish(describe);
  const Outputs fetches = {graph_.Op("Identity", {noise}), graph_.Op("Neg", {noise})};
  Session session(graph_);
  const char* handle = nullptr;
  TF_SessionPRunSetup(session, &x_, 1, fetches.data(), 2, nullptr, 0, &handle, session.status);
  const Tensor x = Float(1);
  TF_Tensor* feed = x;
  std::vector<float> values;
  for (const int part : {0, 1}) {
    TF_Tensor* result = nullptr;
    TF_SessionPRun(session, handle, &x_, &feed, 1 - part, &fetches[part], &result, 1, nullptr, 0,
                   session.status);
    ASSERT_OK(session.status);
    values.push_back(FloatsOf(Tensor(result))[0]);
  }
  TF_DeletePRunHandle(handle);
  EXPECT_EQ(values[0], -values[1]);
}

TEST_F(ControlFlowTest, AnOldTensorArrayLastsThroughAPartialRun) {
  SKIP_ON_REFERENCE();
  const TF_Output zero = graph_.Const(Int(0));
  TF_OperationDescription* create = graph_.Describe("TensorArrayV2", {graph_.Const(Int(1))});
  TF_SetAttrType(create, "dtype", TF_FLOAT);
  const TF_Output array = G::Finish(create);
  const TF_Output flow = graph_.Op("TensorArrayWriteV2", {array, zero, x_, x_});
  TF_OperationDescription* read = graph_.Describe("TensorArrayReadV2", {array, zero, flow});
  TF_SetAttrType(read, "dtype", TF_FLOAT);
  const Outputs fetches = {flow, G::Finish(read)};
  Session session(graph_);
  const char* handle = nullptr;
  TF_SessionPRunSetup(session, &x_, 1, fetches.data(), 2, nullptr, 0, &handle, session.status);
  const Tensor x = Float(7);
  TF_Tensor* feed = x;
  for (const int part : {0, 1}) {
    TF_Tensor* result = nullptr;
    TF_SessionPRun(session, handle, &x_, &feed, 1 - part, &fetches[part], &result, 1, nullptr, 0,
                   session.status);
    ASSERT_OK(session.status);
    EXPECT_THAT(FloatsOf(Tensor(result)), ElementsAre(7));
  }
  TF_DeletePRunHandle(handle);
}

class WaitingTest : public ControlFlowTest {
 protected:
  WaitingTest() {
    TF_OperationDescription* description = graph_.Describe("FIFOQueueV2");
    TF_SetAttrTypeList(description, "component_types", &kFloat, 1);
    TF_SetAttrInt(description, "capacity", 1);
    queue_ = G::Finish(description);
  }

  static TF_Output Dequeue(G& g, TF_Output queue) {
    TF_OperationDescription* description = g.Describe("QueueDequeueV2", {queue});
    TF_SetAttrTypeList(description, "component_types", &kFloat, 1);
    return G::Finish(description);
  }
  static TF_Operation* Enqueue(G& g, TF_Output queue, TF_Output value) {
    TF_OperationDescription* description = g.Describe("QueueEnqueueV2", {queue});
    TF_AddInputList(description, &value, 1);
    return G::Finish(description).oper;
  }

  // Fetches `waiting` while another thread sets the variable from 0 to 1 and then runs `signal`.
  std::vector<float> RunAgainstWriter(TF_Output waiting, const Operations& signal) {
    TF_Operation* clear = graph_.Assign(variable_, graph_.Float(0));
    TF_Operation* set = graph_.Assign(variable_, graph_.Float(1));
    Session session(graph_, "operation_timeout_in_ms: 60000");
    session.Run({}, {}, {clear});
    const std::jthread writer([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));  // Either order must work.
      Session own_status = session;
      own_status.status = Status();
      own_status.Run({}, {}, {set});
      if (!signal.empty()) own_status.Run({}, {}, signal);
    });
    return RunFloats(session, {}, {waiting});
  }

  static constexpr TF_DataType kFloat = TF_FLOAT;
  TF_Output queue_{};
  TF_Output variable_ = graph_.FloatVariable("v");
};

TEST_F(WaitingTest, AReadAfterADequeueSeesWhatWasWrittenMeanwhile) {
  const TF_Output value = graph_.ReadFloat(variable_);
  TF_AddOperationControlInput(graph_, value.oper, Dequeue(graph_, queue_).oper);
  EXPECT_THAT(RunAgainstWriter(value, {Enqueue(graph_, queue_, graph_.Float(0))}), ElementsAre(1));
}

TEST_F(WaitingTest, ALoopCanPollAVariable) {
  SKIP_ON_REFERENCE();
  const G::Types types = {TF_FLOAT, TF_RESOURCE};
  graph_.Define("unset", types, [](G& g, const Outputs& in) {
    return Outputs{g.Op("Less", {g.ReadFloat(in[1]), g.Float(1)})};
  });
  graph_.Define("idle", types,
                [](G& g, const Outputs& in) { return Outputs{g.Op("Abs", {in[0]}), in[1]}; });
  EXPECT_THAT(RunAgainstWriter(graph_.While("unset", "idle", {graph_.Float(7), variable_})[0], {}),
              ElementsAre(7));
}

TEST_F(WaitingTest, ACallThatDequeuesGoesAfterOneThatEnqueues) {
  SKIP_ON_REFERENCE();
  graph_.Define("take", {TF_RESOURCE},
                [](G& g, const Outputs& in) { return Outputs{Dequeue(g, in[0])}; });
  graph_.Define("give", {TF_RESOURCE}, [](G& g, const Outputs& in) {
    Enqueue(g, in[0], g.Float(5));
    return Outputs{g.Float(0)};
  });
  const TF_Output taken = graph_.Call("take", {queue_}, {TF_FLOAT})[0];
  const TF_Output given = graph_.Call("give", {queue_}, {TF_FLOAT})[0];
  Session session(graph_, "operation_timeout_in_ms: 60000");
  EXPECT_THAT(RunFloats(session, {}, {taken, given}), ElementsAre(5, 0));
}

}  // namespace
}  // namespace runnel::client
