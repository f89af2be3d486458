// Holds the fast transforms against the defining sum.
#include "kernels/signal/fourier.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <vector>

namespace runnel {
namespace {

constexpr double kTolerance = 1e-11;

std::vector<int64_t> Lengths() {
  std::vector<int64_t> lengths = {210, 256, 257, 343, 400, 514};
  for (int64_t length = 1; length <= 50; ++length) lengths.push_back(length);
  return lengths;
}

template <typename T>
Complex128 Bin(const std::vector<T>& signal, int64_t k) {
  const int64_t length = std::ssize(signal);
  Complex128 sum = 0;
  for (int64_t i = 0; i < length; ++i) {
    sum += signal[i] * std::polar(1.0, -2 * std::numbers::pi * (i * k % length) / length);
  }
  return sum;
}

TEST(FourierTest, Complex) {
  for (const int64_t length : Lengths()) {
    std::vector<Complex128> signal(length);
    for (int64_t i = 0; i < length; ++i) signal[i] = {std::sin(i * i), std::cos(i * i * i)};
    const ComplexFourier fourier(length);
    std::vector<Complex128> scratch(fourier.scratch_size());
    std::vector<Complex128> values = signal;
    fourier.Forward(values.data(), scratch.data());
    for (int64_t k = 0; k < length; ++k)
      ASSERT_LT(std::abs(values[k] - Bin(signal, k)), kTolerance) << length;
    fourier.Inverse(values.data(), scratch.data());
    for (int64_t i = 0; i < length; ++i)
      ASSERT_LT(std::abs(values[i] - signal[i]), kTolerance) << length;
  }
}

// The defining sum would take 10^10 steps at this length.
TEST(FourierTest, APureToneOfALargePrimeLengthFillsOneBin) {
  constexpr int64_t kLength = 100'003;
  constexpr int64_t kFrequency = 12'345;
  std::vector<Complex128> values(kLength);
  for (int64_t i = 0; i < kLength; ++i) {
    values[i] =
        std::polar(1.0 / kLength, 2 * std::numbers::pi * (i * kFrequency % kLength) / kLength);
  }
  const ComplexFourier fourier(kLength);
  std::vector<Complex128> scratch(fourier.scratch_size());
  fourier.Forward(values.data(), scratch.data());
  for (int64_t k = 0; k < kLength; ++k) {
    ASSERT_LT(std::abs(values[k] - (k == kFrequency ? 1.0 : 0.0)), kTolerance) << k;
  }
}

TEST(FourierTest, Real) {
  for (const int64_t length : Lengths()) {
    std::vector<double> signal(length);
    for (int64_t i = 0; i < length; ++i) signal[i] = std::cos(i * i);
    const RealFourier fourier(length);
    std::vector<Complex128> scratch(fourier.scratch_size());
    std::vector<Complex128> bins(length / 2 + 1);
    fourier.Forward(signal.data(), bins.data(), scratch.data());
    for (int64_t k = 0; k <= length / 2; ++k)
      ASSERT_LT(std::abs(bins[k] - Bin(signal, k)), kTolerance) << length;
    std::vector<double> restored(length);
    fourier.Inverse(bins.data(), restored.data(), scratch.data());
    for (int64_t i = 0; i < length; ++i) ASSERT_NEAR(restored[i], signal[i], kTolerance) << length;
  }
}

}  // namespace
}  // namespace runnel
