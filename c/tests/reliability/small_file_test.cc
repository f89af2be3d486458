// A graph of a few nodes cannot make importing, inferring shapes or compiling run away. Without the
// limits, each of these takes hours or many gigabytes.
#include <sys/resource.h>

#include "c/tests/functions.h"
#include "c/tests/reliability/models.h"

namespace runnel::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

int64_t PeakKibibytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

// A sanitizer keeps several bytes of its own for each of the program's.
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
constexpr int64_t kMostMebibytes = 6000;
#else
constexpr int64_t kMostMebibytes = 600;
#endif

class SmallFile : public ::testing::Test {
 protected:
  ~SmallFile() override { EXPECT_LT(PeakKibibytes() - peak_before_, kMostMebibytes << 10); }

  // What is inferred of a tensor that is reshaped to the length that `scalar` gives.
  std::string ShapeFrom(TF_Output scalar) {
    const TF_Output length = AddOp(graph_, "Cast", {scalar}, {{"DstT", "type: DT_INT32"}});
    return graph_.Shape(graph_.Op("Reshape", {x_, graph_.ListOp("Pack", {length})}));
  }

  // Compiles `costly` on a branch that is not taken.
  void CompileWithoutRunning(const GraphWithFunctions::Body& costly) {
    graph_.Define("costly", {TF_FLOAT}, costly);
    graph_.Define("same", {TF_FLOAT}, [](auto& /*g*/, const Outputs& in) { return in; });
    Session session(graph_);
    EXPECT_THAT(RunFloats(session, {{x_, Floats({}, {0})}},
                          graph_.If(x_, "costly", "same", {x_}, {TF_FLOAT})),
                ElementsAre(0));
  }

  // A function that makes 2 to the power of `levels` calls.
  std::string DefineDoubling(int levels) {
    std::string name = graph_.Define(
        "f", {TF_FLOAT}, [](auto& g, const Outputs& in) { return Outputs{g.Op("Neg", in)}; });
    for (int level = 0; level < levels; ++level) {
      const std::string callee = std::exchange(name, "f" + std::to_string(level));
      graph_.Define(name.c_str(), {TF_FLOAT}, [&](auto& g, const Outputs& in) {
        return g.Call(callee.c_str(), g.Call(callee.c_str(), in, {TF_FLOAT}), {TF_FLOAT});
      });
    }
    return name;
  }

  const int64_t peak_before_ = PeakKibibytes();
  GraphWithFunctions graph_;
  TF_Output x_ = graph_.Placeholder(TF_FLOAT, "x");
};

TF_Output DoubledLength(GraphView& graph, int times) {
  TF_Output text = graph.Const(Text("ab"));
  for (int i = 0; i < times; ++i) text = graph.Op("Add", {text, text});
  return graph.Op("StringLength", {text});
}

TEST_F(SmallFile, StringsThatDouble) {
  EXPECT_EQ(ShapeFrom(DoubledLength(graph_, 3)), "[16]");
  EXPECT_EQ(ShapeFrom(DoubledLength(graph_, 40)), "[?]");
  CompileWithoutRunning([](auto& g, const Outputs& /*in*/) {
    return Outputs{AddOp(g, "Cast", {DoubledLength(g, 40)}, {{"DstT", "type: DT_FLOAT"}})};
  });
}

TEST_F(SmallFile, OpsWhoseTimeDependsOnValues) {
  const TF_Output twos = graph_.Op("Fill", {graph_.Const(Ints({1}, {60000})), graph_.Float(2)});
  const auto sum = [&](TF_Output x) { return graph_.Op("Sum", {x, graph_.Const(Int(0))}); };
  EXPECT_EQ(ShapeFrom(sum(twos)), "[120000]");
  EXPECT_EQ(ShapeFrom(sum(graph_.Op("Zeta", {twos, graph_.Float(-99999.5)}))), "[?]");
}

TEST_F(SmallFile, ResultsWhoseSizeOnlyTheirInputsValuesTell) {
  const TF_Output zero = graph_.Const(Int(0));
  const TF_Output range =
      graph_.Op("Range", {zero, graph_.Const(Int(60000)), graph_.Const(Int(1))});
  const TF_Output row = graph_.Op("Unique", {range});
  const TF_Output column = graph_.Op("ExpandDims", {row, graph_.Const(Int(1))});
  const TF_Output table = graph_.Op("AddV2", {row, column});
  EXPECT_EQ(ShapeFrom(graph_.Op("Max", {table, graph_.Const(Ints({2}, {0, 1}))})), "[?]");
}

TEST_F(SmallFile, CallsThatMultiply) {
  const std::string shallow = "f2";
  const std::string deep = DefineDoubling(30);
  const TF_Output pair = graph_.ShapedPlaceholder({2});
  EXPECT_EQ(graph_.Shape(graph_.Op(shallow.c_str(), {pair})), "[2]");
  TF_Output y = pair;
  for (int i = 0; i < 2000; ++i) y = graph_.Op(deep.c_str(), {y});
  EXPECT_EQ(graph_.Shape(y), "?");
  EXPECT_EQ(graph_.Shape(graph_.Op("f", {pair})), "[2]");
  CompileWithoutRunning(
      [&](auto& g, const Outputs& in) { return g.Call(deep.c_str(), in, {TF_FLOAT}); });
}

TEST_F(SmallFile, AValueThatIsRepeated) {
  ASSERT_EQ(graph_.Import(R"(node { name: 'c' op: 'Const'
      attr { key: 'dtype' value { type: DT_INT32 } }
      attr { key: 'value' value { tensor { dtype: DT_INT32 int_val: [3, 4, 5]
                                           tensor_shape { dim { size: 400000000 } } } } } })"),
            TF_OK);
  const TF_Output indices = graph_.Placeholder();
  Session session(graph_);
  const std::vector<Tensor> results =
      session.Run({{indices, Ints({5}, {0, 1, 2, 25100000, 399999999})}},
                  {graph_.Op("Gather", {graph_.Find("c"), indices})});
  ASSERT_OK(session.status);
  EXPECT_THAT(IntsOf(results[0]), ElementsAre(3, 4, 5, 5, 5));
  const TF_Output cube = graph_.ShapedPlaceholder({1, 1, 1, 1, 1, 1});
  EXPECT_EQ(graph_.Shape(graph_.Op("Sum", {cube, graph_.Find("c")})), "?");
}

TEST_F(SmallFile, AFunctionWithLongLists) {
  ASSERT_EQ(graph_.Import(R"(library { function {
      signature { name: 'f' input_arg { name: 'x' type: DT_FLOAT }
                  output_arg { name: 'y' type: DT_FLOAT } }
      node_def { name: 'u' op: 'Unpack' input: 'x' attr { key: 'T' value { type: DT_FLOAT } }
                 attr { key: 'num' value { i: 4000000 } } }
      ret { key: 'y' value: 'u:output:0' } } })"),
            TF_OK);
  const TF_Output y = AddOp(graph_, "f", {x_}, {});
  Session session(graph_);
  session.Run({{x_, Floats({}, {1})}}, {y});
  EXPECT_CODE(session.status, TF_INVALID_ARGUMENT);
  EXPECT_THAT(TF_Message(session.status), HasSubstr("524288"));
}

}  // namespace
}  // namespace runnel::client
