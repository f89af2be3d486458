// Fourier transforms and magnitudes on a GPU against the CPU.
#include <complex>
#include <limits>

#include "kernels/gpu/comparison.h"

namespace runnel::gpu {
namespace {

using enum DType;
using SpectrumTest = ComparisonTest;

Tensor PartsOf(const Tensor& numbers) {
  const auto* parts = reinterpret_cast<const float*>(numbers.bytes());
  return Tensor::Vector<float>(std::span(parts, 2 * numbers.num_elements()));
}

TEST_F(SpectrumTest, TransformsAnyLength) {
  for (const int64_t length : {1, 2, 3, 8, 30, 97, 400, 512, 2 * 257}) {
    const Tensor samples = Random(kFloat, {2, 1 + Pick(3), length + Pick(3)}, -1, 1);
    const std::vector<Tensor> inputs = {samples, Ints({length})};
    ExpectClose(PartsOf(OnDevice("RFFT", inputs)[0]), PartsOf(OnCpu("RFFT", inputs)[0]), 2e-5);
  }
}

TEST_F(SpectrumTest, RefusesTooFewSamples) {
  EXPECT_NE(RefusalOf("RFFT", {Random(kFloat, {3, 7}), Ints({8})}).find("at least 8"),
            std::string::npos);
}

TEST_F(SpectrumTest, MagnitudesNeitherOverflowNorVanish) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const std::vector<std::complex<float>> numbers = {
      {3, -4}, {0, 0}, {3e30F, 4e30F}, {-kInfinity, 1}, {3e-30F, 4e-30F}};
  const Tensor magnitudes =
      OnDevice("ComplexAbs", {Tensor::Vector<std::complex<float>>(numbers)})[0];
  for (int i = 0; const float expected : {5.0F, 0.0F, 5e30F, kInfinity, 5e-30F})
    EXPECT_FLOAT_EQ(magnitudes.data<float>()[i++], expected);
}

}  // namespace
}  // namespace runnel::gpu
