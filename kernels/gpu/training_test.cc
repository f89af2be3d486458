// Random numbers and sparse updates on a GPU.
#include "core/op/variable.h"
#include "kernels/gpu/comparison.h"

namespace runnel::gpu {
namespace {

using enum DType;
using TrainingTest = ComparisonTest;

TEST_F(TrainingTest, DrawsTheSameNumbersAsTheCpu) {
  const Tensor shape = Ints({3, 1001});
  const Tensor seed = Ints({5, -7});
  for (const DType type : {kFloat, kHalf, kBFloat16}) {
    ExpectAsOnCpu("StatelessRandomUniform", {shape, seed}, {{"dtype", type}});
    ExpectAsOnCpu("StatelessRandomNormal", {shape, seed}, {{"dtype", type}}, 1e-5);
    ExpectAsOnCpu("StatelessTruncatedNormal", {shape, seed}, {{"dtype", type}}, 1e-5);
    ExpectAsOnCpu("RandomUniform", {shape}, {{"dtype", type}, {"seed", 3}});
  }
  ExpectAsOnCpu("StatelessRandomUniformInt",
                {shape, seed, Tensor::Scalar<int64_t>(-9), Tensor::Scalar(int64_t{1} << 40)});
}

TEST_F(TrainingTest, ASparseUpdateAppliesRepeatsInOrderUnlessARowIsBad) {
  constexpr int kRows = 300;
  constexpr int kWidth = 3;
  constexpr int kNamed = 1000;
  const Tensor indices = Random(kInt32, {kNamed}, 0, kRows);
  const Tensor gradient = Random(kFloat, {kNamed, kWidth});
  std::vector<float> values(kRows * kWidth);
  std::vector<float> momenta(values.size());
  for (int i = 0; i < kNamed * kWidth; ++i) {
    const int row = indices.data<int32_t>()[i / kWidth];
    const int element = row * kWidth + i % kWidth;
    momenta[element] = momenta[element] / 2 + gradient.data<float>()[i];
    values[element] -= momenta[element] / 4;
  }

  const auto variable = std::make_shared<Variable>("variable");
  const auto slot = std::make_shared<Variable>("slot");
  variable->Assign(Tensor::Zeros(kFloat, {kRows, kWidth}));
  slot->Assign(Tensor::Zeros(kFloat, {kRows, kWidth}));
  const auto inputs = [&](const Tensor& rows) {
    return std::vector{Tensor::OfHandle(kResource, variable),
                       Tensor::OfHandle(kResource, slot),
                       Tensor::Scalar(0.25F),
                       gradient,
                       rows.MovedTo(device_),
                       Tensor::Scalar(0.5F).MovedTo(device_)};
  };
  Tensor bad = indices.Clone();
  bad.data<int32_t>()[kNamed - 1] = kRows;
  EXPECT_EQ(RefusalOf("ResourceSparseApplyMomentum", inputs(bad)),
            "the index 300 is not in [0, 300)");
  OnDevice("ResourceSparseApplyMomentum", inputs(indices));
  EXPECT_EQ(DeviceOf(variable->Peek()), device_);
  EXPECT_TRUE(SameContents(variable->Peek().MovedTo(nullptr),
                           Tensor::Vector<float>(values).Reshaped({kRows, kWidth})));
}

}  // namespace
}  // namespace runnel::gpu
