// Fused attention against the CPU's separate ops.
#include "kernels/gpu/library/attention.h"

#include <gmock/gmock.h>

#include <cmath>

#include "kernels/gpu/comparison.h"

namespace runnel::gpu {
namespace {

using enum DType;
using enum AttentionForm::Operand;

class AttentionTest : public ComparisonTest {
 protected:
  static AttentionForm Form(std::string_view scores, std::string_view mix) {
    return {*EinsumEquation::Parse(scores, 2), *EinsumEquation::Parse(mix, 2), 0.25F};
  }
  // With heads before positions, as batched products have them.
  static AttentionForm HeadsFirst() { return Form("...id,...jd->...ij", "...ij,...jd->...id"); }

  static AttrMap AttrsOf(const AttentionForm& form, const std::vector<Tensor>& inputs) {
    AttrMap attrs = form.ToAttrs();
    attrs.Set("N", static_cast<int>(inputs.size()) - 3);
    return attrs;
  }

  void Compare(const AttentionForm& form, const std::vector<Tensor>& inputs) {
    SCOPED_TRACE(StrCat(inputs[kQuery], " ", inputs[kKey], " ", inputs[kValue]));
    const auto wide = [&](int i) { return Converted(inputs[i].MovedTo(nullptr), kDouble); };
    const auto ordered = [&](const Tensor& x, int i) {
      return form.orders[i].empty() ? x : OnCpu("Transpose", {x, Ints(Shape(form.orders[i]))})[0];
    };
    const auto multiply = [](const EinsumEquation& equation, const Tensor& a, const Tensor& b) {
      return OnCpu("Einsum", {a, b}, {{"equation", equation.ToString()}, {"N", 2}})[0];
    };
    const DType type = inputs[0].dtype();
    Tensor x =
        multiply(form.scores_equation, ordered(wide(kQuery), kQuery), ordered(wide(kKey), kKey));
    x = OnCpu("Mul", {x, Tensor::Scalar<double>(form.scale)})[0];
    if (inputs.size() > 3) x = Converted(Converted(OnCpu("AddV2", {x, wide(3)})[0], type), kDouble);
    x = multiply(form.mix_equation, OnCpu("Softmax", {x})[0], ordered(wide(kValue), kValue));
    // A biased score that lies between two values of its type may be rounded either way.
    ExpectClose(OnDevice("_Attention", inputs, AttrsOf(form, inputs))[0],
                Converted(ordered(x, kOutput), type), 1e-5 + 2 * LastPlace(type));
  }

  Tensor Operand(DType type, const Shape& shape) { return Random(type, shape, -1, 1); }
};

TEST_F(AttentionTest, AgreesAtAnySize) {
  for (int trial = 0; trial < 36; ++trial) {
    const DType type = std::array{kFloat, kHalf, kBFloat16}[trial % 3];
    const int64_t most_steps = 8 << (trial / 3 % 3);
    const int64_t depth = 4 * (1 + Pick(most_steps));
    const int64_t queries = trial % 7 == 0 ? 1 : 1 + Pick(80);
    const int64_t keys = 1 + Pick(100);
    const int64_t heads = 1 + Pick(2);
    std::vector<Tensor> inputs = {
        Operand(type, {2, heads, queries, depth}),
        Operand(type, {Pick(2) == 0 ? 1 : 2, heads, keys, depth}),
        Misaligned(Operand(type, {2, 1, keys, 4 * (1 + Pick(most_steps))}))};
    if (Pick(2) == 0) inputs.push_back(Operand(type, Narrowed({2, heads, queries, keys})));
    Compare(HeadsFirst(), inputs);
  }
}

TEST_F(AttentionTest, ReadsHeadsWhereTheyAre) {
  const std::vector<Tensor> inputs = {Operand(kFloat, {2, 5, 3, 8}), Operand(kFloat, {2, 7, 3, 8}),
                                      Operand(kFloat, {2, 7, 3, 12})};
  Compare(Form("abcd,aecd->acbe", "acbe,aecd->abcd"), inputs);
  AttentionForm transposing = Form("...id,...dj->...ij", "...ij,...jd->...id");
  transposing.orders = {{{0, 2, 1, 3}, {0, 2, 3, 1}, {0, 2, 1, 3}, {0, 2, 1, 3}}};
  Compare(transposing, inputs);
  Compare(HeadsFirst(),
          {Operand(kFloat, {5, 8}), Operand(kFloat, {7, 8}), Operand(kFloat, {7, 4})});
}

TEST_F(AttentionTest, MasksAndNanStayInTheirRows) {
  constexpr int64_t kKeys = 70;
  Tensor queries = Operand(kFloat, {5, 8});
  queries.data<float>()[0] = NAN;
  Tensor bias = Tensor::Zeros(kFloat, {5, kKeys});
  std::fill_n(bias.data<float>() + kKeys, kKeys - 1, -INFINITY);  // All but the last key.
  std::fill_n(bias.data<float>() + 2 * kKeys, kKeys, -INFINITY);
  std::fill_n(bias.data<float>() + 3 * kKeys, kKeys, -1e9F);
  Compare(HeadsFirst(), {queries, Operand(kFloat, {kKeys, 8}), Operand(kFloat, {kKeys, 4}), bias});
}

TEST_F(AttentionTest, EmptyOperandsGiveZerosOrNothing) {
  for (const int64_t queries : {0, 3}) {
    const std::vector<Tensor> inputs = {Operand(kFloat, {queries, 4}), Operand(kFloat, {0, 4}),
                                        Operand(kFloat, {0, 8})};
    ExpectClose(OnDevice("_Attention", inputs, AttrsOf(HeadsFirst(), inputs))[0],
                Tensor::Zeros(kFloat, {queries, 8}), 0);
  }
}

TEST_F(AttentionTest, RefusesShapesThatDoNotFit) {
  const auto refusal = [&](std::initializer_list<Shape> shapes) {
    std::vector<Tensor> inputs;
    for (const Shape& shape : shapes) inputs.push_back(Operand(kFloat, shape));
    return RefusalOf("_Attention", inputs, AttrsOf(HeadsFirst(), inputs));
  };
  using ::testing::HasSubstr;
  EXPECT_THAT(refusal({{2, 4}, {3, 8}, {3, 4}}), HasSubstr("both 4 and 8"));
  EXPECT_THAT(refusal({{2, 4}, {1, 4}, {3, 4}}), HasSubstr("both 1 and 3"));
  EXPECT_THAT(refusal({{2, 4}, {3, 4}, {3, 4}, {2, 2}}), HasSubstr("[2,2]"));
  EXPECT_THAT(refusal({{2, 6}, {3, 6}, {3, 4}}), HasSubstr("depth of 6"));
  EXPECT_THAT(refusal({{4}, {3, 4}, {3, 4}}), HasSubstr("no matrices"));
}

}  // namespace
}  // namespace runnel::gpu
