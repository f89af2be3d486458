// Importing and exporting GraphDefs.
#include "c/tests/client.h"
#include "tensorflow/c/c_api_experimental.h"

namespace runnel::client {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string Node(const std::string& name, const std::string& op,
                 const std::vector<std::string>& inputs, const std::string& rest) {
  std::string text = "node { name: '" + name + "' op: '" + op + "' ";
  for (const std::string& input : inputs) text += "input: '" + input + "' ";
  return text + rest + " }\n";
}

// A node whose attr T is int32.
std::string IntNode(const std::string& name, const std::string& op,
                    const std::vector<std::string>& inputs, const std::string& rest = "") {
  return Node(name, op, inputs, "attr { key: 'T' value { type: DT_INT32 } } " + rest);
}

std::string Input(const std::string& name, const std::string& rest = "") {
  return Node(name, "Placeholder", {}, "attr { key: 'dtype' value { type: DT_INT32 } } " + rest);
}

// y = -x, and z waits for x.
std::string Small() {
  return Input("x") + IntNode("y", "Neg", {"x"}) + Node("z", "NoOp", {"^x"}, "");
}

using Results = Owned<TF_ImportGraphDefResults, TF_DeleteImportGraphDefResults>;

class ImportTest : public ::testing::Test {
 protected:
  TF_Code Import(const std::string& text) { return graph_.Import(text, options_); }
  std::vector<std::string> Inputs(const char* name) { return InputNames(graph_.Find(name).oper); }

  std::string Exported() {
    const Buffer buffer;
    TF_GraphToGraphDef(graph_, buffer, status_);
    return buffer.Text("GraphDef");
  }

  Status status_;
  Graph graph_;
  ImportOptions options_;
};

TEST_F(ImportTest, RoundTrips) {
  ASSERT_EQ(Import(Small()), TF_OK);
  const Buffer exported;
  TF_GraphToGraphDef(graph_, exported, status_);
  Graph copy;
  TF_GraphImportGraphDef(copy, exported, options_, status_);
  ASSERT_OK(status_);
  EXPECT_THAT(InputNames(copy.Find("z").oper), ElementsAre("^x"));
  EXPECT_THAT(Session(copy).RunInts({{copy.Find("x"), Int(3)}}, {copy.Find("y")}), ElementsAre(-3));
}

TEST_F(ImportTest, SortsNodesByLowestReadyPosition) {
  ASSERT_EQ(Import(IntNode("d", "Neg", {"b"}) + Input("a") + IntNode("c", "Neg", {"b:0"}) +
                   Input("b") + Input("e")),
            TF_OK);
  EXPECT_THAT(graph_.Names(), ElementsAre("a", "b", "d", "c", "e"));
}

TEST_F(ImportTest, AcceptsLoops) {
  ASSERT_EQ(
      Import(Input("x") + IntNode("next", "NextIteration", {"merge"}) +
             IntNode("enter", "Enter", {"x"}, "attr { key: 'frame_name' value { s: 'loop' } }") +
             IntNode("merge", "Merge", {"enter", "next"}, "attr { key: 'N' value { i: 2 } }")),
      TF_OK);
  EXPECT_THAT(Inputs("merge"), ElementsAre("enter", "next"));
  EXPECT_EQ(TF_OperationOutputNumConsumers(graph_.Find("next")), 1);
}

TEST_F(ImportTest, RefusesBrokenGraphsAndAddsNothing) {
  const std::string text_input =
      Node("text", "Placeholder", {}, "attr { key: 'dtype' value { type: DT_STRING } }");
  for (const std::string& broken :
       {IntNode("a", "Neg", {"b"}) + IntNode("b", "Neg", {"a"}), IntNode("a", "Neg", {"missing"}),
        IntNode("a", "Neg", {"x", "^missing"}), IntNode("a", "Neg", {"x:1"}),
        IntNode("a", "Neg", {"x", "x"}), IntNode("a", "Neg", {}), IntNode("a", "Neg", {"^x", "x"}),
        Node("a", "Neg", {"x"}, ""), text_input + IntNode("a", "Neg", {"text"}), Input("x"),
        Input("two words"), Input("_hidden"), Input(""), Node("a", "", {}, ""),
        std::string("versions { producer: 5000 min_consumer: 5000 }"),
        std::string("versions { producer: 30 bad_consumers: 2129 }")}) {
    EXPECT_EQ(Import(Small() + broken), TF_INVALID_ARGUMENT) << broken;
    EXPECT_THAT(graph_.Names(), IsEmpty());
  }
  TF_GraphImportGraphDef(graph_, Buffer(Proto("GraphDef", Node("a", "NoSuchOp", {}, ""))), options_,
                         status_);
  EXPECT_CODE(status_, TF_NOT_FOUND);
  EXPECT_THAT(TF_Message(status_), HasSubstr("Op type not registered"));
  TF_GraphImportGraphDef(graph_, Buffer("\xff"), options_, status_);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
  EXPECT_EQ(Import(Small()), TF_OK);
}

TEST_F(ImportTest, FillsDefaultsAndKeepsUnknownAttrs) {
  ASSERT_EQ(Import(Input("x") + IntNode("y", "MatMul", {"x", "x"},
                                        "attr { key: 'from_a_later_release' value { i: 1 } }")),
            TF_OK);
  EXPECT_THAT(Exported(), HasSubstr(R"(key: "transpose_a" value { b: false })"));
  EXPECT_THAT(Exported(), HasSubstr("from_a_later_release"));
}

TEST_F(ImportTest, OldProducersWroteUnknownShapesAsEmpty) {
  const std::string input = Input("x", "attr { key: 'shape' value { shape {} } }");
  for (const auto& [producer, shape] : {std::pair{"21", "?"}, {"22", "[]"}}) {
    Graph graph;
    ASSERT_EQ(graph.Import(input + "versions { producer: " + producer + " }"), TF_OK);
    EXPECT_EQ(graph.Shape(graph.Find("x")), shape);
  }
}

TEST_F(ImportTest, KeepsTheOldestProducer) {
  ASSERT_EQ(Import(Input("a") + "versions { producer: 27 min_consumer: 12 }"), TF_OK);
  ASSERT_EQ(Import(Input("b") + "versions { producer: 100 min_consumer: 3 }"), TF_OK);
  EXPECT_THAT(Exported(), HasSubstr("versions { producer: 27 min_consumer: 12 }"));
}

TEST_F(ImportTest, PrefixAppliesToNamesAndColocation) {
  TF_ImportGraphDefOptionsSetPrefix(options_, "p");
  ASSERT_EQ(Import(Small() + Input("w", "attr { key: '_class' value { list { s: 'loc:@x' } } }")),
            TF_OK);
  EXPECT_THAT(graph_.Names(), ElementsAre("p/x", "p/y", "p/z", "p/w"));
  EXPECT_THAT(Exported(), HasSubstr("loc:@p/x"));
  if (!IsReference()) {
    EXPECT_EQ(Import(Small()), TF_INVALID_ARGUMENT);
  }
  TF_ImportGraphDefOptionsSetUniquifyPrefix(options_, 1);
  ASSERT_EQ(Import(Small()), TF_OK);
  EXPECT_THAT(Inputs("p_1/y"), ElementsAre("p_1/x"));
  TF_ImportGraphDefOptionsSetPrefix(options_, "two words");
  EXPECT_EQ(Import(Small()), TF_INVALID_ARGUMENT);
}

TEST_F(ImportTest, NamesCanBeMadeUnique) {
  graph_.Placeholder(TF_INT32, "x");
  graph_.Placeholder(TF_INT32, "y/inner");
  EXPECT_EQ(Import(Small()), TF_INVALID_ARGUMENT);
  TF_ImportGraphDefOptionsSetUniquifyNames(options_, 1);
  ASSERT_EQ(Import(Small() + Input("x_1", "attr { key: '_class' value { list { s: 'loc:@x' } } }")),
            TF_OK);
  EXPECT_THAT(graph_.Names(), ElementsAre("x", "y/inner", "x_2", "y_1", "z", "x_1"));
  EXPECT_THAT(Inputs("y_1"), ElementsAre("x_2"));
  EXPECT_THAT(Exported(), HasSubstr("loc:@x_2"));
}

TEST_F(ImportTest, ColocationIsValidatedOnRequest) {
  const std::string text = Input("x", "attr { key: '_class' value { list { s: 'loc:@gone' } } }");
  EXPECT_EQ(Import(text), TF_INVALID_ARGUMENT);
  TF_ImportGraphDefOptionsSetValidateColocationConstraints(options_, 0);
  ASSERT_EQ(Import(text), TF_OK);
  EXPECT_THAT(Exported(), HasSubstr("loc:@gone"));
}

TEST_F(ImportTest, DefaultDeviceFillsGaps) {
  TF_ImportGraphDefOptionsSetDefaultDevice(options_, "/cpu:1");
  ASSERT_EQ(Import(Input("a") + Input("b", "device: '/cpu:0'")), TF_OK);
  EXPECT_STREQ(TF_OperationDevice(graph_.Find("a").oper), "/cpu:1");
  EXPECT_STREQ(TF_OperationDevice(graph_.Find("b").oper), "/cpu:0");
}

TEST_F(ImportTest, MapsInputsAndReturnsWhatWasAsked) {
  const TF_Output outer = graph_.Const(Int(5), "outer");
  TF_ImportGraphDefOptionsAddInputMapping(options_, "x", 0, outer);
  TF_ImportGraphDefOptionsAddInputMapping(options_, "absent", 2, outer);
  TF_ImportGraphDefOptionsAddInputMapping(options_, "y", 1, outer);
  TF_ImportGraphDefOptionsAddInputMapping(options_, "undefined", 0, outer);
  TF_ImportGraphDefOptionsRemapControlDependency(options_, "x", outer.oper);
  TF_ImportGraphDefOptionsAddReturnOutput(options_, "y", 0);
  TF_ImportGraphDefOptionsAddReturnOutput(options_, "x", 0);
  TF_ImportGraphDefOptionsAddReturnOperation(options_, "x");
  EXPECT_EQ(TF_ImportGraphDefOptionsNumReturnOutputs(options_), 2);
  EXPECT_EQ(TF_ImportGraphDefOptionsNumReturnOperations(options_), 1);
  const Buffer graph_def(Proto("GraphDef", Small() + IntNode("w", "Neg", {"undefined"})));
  const Results results(TF_GraphImportGraphDefWithResults(graph_, graph_def, options_, status_));
  ASSERT_OK(status_);
  EXPECT_THAT(Inputs("y"), ElementsAre("outer"));
  EXPECT_THAT(Inputs("z"), ElementsAre("^outer"));
  EXPECT_THAT(Inputs("w"), ElementsAre("outer"));

  int count = 0;
  TF_Output* outputs = nullptr;
  TF_ImportGraphDefResultsReturnOutputs(results, &count, &outputs);
  EXPECT_EQ(Outputs(outputs, outputs + count), (Outputs{graph_.Find("y"), outer}));
  TF_Operation** operations = nullptr;
  TF_ImportGraphDefResultsReturnOperations(results, &count, &operations);
  EXPECT_THAT(Operations(operations, operations + count), ElementsAre(graph_.Find("x").oper));
  const char** names = nullptr;
  int* indices = nullptr;
  TF_ImportGraphDefResultsMissingUnusedInputMappings(results, &count, &names, &indices);

  EXPECT_THAT(std::vector<int>(indices, indices + count), ElementsAre(2, 1));
  if (!IsReference()) {  // Its names dangle.
    EXPECT_THAT(std::vector<std::string>(names, names + count), ElementsAre("absent", "y"));
  }
}

TEST_F(ImportTest, MappedInputsAreChecked) {
  const TF_Output vector = graph_.Const(Ints({2}, {1, 2}));
  TF_ImportGraphDefOptionsAddInputMapping(options_, "x", 0, vector);
  EXPECT_EQ(Import(Input("x") + IntNode("y", "MatMul", {"x", "x"})), TF_INVALID_ARGUMENT);
  EXPECT_EQ(TF_OperationOutputNumConsumers(vector), 0);
  TF_ImportGraphDefOptionsAddInputMapping(options_, "x", 0, graph_.Placeholder(TF_FLOAT));
  EXPECT_EQ(Import(Small()), TF_INVALID_ARGUMENT);
  EXPECT_EQ(graph_.Names().size(), 2);
}

TEST_F(ImportTest, ForeignOperationsAreRefused) {
  SKIP_ON_REFERENCE();
  Graph other;
  TF_ImportGraphDefOptionsAddInputMapping(options_, "x", 0, other.Placeholder());
  EXPECT_EQ(Import(Small()), TF_INVALID_ARGUMENT);
  const ImportOptions waiting;
  TF_ImportGraphDefOptionsAddControlDependency(waiting, other.Placeholder().oper);
  EXPECT_EQ(graph_.Import(Small(), waiting), TF_INVALID_ARGUMENT);
}

TEST_F(ImportTest, ControlDependenciesGoOnTheRoots) {
  const TF_Output outer = graph_.Placeholder(TF_INT32, "outer");
  TF_ImportGraphDefOptionsAddControlDependency(options_, graph_.Op("NoOp", {}, "first").oper);
  TF_ImportGraphDefOptionsAddInputMapping(options_, "x", 0, outer);
  ASSERT_EQ(Import(Small()), TF_OK);
  EXPECT_THAT(Inputs("x"), ElementsAre("^first"));
  EXPECT_THAT(Inputs("y"), ElementsAre("outer", "^first"));
  EXPECT_THAT(Inputs("z"), ElementsAre("^x"));
}

TEST_F(ImportTest, ReturnOutputsMustExistAndFit) {
  const Buffer graph_def(Proto("GraphDef", Small()));
  TF_Output output{};
  TF_ImportGraphDefOptionsAddReturnOutput(options_, "y", 0);
  TF_GraphImportGraphDefWithReturnOutputs(graph_, graph_def, options_, &output, 2, status_);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
  for (const auto& [name, index] : {std::pair{"missing", 0}, {"y", 1}}) {
    const ImportOptions options;
    TF_ImportGraphDefOptionsAddReturnOutput(options, name, index);
    EXPECT_EQ(graph_.Import(Small(), options), TF_INVALID_ARGUMENT);
  }
  TF_GraphImportGraphDefWithReturnOutputs(graph_, graph_def, options_, &output, 1, status_);
  EXPECT_OK(status_);
  EXPECT_EQ(output, graph_.Find("y"));
}

TEST_F(ImportTest, BringsItsFunctions) {
  const std::string library = R"(library { function {
    signature { name: "Negate" input_arg { name: "a" type: DT_INT32 } output_arg { name: "b" type: DT_INT32 } }
    node_def { name: "n" op: "Neg" input: "a" attr { key: "T" value { type: DT_INT32 } } }
    ret { key: "b" value: "n:y:0" } } })";
  ASSERT_EQ(Import(Input("x") + Node("y", "Negate", {"x"}, "") + library), TF_OK);
  EXPECT_EQ(Import(library), TF_OK);
  EXPECT_EQ(TF_GraphNumFunctions(graph_), 1);
  EXPECT_THAT(Exported(), HasSubstr("n:y:0"));
  EXPECT_THAT(Session(graph_).RunInts({{graph_.Find("x"), Int(3)}}, {graph_.Find("y")}),
              ElementsAre(-3));
  EXPECT_EQ(Import(R"(library { function { signature { name: "Negate" } } })"),
            TF_INVALID_ARGUMENT);
  EXPECT_EQ(Import(R"(library { function { signature { name: "Neg" } } })"), TF_INVALID_ARGUMENT);
}

TEST_F(ImportTest, FailureLeavesNoFunctions) {
  SKIP_ON_REFERENCE();
  EXPECT_EQ(
      Import(IntNode("a", "Neg", {"x"}) + R"(library { function { signature { name: "F" } } })"),
      TF_INVALID_ARGUMENT);
  EXPECT_EQ(TF_GraphNumFunctions(graph_), 0);
}

TEST_F(ImportTest, ShapeErrorsWaitForTheRun) {
  SKIP_ON_REFERENCE();
  ASSERT_EQ(Import(Input("x", "attr { key: 'shape' value { shape { dim { size: 2 } } } }") +
                   IntNode("y", "MatMul", {"x", "x"})),
            TF_OK);
  EXPECT_THAT(graph_.Names(), Contains("y"));
  EXPECT_EQ(graph_.Shape(graph_.Find("y")), "?");
  Session session(graph_);
  session.Run({{graph_.Find("x"), Ints({2}, {1, 2})}}, {graph_.Find("y")});
  EXPECT_CODE(session.status, TF_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace runnel::client
