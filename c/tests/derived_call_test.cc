// For and SymbolicGradient, which call functions derived from the ones that they name.
#include "c/tests/functions.h"

namespace runnel::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using G = GraphWithFunctions;

class DerivedCallTest : public ::testing::Test {
 protected:
  TF_Output For(const Outputs& counters, TF_Output value, std::string_view body) {
    TF_OperationDescription* loop = graph_.Describe("For", counters);
    TF_AddInputList(loop, &value, 1);
    TF_SetAttrFuncName(loop, "body", body.data(), body.size());
    return G::Finish(loop);
  }

  // The gradients of a function of two floats.
  Outputs SymbolicGradient(std::string_view function, const Outputs& inputs) {
    const TF_DataType types[] = {TF_FLOAT, TF_FLOAT};
    TF_OperationDescription* description = graph_.Describe("SymbolicGradient");
    TF_AddInputList(description, inputs.data(), static_cast<int>(inputs.size()));
    TF_SetAttrTypeList(description, "Tout", types, 2);
    TF_SetAttrFuncName(description, "f", function.data(), function.size());
    TF_Operation* gradient = G::Finish(description).oper;
    return {{gradient, 0}, {gradient, 1}};
  }

  G graph_;
};

TEST_F(DerivedCallTest, ForCountsUpOrDown) {
  graph_.Define("append", {TF_INT32, TF_INT32}, [](G& g, const Outputs& in) {
    return Outputs{g.Op("AddV2", {g.Op("Mul", {in[1], g.Const(Int(10))}), in[0]})};
  });
  const Outputs counters = {graph_.Placeholder(), graph_.Placeholder(), graph_.Placeholder()};
  const TF_Output digits = For(counters, graph_.Const(Int(9)), "append");
  Session session(graph_);
  const auto feeds = [&](int32_t start, int32_t limit, int32_t delta) {
    return Session::Feeds{
        {counters[0], Int(start)}, {counters[1], Int(limit)}, {counters[2], Int(delta)}};
  };
  EXPECT_THAT(session.RunInts(feeds(1, 6, 2), {digits}), ElementsAre(9135));
  EXPECT_THAT(session.RunInts(feeds(3, 0, -1), {digits}), ElementsAre(9321));
  EXPECT_THAT(session.RunInts(feeds(4, 4, 0), {digits}), ElementsAre(9));
  for (const int32_t delta : {0, -1}) {
    session.Run(feeds(0, 5, delta), {digits});
    EXPECT_CODE(session.status, TF_INVALID_ARGUMENT);
  }
}

TEST_F(DerivedCallTest, SymbolicGradientGivesZerosForAnUnusedInput) {
  const std::string_view name =
      graph_.Define("square", {TF_FLOAT, TF_FLOAT},
                    [](G& g, const Outputs& in) { return Outputs{g.Op("Square", {in[0]})}; });
  const Outputs gradients =
      SymbolicGradient(name, {graph_.Float(3), graph_.Float(4), graph_.Float(10)});
  Session session(graph_);
  EXPECT_THAT(RunFloats(session, {}, gradients), ElementsAre(60, 0));
}

TEST_F(DerivedCallTest, SymbolicGradientMustFitItsFunction) {
  SKIP_ON_REFERENCE();
  graph_.Define("square", {TF_FLOAT},
                [](G& g, const Outputs& in) { return Outputs{g.Op("Square", {in[0]})}; });
  const TF_Output x = graph_.Float(3);
  Session session(graph_);
  session.Run({}, SymbolicGradient("square", {x, x, x}));
  EXPECT_CODE(session.status, TF_INVALID_ARGUMENT);
  EXPECT_THAT(TF_Message(session.status), HasSubstr("square takes 1 inputs, not 2"));
}

}  // namespace
}  // namespace runnel::client
