// Functions: making them from graphs, copying them and calling them.
#include "c/tests/client.h"
#include "tensorflow/c/c_api_experimental.h"

namespace runnel::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::Not;

class FunctionTest : public ::testing::Test {
 protected:
  struct Options {
    const char* name = "F";
    bool append_hash = false;
    const Operations* body = nullptr;
    std::vector<const char*> output_names;
    Operations control_outputs;
    std::vector<const char*> control_output_names;
    const char* description = nullptr;
  };

  Function Make(const Outputs& inputs, const Outputs& outputs, const Options& options) {
    const auto or_null = [](const auto& names) { return names.empty() ? nullptr : names.data(); };
    return Function(TF_GraphToFunctionWithControlOutputs(
        body_, options.name, options.append_hash ? 1 : 0,
        options.body != nullptr ? static_cast<int>(options.body->size()) : -1,
        options.body != nullptr ? options.body->data() : nullptr, static_cast<int>(inputs.size()),
        inputs.data(), static_cast<int>(outputs.size()), outputs.data(),
        or_null(options.output_names), static_cast<int>(options.control_outputs.size()),
        options.control_outputs.data(), or_null(options.control_output_names), nullptr,
        options.description, status_));
  }
  Function Make(const Outputs& inputs, const Outputs& outputs) {
    return Make(inputs, outputs, Options());
  }

  std::string Text(const Function& function) {
    EXPECT_OK(status_);
    const Buffer buffer;
    if (function != nullptr) TF_FunctionToFunctionDef(function, buffer, status_);
    return buffer.Text("FunctionDef");
  }

  // Calls a function of int32 scalars in a new graph.
  std::vector<int32_t> Call(const Function& function, const std::vector<int32_t>& arguments) {
    EXPECT_OK(status_);
    Graph graph;
    TF_GraphCopyFunction(graph, function, nullptr, status_);
    EXPECT_OK(status_);
    Outputs inputs;
    for (const int32_t argument : arguments) inputs.push_back(graph.Const(Int(argument)));
    TF_Operation* call = graph.Op(TF_FunctionName(function), inputs).oper;
    Outputs outputs;
    for (int i = 0; i < TF_OperationNumOutputs(call); ++i) outputs.push_back({call, i});
    return Session(graph).RunInts({}, outputs);
  }

  Status status_;
  Graph body_;
  TF_Output a_ = body_.Placeholder(TF_INT32, "a");
  TF_Output b_ = body_.Placeholder(TF_INT32, "b");
};

TEST_F(FunctionTest, ComputesItsBody) {
  const TF_Output difference = body_.Op("Sub", {a_, b_}, "sub");
  const Function function = Make({b_, a_}, {difference}, {.description = "Subtracts."});
  EXPECT_STREQ(TF_FunctionName(function), "F");
  const std::string text = Text(function);
  EXPECT_THAT(
      text,
      HasSubstr(
          R"(input_arg { name: "b" type: DT_INT32 } input_arg { name: "a" type: DT_INT32 })"));
  EXPECT_THAT(text,
              HasSubstr(R"(output_arg { name: "sub" type: DT_INT32 } description: "Subtracts.")"));
  EXPECT_THAT(text, HasSubstr(R"(name: "sub_0" op: "Sub" input: "a" input: "b")"));
  EXPECT_THAT(text, HasSubstr(R"(ret { key: "sub" value: "sub_0:z:0" })"));
  EXPECT_THAT(text, Not(HasSubstr("is_stateful")));
  EXPECT_THAT(Call(function, {1, 10}), ElementsAre(9));
}

TEST_F(FunctionTest, OutputsMayRepeatOrBeArguments) {
  const TF_Output sum = body_.Op("Add", {a_, b_});
  EXPECT_THAT(Call(Make({a_, b_}, {sum, b_, sum, a_}), {2, 3}), ElementsAre(5, 3, 5, 2));
}

TEST_F(FunctionTest, RefersToListElements) {
  TF_Operation* both = body_.ListOp("IdentityN", {a_, b_}, "both").oper;
  const Function function = Make({a_, b_}, {{both, 1}}, {.output_names = {"second"}});
  EXPECT_THAT(Text(function), HasSubstr(R"(ret { key: "second" value: "both:output:1" })"));
  EXPECT_THAT(Call(function, {2, 3}), ElementsAre(3));
}

TEST_F(FunctionTest, ArgumentNamesAreNormalized) {
  const Outputs inputs = {a_, b_, body_.Placeholder(TF_INT32, "9/Odd.Name"),
                          body_.Placeholder(TF_INT32, "A"), body_.Placeholder(TF_INT32, "42")};
  const std::string text = Text(Make(inputs, {a_}, {.output_names = {"b"}}));
  for (const char* name : {"a", "b_0", "odd_name", "a_0", "unknown"}) {
    EXPECT_THAT(text, HasSubstr(std::string("input_arg { name: \"") + name + '"'));
  }
}

TEST_F(FunctionTest, BodyMayBeAPartOfTheGraph) {
  TF_Operation* both = body_.ListOp("IdentityN", {a_, b_}).oper;
  const TF_Output product = body_.Op("Mul", {{both, 0}, {both, 1}});
  const Operations part = {product.oper};
  EXPECT_THAT(Call(Make({{both, 0}, {both, 1}}, {product}, {.body = &part}), {4, 5}),
              ElementsAre(20));
  EXPECT_EQ(Make({{both, 0}, {both, 1}}, {product}), nullptr);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
}

TEST_F(FunctionTest, RefusesIncompleteOrAmbiguousDefinitions) {
  const TF_Output sum = body_.Op("Add", {a_, b_});
  TF_OperationDescription* description = body_.Describe("Neg", {a_});
  TF_AddControlInput(description, sum.oper);
  const TF_Output waiter = Graph::Finish(description);
  description = body_.Describe("VariableV2");
  TF_SetAttrType(description, "dtype", TF_INT32);
  TF_SetAttrShape(description, "shape", nullptr, 0);
  const TF_Output reference = Graph::Finish(description);
  const Operations only_sum = {sum.oper};
  const Operations only_waiter = {waiter.oper};

  const auto refusal = [&](const Function& function) {
    return function == nullptr ? TF_GetCode(status_) : TF_OK;
  };
  EXPECT_EQ(refusal(Make({a_}, {sum}, {.body = &only_sum})), TF_INVALID_ARGUMENT);
  EXPECT_EQ(refusal(Make({a_}, {waiter}, {.body = &only_waiter})), TF_INVALID_ARGUMENT);
  EXPECT_EQ(refusal(Make({a_, b_}, {waiter}, {.body = &only_sum})), TF_INVALID_ARGUMENT);
  EXPECT_EQ(refusal(Make({a_, b_, a_}, {sum})), TF_INVALID_ARGUMENT);
  EXPECT_EQ(refusal(Make({reference}, {sum})), TF_INVALID_ARGUMENT);
  EXPECT_EQ(refusal(Make({a_, b_}, {reference})), TF_INVALID_ARGUMENT);
  EXPECT_EQ(refusal(Make({a_, b_}, {sum, sum}, {.output_names = {"same", "same"}})),
            TF_INVALID_ARGUMENT);
  EXPECT_EQ(refusal(Make({{nullptr, 0}}, {sum})), TF_INVALID_ARGUMENT);
  EXPECT_EQ(refusal(Make({a_, b_}, {{sum.oper, 3}})), TF_OUT_OF_RANGE);
  EXPECT_EQ(refusal(Make({{a_.oper, 3}}, {sum})), TF_OUT_OF_RANGE);
  EXPECT_EQ(refusal(Make({a_, b_}, {sum}, {.body = &only_sum, .control_outputs = {waiter.oper}})),
            TF_INVALID_ARGUMENT);
}

TEST_F(FunctionTest, MayWaitForAnArgument) {
  TF_OperationDescription* description = body_.Describe("Neg", {a_});
  TF_AddControlInput(description, b_.oper);
  const Function function = Make({a_, b_}, {Graph::Finish(description)});
  EXPECT_THAT(Text(function), HasSubstr(R"(input: "a" input: "^b")"));
  EXPECT_THAT(Call(function, {2, 3}), ElementsAre(-2));
}

TEST_F(FunctionTest, ControlOutputsRunInEveryCall) {
  const TF_Output handle = body_.Placeholder(TF_RESOURCE, "handle");
  TF_Operation* assign = body_.Op("AssignVariableOp", {handle, a_}, "assign").oper;
  const Function function = Make({handle, a_, b_}, {b_},
                                 {.control_outputs = {assign}, .control_output_names = {"effect"}});
  EXPECT_THAT(Text(function), HasSubstr(R"(is_stateful: true control_output: "effect")"));
  EXPECT_THAT(Text(function), HasSubstr(R"(control_ret { key: "effect" value: "assign" })"));

  Graph graph;
  TF_GraphCopyFunction(graph, function, nullptr, status_);
  const TF_Output variable = graph.Variable({});
  const TF_Output call = graph.Op("F", {variable, graph.Const(Int(6)), graph.Const(Int(1))});
  Session session(graph);
  EXPECT_THAT(session.RunInts({}, {call}), ElementsAre(1));
  EXPECT_THAT(session.RunInts({}, {graph.Read(variable)}), ElementsAre(6));
}

TEST_F(FunctionTest, HashFollowsTheDefinition) {
  const auto name = [&](TF_Output output) {
    return std::string(TF_FunctionName(Make({a_, b_}, {output}, {.append_hash = true})));
  };
  EXPECT_THAT(name(a_), MatchesRegex("F_[A-Za-z0-9]+"));
  EXPECT_EQ(name(a_), name(a_));
  EXPECT_NE(name(a_), name(b_));
}

TEST_F(FunctionTest, PlaceholderAttrsBecomeParameters) {
  TF_OperationDescription* description = body_.Describe("Cumsum", {a_, b_});
  TF_SetAttrPlaceholder(description, "reverse", "flip");
  const Function function = Make({a_, b_}, {Graph::Finish(description)});
  EXPECT_THAT(Text(function), HasSubstr(R"(attr { name: "flip" type: "bool" })"));

  Graph graph;
  TF_GraphCopyFunction(graph, function, nullptr, status_);
  description = graph.Describe("F", {graph.Const(Ints({2}, {3, 4})), graph.Const(Int(0))});
  TF_SetAttrBool(description, "flip", 1);
  const TF_Output call = Graph::Finish(description);
  EXPECT_THAT(Session(graph).RunInts({}, {call}), ElementsAre(7, 4));
}

TEST_F(FunctionTest, SurvivesSerialization) {
  const Function function = Make({a_, b_}, {body_.Op("Add", {a_, b_})});
  const std::string value = Proto("AttrValue", "s: 'hello'");
  TF_FunctionSetAttrValueProto(function, "_note", value.data(), value.size(), status_);
  const Buffer serialized;
  TF_FunctionToFunctionDef(function, serialized, status_);
  const Function imported(
      TF_FunctionImportFunctionDef(serialized->data, serialized->length, status_));
  EXPECT_THAT(Call(imported, {2, 3}), ElementsAre(5));
  const Buffer read;
  TF_FunctionGetAttrValueProto(imported, "missing", read, status_);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
  TF_FunctionGetAttrValueProto(imported, "_note", read, status_);
  EXPECT_EQ(read.bytes(), value);

  TF_FunctionSetAttrValueProto(function, "_note", "\xff", 1, status_);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
  EXPECT_EQ(TF_FunctionImportFunctionDef("\xff", 1, status_), nullptr);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
}

TEST_F(FunctionTest, GraphsHoldCopies) {
  const Function function = Make({a_, b_}, {a_});
  const Function gradient = Make({a_, b_}, {b_}, {.name = "G"});
  Graph graph;
  TF_GraphCopyFunction(graph, function, nullptr, status_);
  TF_GraphCopyFunction(graph, function, gradient, status_);
  TF_GraphCopyFunction(graph, function, gradient, status_);
  EXPECT_OK(status_);
  EXPECT_EQ(TF_GraphNumFunctions(graph), 2);
  const Buffer exported;
  TF_GraphToGraphDef(graph, exported, status_);
  EXPECT_THAT(exported.Text("GraphDef"),
              HasSubstr(R"(gradient { function_name: "F" gradient_func: "G" })"));
  const Buffer op_def;
  TF_GraphGetOpDef(graph, "G", op_def, status_);
  EXPECT_THAT(op_def.Text("OpDef"), HasSubstr(R"(name: "G" input_arg)"));

  std::vector<TF_Function*> copies(3);
  ASSERT_EQ(TF_GraphGetFunctions(graph, copies.data(), 1, status_), 1);
  EXPECT_THAT(TF_FunctionName(Function(copies[0])), MatchesRegex("F|G"));
  EXPECT_EQ(copies[1], nullptr);

  TF_GraphCopyFunction(graph, function, Make({a_, b_}, {b_}, {.name = "H"}), status_);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
  TF_GraphCopyFunction(graph, Make({a_, b_}, {b_}), nullptr, status_);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
  TF_GraphCopyFunction(graph, nullptr, nullptr, status_);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
}

TEST_F(FunctionTest, CanBeRemoved) {
  Graph graph;
  TF_GraphCopyFunction(graph, Make({a_, b_}, {a_}), nullptr, status_);
  TF_GraphRemoveFunction(graph, "F", status_);
  EXPECT_OK(status_);
  EXPECT_EQ(TF_GraphNumFunctions(graph), 0);
  TF_GraphRemoveFunction(graph, "F", status_);
  EXPECT_CODE(status_, TF_INVALID_ARGUMENT);
}

TEST_F(FunctionTest, HasADebugString) {
  size_t length = 0;
  char* text = TF_FunctionDebugString(Make({a_, b_}, {body_.Op("Mul", {a_, b_})}), &length);
  EXPECT_THAT(std::string(text, length), HasSubstr("Mul"));
  free(text);
}

TEST_F(FunctionTest, WhileOperationsCanGrow) {
  Graph graph;
  TF_GraphCopyFunction(graph, Make({a_, b_}, {a_, b_}), nullptr, status_);
  const TF_Output start = graph.Const(Int(1), "start");
  TF_OperationDescription* description = graph.Describe("While");
  TF_AddInputList(description, &start, 1);
  TF_SetAttrFuncName(description, "cond", "F", 1);
  TF_SetAttrFuncName(description, "body", "F", 1);
  TF_Operation* loop = Graph::Finish(description).oper;
  const TF_Output extra = graph.Const(Int(2), "extra");
  const Status not_a_loop;
  TF_AddWhileInputHack(graph, extra, start.oper, not_a_loop);
  EXPECT_CODE(not_a_loop, TF_INTERNAL);
  TF_SetAttr(graph, loop, "T", Buffer(Proto("AttrValue", "list { type: [DT_INT32, DT_INT32] }")),
             status_);
  EXPECT_OK(status_);
  TF_AddWhileInputHack(graph, extra, loop, status_);
  EXPECT_OK(status_);

  EXPECT_THAT(InputNames(loop), ElementsAre("start", "extra"));
  EXPECT_EQ(TF_OperationNumOutputs(loop), 2);
}

}  // namespace
}  // namespace runnel::client
