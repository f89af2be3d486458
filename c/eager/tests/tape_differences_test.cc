// Holds the gradient tape's results against central differences.
#include <cmath>

#include "c/eager/tests/fixture.h"
#include "tensorflow/c/runnel.h"

namespace runnel::client {
namespace {

using ::testing::FloatNear;
using ::testing::Pointwise;

class TapeDifferences : public Eager {
 protected:
  using Computation = std::function<Handle(const Handle&)>;

  // The gradient of the sum of f(x).
  Handle TapeGradient(const Computation& f, const Handle& x) {
    const Owned<RN_Tape, RN_DeleteTape> tape(RN_NewTape(context, status));
    RN_TapeWatch(tape, x, status);
    const Handle y = f(x);
    TFE_TensorHandle* target = y;
    TFE_TensorHandle* source = x;
    TFE_TensorHandle* gradient = nullptr;
    RN_TapeGradients(tape, &target, 1, &source, 1, nullptr, &gradient, status);
    EXPECT_OK(status);
    return Handle(gradient);
  }

  void ExpectAgreement(const Computation& f) {
    constexpr float kStep = 1.0F / 128;
    const Dims dims = {2, 3};
    const std::vector<float> point = {0.5, -0.25, 0.75, -1, 0.125, 0.375};
    const auto sum_after_moving = [&](size_t element, float distance) {
      std::vector<float> moved = point;
      moved[element] += distance;
      double sum = 0;
      for (const float value : Values(f(Of(Floats(dims, moved))))) sum += value;
      return sum;
    };
    std::vector<float> slopes(point.size());
    for (size_t i = 0; i < point.size(); ++i) {
      const double rise = sum_after_moving(i, kStep) - sum_after_moving(i, -kStep);
      slopes[i] = static_cast<float>(rise / (2 * kStep));
      EXPECT_GT(std::abs(slopes[i]), 0.01F) << "element " << i << " would prove nothing";
    }
    EXPECT_THAT(Values(TapeGradient(f, Of(Floats(dims, point)))),
                Pointwise(FloatNear(2e-3F), slopes));
  }
};

TEST_F(TapeDifferences, AgreeWhereAValueIsSharedAndBroadcast) {
  const Handle weights = Of(Floats({3, 3}, {1, -0.5, 0.25, 0.5, 1, -1, -0.75, 0.5, 1}));
  ExpectAgreement([&](const Handle& x) {
    const Handle bias = Apply("Mean", {x, Of(Int(0))});
    const Handle hidden = Apply("Tanh", {Apply("AddV2", {Apply("MatMul", {x, weights}), bias})});
    return Apply("Mul", {Apply("Softmax", {hidden}), x});
  });
}

TEST_F(TapeDifferences, AgreeWhenOneOfSeveralOutputsIsUnused) {
  ExpectAgreement([&](const Handle& x) {
    const EagerOp split = Describe("Split", {Of(Int(1)), x});
    TFE_OpSetAttrInt(split, "num_split", 3);
    const Handles columns = Execute(split);
    return Apply("Mul", {Apply("Exp", {x}), Apply("Sub", {columns.at(0), columns.at(2)})});
  });
}

TEST_F(TapeDifferences, AgreeThroughFunctions) {
  AddDoubling("Squared", "Mul");
  ExpectAgreement([&](const Handle& x) {
    return Apply("Sin", {Apply("Squared", {Apply("Sigmoid", {Apply("Squared", {x})})})});
  });
}

TEST_F(TapeDifferences, AgreeOnTheGradientOfAGradient) {
  const Computation f = [&](const Handle& x) { return Apply("Mul", {Apply("Sin", {x}), x}); };
  ExpectAgreement([&](const Handle& x) { return TapeGradient(f, x); });
}

}  // namespace
}  // namespace runnel::client
