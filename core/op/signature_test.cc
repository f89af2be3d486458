#include "core/op/signature.h"

#include <gtest/gtest.h>

namespace runnel {
namespace {

using enum DType;

Signature Concat() {
  return *ParseSignature("Concat", "values: N * T; axis: int32", "output: Ref(T)",
                         "N: int >= 2; T: {half, realnumbertype}; mode: {'a;b', 'c'} = 'a;b'; "
                         "strides: list(int) = [1, -2]; shape: shape = { dim { size: -1 } }");
}

TEST(SignatureTest, InfersAttrsAndAddsDefaults) {
  const DType inputs[] = {RefTo(kFloat), kFloat, kFloat, kInt32};
  AttrMap attrs;
  ASSERT_TRUE(InferAttrs(Concat(), inputs, attrs).ok());
  ASSERT_TRUE(CompleteAttrs(Concat(), attrs).ok());
  EXPECT_EQ(StrCat(attrs), R"(N=3, T=float, mode="a;b", shape=[?], strides=[1, -2])");
  EXPECT_TRUE(CheckInputTypes(Concat(), attrs, inputs).ok());
  EXPECT_EQ(StrJoin(*ExpandTypes(Concat().outputs, attrs)), "float_ref");
  EXPECT_EQ(FindArg(Concat().inputs, attrs, "axis").value_or(ArgRange()).start, 3);
}

TEST(SignatureTest, ReadsDefaultsAsTextProtosSpellThem) {
  const StatusOr<Signature> signature = ParseSignature(
      "Op", "", "", R"(s: string = '\x1f\a\101\''; f: float = 1.5f; d: shape = {dim: {size: 2}})");
  ASSERT_TRUE(signature.ok()) << signature.status();
  AttrMap attrs;
  ASSERT_TRUE(CompleteAttrs(*signature, attrs).ok());
  EXPECT_EQ(attrs["s"].AsString(), "\x1f\aA'");
  EXPECT_EQ(attrs["f"].AsFloat(), 1.5F);
  EXPECT_EQ(StrCat(attrs["d"].AsShape()), "[2]");
  EXPECT_FALSE(ParseSignature("Op", "", "", R"(s: string = '\q')").ok());
}

TEST(SignatureTest, RefusesAttrsOutsideTheirLimits) {
  for (AttrMap attrs :
       {AttrMap{{"T", kFloat}}, AttrMap{{"N", 1}, {"T", kFloat}}, AttrMap{{"N", 2}, {"T", kString}},
        AttrMap{{"N", 2.0}, {"T", kFloat}}, AttrMap{{"N", 2}, {"T", kFloat}, {"mode", "b"}}}) {
    EXPECT_EQ(CompleteAttrs(Concat(), attrs).code(), StatusCode::kInvalidArgument) << StrCat(attrs);
  }
  EXPECT_FALSE(ExpandTypes(Concat().inputs, {{"N", kMaxArity + 1}, {"T", kFloat}}).ok());
}

TEST(SignatureTest, RefusesMalformedSpecs) {
  for (const char* attrs :
       {"a", "a: integer", "a: {flaot}", "a: {'open", "a: int = x", "a: list(int) = [1",
        "a: int b: int", "a: shape = { unknown_rank: true dim { size: 2 } }",
        "a: func = { name: '\xff' }"}) {
    EXPECT_FALSE(ParseSignature("Op", "", "", attrs).ok()) << attrs;
  }
  for (const char* inputs : {"x: T", "x: N * float", "x: Ref(float"}) {
    EXPECT_FALSE(ParseSignature("Op", inputs, "", "").ok()) << inputs;
  }
}

TEST(AttrTest, EqualValuesHashEqually) {
  const auto make = [](float last) {
    return AttrMap{{"f", FunctionValue{"g", {{"T", kFloat}}}},
                   {"t", Tensor::Vector<float>({1, last})}};
  };
  EXPECT_EQ(make(0.0F), make(0.0F));
  EXPECT_EQ(make(0.0F).Hash(), make(0.0F).Hash());
  EXPECT_FALSE(make(0.0F) == make(-0.0F));
  EXPECT_EQ(AttrValue::EmptyList(), AttrValue(std::vector<float>()));
}

}  // namespace
}  // namespace runnel
