// Element-wise work on a GPU against the CPU: every function, layouts, and chains that need
// cutting.
#include "kernels/gpu/elementwise.h"

#include <limits>

#include "kernels/gpu/comparison.h"

namespace runnel::gpu {
namespace {

using enum DType;
using ElementwiseTest = ComparisonTest;

TEST_F(ElementwiseTest, EveryFunctionAgrees) {
  int compared = 0;
  for (const std::string_view name : AllOpNames()) {
    if (!StepFor(name, {{"T", kFloat}})) continue;
    const Op* op = *FindOp(name);
    for (const DType type : {kFloat, kHalf, kBFloat16, kInt32, kInt64, kBool}) {
      AttrMap attrs;
      std::vector<DType> types;
      for (const ArgSpec& input : op->signature.inputs) {
        types.push_back(input.name == "condition" ? kBool : type);
      }
      if (!InferAttrs(op->signature, types, attrs).ok() ||
          !CompleteAttrs(op->signature, attrs).ok() ||
          !CheckInputTypes(op->signature, attrs, types).ok() || !StepFor(name, attrs)) {
        continue;
      }
      std::vector<Tensor> inputs;
      for (const DType input_type : types) inputs.push_back(Random(input_type, {3, 67}));
      ExpectAsOnCpu(name, inputs, attrs, 1e-5);
      ++compared;
    }
  }
  EXPECT_GT(compared, 210);
  ExpectAsOnCpu("_Gelu", {Random(kFloat, {99})}, {{"approximate", true}}, 1e-5);
}

TEST_F(ElementwiseTest, CastsAmongAllTypes) {
  const DType types[] = {kFloat, kHalf, kBFloat16, kInt32, kInt64, kUInt8, kBool};
  for (const DType from : types) {
    for (const DType to : types) ExpectAsOnCpu("Cast", {Random(from, {41}, 0, 9)}, {{"DstT", to}});
  }
  const Tensor huge =
      Tensor::Vector<float>({-3e30F, 3e9F, std::numeric_limits<float>::quiet_NaN()});
  for (const DType to : {kInt32, kInt64, kBool}) ExpectAsOnCpu("Cast", {huge}, {{"DstT", to}});
  ExpectAsOnCpu("Cast", {Tensor::Vector<int64_t>({int64_t{1} << 40, -1})}, {{"DstT", kInt32}});
}

TEST_F(ElementwiseTest, BroadcastsAtAnyRankAndAlignment) {
  for (int trial = 0; trial < 300; ++trial) {
    const int rank = Pick(10);
    const Shape shape = RandomShape(rank, rank < 4 ? 12 : 3);
    const DType type = std::array{kFloat, kHalf, kInt64}[trial % 3];
    const Tensor x = Random(type, Narrowed(shape));
    ExpectAsOnCpu("SelectV2", {Random(kBool, Narrowed(shape)), Pick(2) == 0 ? x : Misaligned(x),
                               Random(type, Narrowed(shape))});
  }
  ExpectAsOnCpu("Sub",
                {Random(kFloat, {2, 1, 3, 1, 2, 1, 2, 1}), Random(kFloat, {2, 1, 3, 1, 2, 1, 4})});
  ExpectAsOnCpu("Sub", {Random(kFloat, {0, 3}), Random(kFloat, {3})});
}

TEST_F(ElementwiseTest, LargeLaunchesAgree) {
  for (const DType type : {kFloat, kBFloat16}) {
    const Tensor x = Random(type, {3, 3700, 48});
    ExpectAsOnCpu("SelectV2", {Random(kBool, {3700, 1}), x, Random(type, {3, 1, 48})});
    ExpectAsOnCpu("Less", {x, Random(type, {})});
  }
}

TEST_F(ElementwiseTest, AddsMoreTermsThanOneLaunchHolds) {
  for (const DType type : {kFloat, kHalf, kBFloat16, kInt64}) {
    std::vector<Tensor> terms(50);
    for (Tensor& term : terms) term = Random(type, {5, 7});
    ExpectAsOnCpu("AddN", terms, {{"N", 50}});
  }
}

TEST_F(ElementwiseTest, RandomChainsOfMixedTypesAgree) {
  for (int trial = 0; trial < 200; ++trial) {
    const Shape shape = RandomShape(Pick(4), 9);
    const std::array kinds = {kFloat, kBool, trial % 2 == 0 ? kInt64 : kFloat, kInt32};
    std::vector<Tensor> inputs(4 + Pick(28));
    std::vector<DType> types;
    for (Tensor& input : inputs) {
      types.push_back(kinds[types.size() % kinds.size()]);
      input = Random(types.back(), types.size() == 1 ? shape : Narrowed(shape));
    }
    std::vector<FunctionValue> steps;
    std::vector<int64_t> operands;
    const auto add = [&](const char* op, AttrMap attrs, std::vector<DType> wanted, DType result) {
      for (const DType type : wanted) {
        int64_t value = Pick(2) == 0 ? std::ssize(types) - 1 : Pick(std::ssize(types));
        while (types[value] != type) value = Pick(std::ssize(types));
        operands.push_back(value);
      }
      steps.push_back({op, std::move(attrs)});
      types.push_back(result);
    };
    for (int count = 1 + Pick(80); count > 0; --count) {
      const DType type = kinds[trial % 4 < 2 ? 0 : std::array{0, 2, 3}[Pick(3)]];
      const DType other = kinds[Pick(4)];
      const int choice = Pick(8);
      if (choice == 0) {
        add("Less", {{"T", type}}, {type, type}, kBool);
      } else if (choice == 1) {
        add("SelectV2", {{"T", type}}, {kBool, type, type}, type);
      } else if (choice == 2 && other != type) {
        add("Cast", {{"SrcT", other}, {"DstT", type}}, {other}, type);
      } else {
        add(std::array{"AddV2", "Sub", "Maximum"}[Pick(3)], {{"T", type}}, {type, type}, type);
      }
    }
    ExpectAsOnCpu("_FusedElementwise", inputs,
                  {{"Tout", types.back()}, {"steps", steps}, {"operands", operands}});
  }
}

TEST_F(ElementwiseTest, AChainOfNarrowFloatsRoundsEachStep) {
  for (const DType type : {kHalf, kBFloat16}) {
    const Tensor x = Random(type, {301});
    const Tensor y = Random(type, {301});
    const std::vector<FunctionValue> steps = {{"Mul", {{"T", type}}}, {"Sub", {{"T", type}}}};
    const AttrMap attrs = {
        {"Tout", type}, {"steps", steps}, {"operands", std::vector<int64_t>{0, 1, 2, 1}}};
    ExpectClose(OnDevice("_FusedElementwise", {x, y}, attrs)[0],
                OnCpu("Sub", {OnCpu("Mul", {x, y})[0], y})[0], 0);
  }
}

TEST_F(ElementwiseTest, Int32WrapsAroundWithinAChain) {
  const std::vector<FunctionValue> steps = {{"AddV2", {{"T", kInt32}}}, {"Less", {{"T", kInt32}}}};
  ExpectAsOnCpu(
      "_FusedElementwise", {Ints({INT32_MAX, 1})},
      {{"Tout", kBool}, {"steps", steps}, {"operands", std::vector<int64_t>{0, 0, 1, 0}}});
}

TEST_F(ElementwiseTest, RefusesAChainThatReadsAhead) {
  const std::vector<FunctionValue> steps = {{"Neg", {{"T", kFloat}}}};
  const AttrMap attrs = {{"Tout", kFloat}, {"steps", steps}, {"operands", std::vector<int64_t>{1}}};
  EXPECT_EQ(EvaluateOn(*device_, "_FusedElementwise", {Random(kFloat, {2})}, attrs).status().code(),
            StatusCode::kNotFound);
}

}  // namespace
}  // namespace runnel::gpu
