// Fails each allocation of building, loading, compiling and running in turn.
#include "c/eager/tests/fixture.h"
#include "c/tests/functions.h"
#include "c/tests/reliability/fault_sweep.h"
#include "c/tests/reliability/models.h"
#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/runnel.h"

namespace runnel::client {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr std::string_view kOneThread = "intra_op_parallelism_threads: 1";

void SweepAllocations(const std::function<void(Trial&)>& scenario) {
  SweepFaults(faults::Kind::kAllocation, scenario);
}

// This comes first, to meet the tables that are set up on first use.
TEST(AllocationFaults, InTheFirstUse) {
  const Status status;
  const Graph graph;
  for (const char* op : {"Conv2D", "TFRecordReader"}) {
    int64_t successes = 0;
    do {
      const Buffer op_def;
      faults::Plan(faults::Kind::kAllocation, successes++, /*lasts=*/false);
      faults::Resume();
      TF_GraphGetOpDef(graph, op, op_def, status);
      faults::Pause();
    } while (TF_GetCode(status) == TF_RESOURCE_EXHAUSTED && faults::HasStruck());
    EXPECT_OK(status);
  }
}

// Describes and finishes an op as one step. Its attrs are inferred, but for a Placeholder's type.
TF_Output Build(Trial& trial, TF_Graph* graph, const char* type, const char* name,
                const Outputs& inputs = {}) {
  TF_Operation* operation = nullptr;
  trial.Step([&] {
    TF_OperationDescription* description = TF_NewOperation(graph, type, name);
    if (description == nullptr) return TF_SetStatus(trial.status, TF_RESOURCE_EXHAUSTED, "");
    for (const TF_Output input : inputs) TF_AddInput(description, input);
    if (inputs.empty()) {
      const Dims dims(8, 1);
      TF_SetAttrType(description, "dtype", TF_FLOAT);
      TF_SetAttrShape(description, "shape", dims.data(), 8);
    }
    operation = TF_FinishOperation(description, trial.status);
  });
  return {operation, 0};
}

TEST(AllocationFaults, InBuildingEditingAndExporting) {
  SweepAllocations([](Trial& trial) {
    const Owned<TF_Graph, TF_DeleteGraph> graph(trial.Make(TF_NewGraph));
    const TF_Output x = Build(trial, graph, "Placeholder", "x");
    const TF_Output square =
        Build(trial, graph, "Square", "a name too long to be stored inline", {x});
    const TF_Output y = Build(trial, graph, "AddV2", "y", {x, x});
    trial.Step([&] { TF_UpdateEdge(graph, square, {y.oper, 1}, trial.status); });
    EXPECT_EQ(TF_OperationOutputNumConsumers(x), 2);
    EXPECT_EQ(GraphView(graph).Shape(y), "[1,1,1,1,1,1,1,1]");

    Function function;
    trial.Step([&] {
      function = Function(TF_GraphToFunction(graph, "f", 1, -1, nullptr, 1, &x, 1, &y, nullptr,
                                             nullptr, nullptr, trial.status));
    });
    trial.Step([&] { TF_GraphCopyFunction(graph, function, nullptr, trial.status); });
    const TF_Output z = Build(trial, graph, TF_FunctionName(function), "z", {y});
    const Buffer exported;
    trial.Step([&] { TF_GraphToGraphDef(graph, exported, trial.status); });
    Session session(graph, kOneThread);
    EXPECT_THAT(RunFloats(session, {{x, Floats({}, {2})}}, {z}), ElementsAre(42));
  });
}

TEST(AllocationFaults, InImportingWithOptions) {
  Graph original;
  original.Op("Neg", {original.Placeholder(TF_INT32, "x")}, "y");
  const Buffer graph_def;
  TF_GraphToGraphDef(original, graph_def, Status());
  SweepAllocations([&](Trial& trial) {
    Graph graph;
    const TF_Output seven = graph.Const(Int(7), "seven");
    const ImportOptions options;
    TF_ImportGraphDefOptionsSetPrefix(options, "copy");
    TF_ImportGraphDefOptionsAddInputMapping(options, "x", 0, seven);
    TF_ImportGraphDefOptionsAddReturnOutput(options, "y", 0);
    TF_ImportGraphDefOptionsAddReturnOperation(options, "y");
    trial.Step(
        trial.status,
        [&] {
          TF_DeleteImportGraphDefResults(
              TF_GraphImportGraphDefWithResults(graph, graph_def, options, trial.status));
        },
        [&] { EXPECT_THAT(graph.Names(), ElementsAre("seven")); });
    EXPECT_THAT(Session(graph, kOneThread).RunInts({}, {graph.Find("copy/y")}), ElementsAre(-7));
  });
}

// Squares a value until it reaches 100.
Outputs AddSquaringLoop(GraphWithFunctions& graph, TF_Output x) {
  graph.Define("small", {TF_FLOAT}, [](auto& g, const Outputs& in) {
    return Outputs{g.Op("Less", {in[0], g.Float(100)})};
  });
  graph.Define("square", {TF_FLOAT},
               [](auto& g, const Outputs& in) { return Outputs{g.Op("Square", in)}; });
  return graph.While("small", "square", {x});
}

TEST(AllocationFaults, InFunctionsBranchesAndLoops) {
  GraphWithFunctions original;
  const Outputs power = AddSquaringLoop(original, original.Placeholder(TF_FLOAT, "x"));
  // An error in the branch that is not taken at first must not stay in the program.
  original.Define("store", {TF_FLOAT}, [](auto& g, const Outputs& in) {
    g.Assign(g.FloatVariable("stored"), in[0]);
    return Outputs{g.Op("Neg", in)};
  });
  const TF_Output choice = original.Placeholder(TF_INT32, "choice");
  original.Op("Identity", original.If(choice, "store", "square", power, {TF_FLOAT}), "y");
  SweepAllocations([&](Trial& trial) {
    Graph graph;
    trial.Import(graph, original);
    Session session = trial.NewSession(graph, kOneThread);
    for (const int stores : {0, 1}) {
      const Session::Feeds feeds = {{graph.Find("x"), Floats({}, {4})},
                                    {graph.Find("choice"), Int(stores)}};
      EXPECT_THAT(FloatsOf(trial.Run(session, feeds, {graph.Find("y")})[0]),
                  ElementsAre(stores == 1 ? -256 : 65536));
    }
  });
}

TEST(AllocationFaults, InLoopsOfFrames) {
  SweepAllocations([](Trial& trial) {
    Graph graph;
    TF_Output start = graph.Placeholder();
    TF_Output end{};
    std::optional<TF_WhileParams> loop;
    trial.Step([&] { loop.emplace(TF_NewWhile(graph, &start, 1, trial.status)); });
    GraphView condition(loop->cond_graph);
    GraphView body(loop->body_graph);
    loop->cond_output = condition.Op("Less", {loop->cond_inputs[0], condition.Const(Int(200))});
    loop->body_outputs[0] = body.Op("AddV2", {loop->body_inputs[0], body.Const(Int(1))});
    loop->name = "count";
    trial.Step([&] { TF_FinishWhileHelper(&*loop, trial.status, &end); });
    TF_AbortWhile(&*loop);
    Session session(graph, kOneThread);
    EXPECT_THAT(IntsOf(trial.Run(session, {{start, Int(0)}}, {end})[0]), ElementsAre(200));
  });
}

TEST(AllocationFaults, InStringsAndTables) {
  const std::string word = "a word too long to be stored inline";
  Graph graph;
  const TF_Output text = graph.Placeholder(TF_STRING);
  const TF_Output parts = {graph.Op("StringSplitV2", {text, graph.Const(Text(","))}).oper, 1};
  const TF_Output table =
      AddOp(graph, "MutableHashTableV2", {},
            {{"key_dtype", "type: DT_STRING"}, {"value_dtype", "type: DT_STRING"}});
  const TF_Output insert =
      graph.Op("LookupTableInsertV2", {table, parts, graph.Op("StringUpper", {parts})});
  const TF_Output found = graph.Op("LookupTableFindV2", {table, parts, graph.Const(Text("?"))});
  SweepAllocations([&](Trial& trial) {
    Session session(graph, kOneThread);
    trial.Run(session, {{text, Strings({1}, {"b," + word})}}, {}, {insert.oper});
    const auto results =
        trial.Run(session, {{text, Strings({1}, {word + ",c,b"})}}, {found, parts});
    EXPECT_THAT(StringsOf(results[0]),
                ElementsAre("A WORD TOO LONG TO BE STORED INLINE", "?", "B"));
    EXPECT_THAT(StringsOf(results[1]), ElementsAre(word, "c", "b"));
  });
}

TEST(AllocationFaults, InRegularExpressions) {
  Graph graph;
  const TF_Output text = graph.Placeholder(TF_STRING);
  const TF_Output replaced =
      graph.Op("RegexReplace", {text, graph.Const(Text("(a|bc)+d")), graph.Const(Text("<\\1>"))});
  SweepAllocations([&](Trial& trial) {
    Session session(graph, kOneThread);
    EXPECT_THAT(StringsOf(trial.Run(session, {{text, Text("xabcd ad")}}, {replaced})[0]),
                ElementsAre("x<bc> <a>"));
  });
}

TEST(AllocationFaults, InImageLibraries) {
  Graph graph;
  const TF_Output gray = graph.Placeholder();
  TF_Output image = AddOp(graph, "Cast", {gray}, {{"DstT", "type: DT_UINT8"}});
  for (const char* op : {"EncodePng", "DecodePng", "EncodeJpeg", "DecodeJpeg"})
    image = graph.Op(op, {image});
  image = AddOp(graph, "Cast", {image}, {{"DstT", "type: DT_INT32"}});
  SweepAllocations([&](Trial& trial) {
    Session session(graph, kOneThread);
    EXPECT_THAT(IntsOf(trial.Run(session, {{gray, Ints({1, 1, 1}, {128})}}, {image})[0]),
                ElementsAre(128));
  });
}

TEST(AllocationFaults, InVariablesAndHoistedWork) {
  GraphWithFunctions graph;
  const TF_Output weights = graph.FloatVariable("weights");
  const TF_Output value = graph.Placeholder(TF_FLOAT);
  TF_Operation* assign = graph.Assign(weights, value);
  const TF_Output x = graph.ShapedPlaceholder({1, 2});
  const TF_Output y = graph.Op("Relu", {graph.Op("MatMul", {x, graph.ReadFloat(weights)})});
  SweepAllocations([&](Trial& trial) {
    Session session(graph, kOneThread);
    for (const float w : {1.0F, 2.0F}) {
      trial.Run(session, {{value, Floats({2, 2}, {w, -w, w, -w})}}, {}, {assign});
      EXPECT_THAT(FloatsOf(trial.Run(session, {{x, Floats({1, 2}, {3, 4})}}, {y})[0]),
                  ElementsAre(7 * w, 0));
    }
  });
}

TEST(AllocationFaults, InGradients) {
  GraphWithFunctions original;
  original.Op("Neg", AddSquaringLoop(original, original.Placeholder(TF_FLOAT, "x")), "y");
  const Buffer graph_def;
  TF_GraphToGraphDef(original, graph_def, Status());
  SweepAllocations([&](Trial& trial) {
    Graph graph;
    TF_GraphImportGraphDef(graph, graph_def, ImportOptions(), trial.status);
    TF_Output x = graph.Find("x");
    TF_Output y = graph.Find("y");
    TF_Output slope{};
    trial.Step([&] { TF_AddGradients(graph, &y, 1, &x, 1, nullptr, trial.status, &slope); });
    Session session(graph, kOneThread);
    EXPECT_THAT(RunFloats(session, {{x, Floats({}, {4})}}, {y, slope}), ElementsAre(-256, -256));
  });
}

TEST(AllocationFaults, InPartialAndTracedRuns) {
  Graph graph;
  const TF_Output x = graph.Placeholder();
  const Outputs fetches = {graph.Op("Neg", {x}), graph.Op("Square", {x})};
  const Buffer traced(TF_CreateRunOptions(1));
  SweepAllocations([&](Trial& trial) {
    Session session(graph, kOneThread);
    const Tensor three = Int(3);
    const Buffer metadata;
    trial.Step(session.status, [&] { session.Run({{x, three}}, fetches, {}, traced, metadata); });
    EXPECT_GT(metadata->length, 0);

    const char* handle = nullptr;
    trial.Step([&] {
      TF_SessionPRunSetup(session, &x, 1, fetches.data(), 2, nullptr, 0, &handle, trial.status);
    });
    const std::shared_ptr<const char> owner(handle, TF_DeletePRunHandle);
    TF_Tensor* feed = three;
    TF_Tensor* result = nullptr;
    trial.Step([&] {
      TF_SessionPRun(session, handle, &x, &feed, 1, fetches.data(), &result, 1, nullptr, 0,
                     trial.status);
    });
    EXPECT_THAT(IntsOf(Tensor(result)), ElementsAre(-3));
  });
}

TEST(AllocationFaults, InStartingAndUsingWorkers) {
  constexpr int64_t kSize = 96;
  Graph graph;
  const TF_Output x = graph.Placeholder(TF_FLOAT);
  const TF_Output y = AddOp(graph, "Sum", {graph.Op("MatMul", {x, x}), graph.Const(Int(0))}, {});
  const Tensor ones = Floats({kSize, kSize}, std::vector<float>(kSize * kSize, 1));
  SweepAllocations([&](Trial& trial) {
    Session session = trial.NewSession(graph, "intra_op_parallelism_threads: 3");
    EXPECT_THAT(FloatsOf(trial.Run(session, {{x, ones}}, {y})[0]), Each(kSize * kSize));
  });
}

TEST(AllocationFaults, InLoadingASavedModel) {
  const std::string folder = NewFolder();
  WriteModel(folder);
  SweepAllocations([&](Trial& trial) {
    Graph graph;
    const SessionOptions options;
    const Buffer meta_graph;
    TF_Session* loaded = nullptr;
    trial.Step(
        trial.status, [&] { loaded = LoadModel(folder, options, graph, trial.status, meta_graph); },
        [&] { EXPECT_THAT(graph.Names(), IsEmpty()); });
    Session session(loaded);
    EXPECT_THAT(session.RunInts({{graph.Find("x"), Text("two")}}, {graph.Find("y")}),
                ElementsAre(6));
  });
}

// Describes and executes an op as one step.
Handle Execute(Trial& trial, TFE_Context* context, const char* type, const Handles& inputs) {
  TFE_TensorHandle* result = nullptr;
  trial.Step([&] {
    const EagerOp op(TFE_NewOp(context, type, trial.status));
    for (const Handle& input : inputs) {
      if (TF_GetCode(trial.status) == TF_OK) TFE_OpAddInput(op, input, trial.status);
    }
    int count = 1;
    if (TF_GetCode(trial.status) == TF_OK) TFE_Execute(op, &result, &count, trial.status);
  });
  return Handle(result);
}

TEST(AllocationFaults, InEagerOpsFunctionsAndTapes) {
  const std::string square = Proto("FunctionDef", R"(
      signature { name: 'square' input_arg { name: 'x' type: DT_FLOAT }
                  output_arg { name: 'y' type: DT_FLOAT } }
      node_def { name: 'n' op: 'Mul' input: ['x', 'x'] attr { key: 'T' value { type: DT_FLOAT } } }
      ret { key: 'y' value: 'n:z:0' })");
  SweepAllocations([&](Trial& trial) {
    const Status& status = trial.status;
    const Owned<TFE_ContextOptions, TFE_DeleteContextOptions> options(
        trial.Make(TFE_NewContextOptions));
    Owned<TFE_Context, TFE_DeleteContext> context;
    trial.Step([&] { context = decltype(context)(TFE_NewContext(options, status)); });
    trial.Step([&] { TFE_ContextAddFunctionDef(context, square.data(), square.size(), status); });
    const Tensor three = Floats({}, {3});
    Handle x;
    trial.Step([&] { x = Handle(TFE_NewTensorHandle(three, status)); });
    Owned<RN_Tape, RN_DeleteTape> tape;
    trial.Step([&] { tape = decltype(tape)(RN_NewTape(context, status)); });
    trial.Step([&] { RN_TapeWatch(tape, x, status); });
    const Handle y = Execute(trial, context, "Mul", {x, Execute(trial, context, "square", {x})});

    TFE_TensorHandle* const of = y;
    TFE_TensorHandle* const by = x;
    TFE_TensorHandle* slope = nullptr;
    trial.Step([&] { RN_TapeGradients(tape, &of, 1, &by, 1, nullptr, &slope, status); });
    const Handle owner(slope);
    Tensor value;
    trial.Step([&] { value = Tensor(TFE_TensorHandleResolve(slope, status)); });
    EXPECT_THAT(FloatsOf(value), ElementsAre(27));
    trial.Step([&] { TFE_ContextRemoveFunction(context, "square", status); });
    EXPECT_FALSE(TFE_ContextHasFunction(context, "square"));
  });
}

}  // namespace
}  // namespace runnel::client
