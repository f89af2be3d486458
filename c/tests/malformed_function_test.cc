// Functions and attrs that only a damaged or hostile file would hold.
#include "c/tests/client.h"

namespace runnel::client {
namespace {

using ::testing::HasSubstr;

constexpr const char* kFloatType = "attr { key: 'T' value { type: DT_FLOAT } }";

class MalformedFunctionTest : public ::testing::Test {
 protected:
  void SetUp() override { SKIP_ON_REFERENCE(); }

  // `graph_text` has a node "y", and may read the float "x".
  TF_Code Import(const std::string& graph_text) {
    return graph_.Import(R"(
      node { name: 'x' op: 'Const' attr { key: 'dtype' value { type: DT_FLOAT } }
             attr { key: 'value' value { tensor { dtype: DT_FLOAT float_val: 1 } } } })" +
                         graph_text);
  }

  void ExpectRunToFail(const std::string& graph_text, const char* cause) {
    ASSERT_EQ(Import(graph_text), TF_OK);
    Session session(graph_);
    session.Run({}, {graph_.Find("y")});
    EXPECT_CODE(session.status, TF_INVALID_ARGUMENT);
    EXPECT_THAT(TF_Message(session.status), HasSubstr(cause));
  }

  // A node "y" that calls `function`, the text of a NameAttrList, on "x".
  static std::string CallOnX(const std::string& function) {
    return R"(node { name: 'y' op: 'PartitionedCall' input: 'x'
                     attr { key: 'Tin' value { list { type: DT_FLOAT } } }
                     attr { key: 'Tout' value { list { type: DT_FLOAT } } }
                     attr { key: 'f' value { func { )" +
           function + " } } } }";
  }

  Graph graph_;
};

// A node "y" of an op that needs inputs, but has none since their number is a placeholder.
std::string WithUnboundLength(const std::string& op) {
  return "node { name: 'y' op: '" + op + "' attr { key: 'N' value { placeholder: 'n' } } " +
         kFloatType + "}";
}

TEST_F(MalformedFunctionTest, APlaceholderAttrReachesNoKernel) {
  ExpectRunToFail(WithUnboundLength("AddN"), "attr 'N' of node 'y' is a placeholder");
}

TEST_F(MalformedFunctionTest, APlaceholderAttrReachesNoMerge) {
  ExpectRunToFail(WithUnboundLength("Merge"), "is a placeholder");
}

TEST_F(MalformedFunctionTest, APlaceholderAttrReachesNoOpThatIsCalled) {
  ExpectRunToFail(
      CallOnX(std::string("name: 'LeakyRelu' attr { key: 'alpha' value { placeholder: 'a' } }") +
              kFloatType),
      "is a placeholder");
}

TEST_F(MalformedFunctionTest, APlaceholderAttrGivesNoShapeAndNoGradient) {
  const TF_Output zero = graph_.Const(Int(0));
  const auto sums = [&](TF_Output values) {
    TF_OperationDescription* description = graph_.Describe("Cumsum", {values, zero});
    TF_SetAttrPlaceholder(description, "reverse", "flip");
    return Graph::Finish(description);
  };
  EXPECT_EQ(graph_.Shape(graph_.Op("Fill", {sums(graph_.Const(Ints({2}, {3, 4}))), zero})), "?");

  const Status status;
  TF_Output x = graph_.Placeholder(TF_FLOAT);
  TF_Output y = sums(x);
  TF_Output gradient{};
  TF_AddGradients(graph_, &y, 1, &x, 1, nullptr, status, &gradient);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
}

TEST_F(MalformedFunctionTest, AnArgumentHasOneLength) {
  ExpectRunToFail(CallOnX(R"(name: 'f' attr { key: 'N' value { i: 100000 } }
                                       attr { key: 'L' value { list { type: DT_FLOAT } } })") +
                      R"(library { function { signature {
                           name: 'f' input_arg { name: 'a' number_attr: 'N' type_list_attr: 'L' }
                         } } })",
                  "'a' has length 100000");
}

TEST_F(MalformedFunctionTest, AListOfTypesHoldsTypes) {
  EXPECT_EQ(Import(R"(
    node { name: 'y' op: 'f' attr { key: 'L' value { list { i: [1, 1] } } } }
    library { function { signature { name: 'f' output_arg { name: 'r' type_list_attr: 'L' } } } })"),
            TF_INVALID_ARGUMENT);
}

TEST_F(MalformedFunctionTest, ABackEdgeCarriesOneTensor) {
  // The name "next" belongs to an empty list of arguments too.
  ExpectRunToFail(CallOnX("name: 'f' attr { key: 'N' value { i: 0 } }") + R"(
    library { function {
      signature { name: 'f' input_arg { name: 'a' type: DT_FLOAT }
                  input_arg { name: 'next' type: DT_FLOAT number_attr: 'N' } }
      node_def { name: 'merge' op: 'Merge' input: ['a', 'next']
                 attr { key: 'T' value { type: DT_FLOAT } } attr { key: 'N' value { i: 2 } } }
      node_def { name: 'next' op: 'NextIteration' input: 'a'
                 attr { key: 'T' value { type: DT_FLOAT } } } } })",
                  "must be one tensor");
}

TEST_F(MalformedFunctionTest, AttrsCannotDoubleWithEachCall) {
  const auto call_of_itself = [](const std::string& name, const std::string& input) {
    return "node_def { name: '" + name + "' input: '" + input + R"(' op: 'f'
      attr { key: 'g' value { func { name: 'pair'
                                     attr { key: 'left' value { placeholder: 'g' } }
                                     attr { key: 'right' value { placeholder: 'g' } } } } } })";
  };
  ExpectRunToFail(CallOnX("name: 'f' attr { key: 'g' value { func { name: 'leaf' } } }") + R"(
    library { function {
      signature { name: 'f' input_arg { name: 'a' type: DT_FLOAT }
                  output_arg { name: 'r' type: DT_FLOAT } attr { name: 'g' type: 'func' } }
      ret { key: 'r' value: 'second:r:0' })" +
                      call_of_itself("first", "a") + call_of_itself("second", "first:r:0") + "} }",
                  "more than 1024 functions");
}

TEST_F(MalformedFunctionTest, AFunctionHasAtMost256SetsOfAttrs) {
  std::string text = R"(library { function {
      signature { name: 'f' input_arg { name: 'a' type: DT_FLOAT }
                  output_arg { name: 'r' type: DT_FLOAT } attr { name: 'n' type: 'int' } }
      ret { key: 'r' value: 'a' } } })";
  std::string last = "x";
  for (int count = 1; count <= 257; ++count) {
    const std::string name = "call" + std::to_string(count);
    text += "node { name: '" + name + "' op: 'f' input: '" + last +
            "' attr { key: 'n' value { i: " + std::to_string(count) + " } } }";
    last = name;
  }
  ASSERT_EQ(Import(text), TF_OK);
  Session session(graph_);
  session.Run({}, {graph_.Find("call256")});
  EXPECT_OK(session.status);
  session.Run({}, {graph_.Find("call257")});
  EXPECT_CODE(session.status, TF_INVALID_ARGUMENT);
  EXPECT_THAT(TF_Message(session.status), HasSubstr("more than 256 different sets of attrs"));
}

}  // namespace
}  // namespace runnel::client
