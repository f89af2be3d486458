// Stockham's self-sorting mixed-radix FFT, and what reduces other transforms to it.
#include "kernels/signal/fourier.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>
#include <utility>

namespace runnel {
namespace {

// A complex number in one vector register. std::complex is worked on a part at a time, and its
// product is slowed by recovering infinities from NaN.
using Pair [[gnu::vector_size(sizeof(Complex128))]] = double;

Pair Load(const Complex128& from) { return std::bit_cast<Pair>(from); }
void Store(Complex128& to, Pair value) { std::memcpy(static_cast<void*>(&to), &value, sizeof(to)); }

Pair Swapped(Pair a) { return __builtin_shufflevector(a, a, 1, 0); }
Pair Conjugate(Pair a) { return a * Pair{1, -1}; }
Pair TimesMinusI(Pair a) { return Conjugate(Swapped(a)); }
Pair Times(Pair a, Pair b) { return a * b[0] + Swapped(a) * (Pair{-1, 1} * b[1]); }

Complex128 Times(Complex128 a, Complex128 b) {
  return std::bit_cast<Complex128>(Times(Load(a), Load(b)));
}

// exp(-2 pi i k / n).
Complex128 RootOfUnity(int64_t k, int64_t n) {
  return std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n));
}

// The first `count` of those. Most are products of two that are computed outright.
std::vector<Complex128> RootsOfUnity(int64_t count, int64_t n) {
  std::vector<Complex128> roots(count);
  const int64_t block = static_cast<int64_t>(std::sqrt(count)) + 1;
  for (int64_t start = 0; start < count; start += block) {
    roots[start] = RootOfUnity(start, n);
    for (int64_t k = 1; k < std::min(block, count - start); ++k) {
      roots[start + k] = start == 0 ? RootOfUnity(k, n) : Times(roots[start], roots[k]);
    }
  }
  return roots;
}

// The transform of a few values. root(k) is the k-th of their number's roots of unity.
template <size_t kRadix, typename Root>
std::array<Pair, kRadix> Butterfly(const std::array<Pair, kRadix>& x, const Root& root) {
  if constexpr (kRadix == 2) {
    return {x[0] + x[1], x[0] - x[1]};
  } else if constexpr (kRadix == 4) {
    const Pair turned = TimesMinusI(x[1] - x[3]);
    return {(x[0] + x[2]) + (x[1] + x[3]), (x[0] - x[2]) + turned, (x[0] + x[2]) - (x[1] + x[3]),
            (x[0] - x[2]) - turned};
  } else {
    std::array<Pair, kRadix> y;
    for (size_t k = 0; k < kRadix; ++k) {
      y[k] = x[0];
      for (size_t j = 1; j < kRadix; ++j) y[k] += Times(x[j], root(j * k % kRadix));
    }
    return y;
  }
}

// Splits each of `stride` interleaved transforms into kRadix shorter ones.
template <size_t kRadix>
[[gnu::flatten]] void Pass(const std::vector<Complex128>& roots, size_t stride,
                           const Complex128* in, Complex128* out) {
  const size_t part = roots.size() / kRadix;
  const Complex128* table = roots.data();
  const auto root = [&](size_t k) { return Load(table[k * part]); };
  // turn(y, k) multiplies output k by its twiddle factor.
  const auto butterflies = [&](size_t start, const auto& turn) {
    for (size_t i = 0; i < stride; ++i) {
      std::array<Pair, kRadix> x;
#pragma GCC unroll 8
      for (size_t j = 0; j < kRadix; ++j) x[j] = Load(in[start + i + j * part]);
      const std::array<Pair, kRadix> y = Butterfly(x, root);
      Complex128* to = out + start * kRadix + i;
      Store(to[0], y[0]);
#pragma GCC unroll 8
      for (size_t k = 1; k < kRadix; ++k) Store(to[k * stride], turn(y[k], k));
    }
  };
  butterflies(0, [](Pair y, size_t /*k*/) { return y; });
  for (size_t start = stride; start < part; start += stride) {
    std::array<Pair, kRadix> twiddles;
#pragma GCC unroll 8
    for (size_t k = 1; k < kRadix; ++k) twiddles[k] = Load(table[k * start]);
    butterflies(start, [&](Pair y, size_t k) { return Times(y, twiddles[k]); });
  }
}

}  // namespace

ComplexFourier::ComplexFourier(int64_t length) : length_(length) {
  int64_t rest = length;
  for (const int factor : {4, 2, 3, 5, 7}) {
    for (; rest % factor == 0; rest /= factor) factors_.push_back(factor);
  }
  if (rest == 1) {
    roots_ = RootsOfUnity(length, length);
  } else {
    PrepareConvolution();
  }
}

void ComplexFourier::PrepareConvolution() {
  const auto padded = static_cast<int64_t>(std::bit_ceil<uint64_t>(2 * length_ - 1));
  convolution_ = std::make_unique<ComplexFourier>(padded);
  chirp_.resize(length_);
  chirp_spectrum_.resize(padded);
  int64_t square = 0;  // Of k, modulo the chirp's period, which keeps the angle exact.
  for (int64_t k = 0; k < length_; ++k) {
    chirp_[k] = RootOfUnity(square, 2 * length_);
    chirp_spectrum_[k] = chirp_spectrum_[(padded - k) % padded] = std::conj(chirp_[k]);
    square = (square + 2 * k + 1) % (2 * length_);
  }
  std::vector<Complex128> scratch(convolution_->scratch_size());
  convolution_->Forward(chirp_spectrum_.data(), scratch.data());
}

int64_t ComplexFourier::scratch_size() const {
  return convolution_ ? convolution_->length_ + convolution_->scratch_size() : length_;
}

void ComplexFourier::Forward(Complex128* values, Complex128* scratch) const {
  convolution_ ? ForwardByConvolution(values, scratch) : ForwardByFactors(values, scratch);
}

void ComplexFourier::Inverse(Complex128* values, Complex128* scratch) const {
  Forward(values, scratch);
  std::reverse(values + 1, values + length_);
  const double scale = 1 / static_cast<double>(length_);
  for (int64_t i = 0; i < length_; ++i) values[i] *= scale;
}

void ComplexFourier::ForwardByFactors(Complex128* values, Complex128* scratch) const {
  Complex128* from = values;
  Complex128* to = scratch;
  size_t stride = 1;
  for (const int factor : factors_) {
    constexpr decltype(&Pass<2>) kPasses[] = {nullptr, nullptr, Pass<2>, Pass<3>,
                                              Pass<4>, Pass<5>, nullptr, Pass<7>};
    kPasses[factor](roots_, stride, from, to);
    std::swap(from, to);
    stride *= factor;
  }
  if (from != values) std::copy_n(from, length_, values);
}

void ComplexFourier::ForwardByConvolution(Complex128* values, Complex128* scratch) const {
  const int64_t padded = convolution_->length_;
  for (int64_t k = 0; k < padded; ++k) scratch[k] = k < length_ ? Times(values[k], chirp_[k]) : 0;
  convolution_->Forward(scratch, scratch + padded);
  for (int64_t k = 0; k < padded; ++k) scratch[k] = Times(scratch[k], chirp_spectrum_[k]);
  convolution_->Inverse(scratch, scratch + padded);
  for (int64_t k = 0; k < length_; ++k) values[k] = Times(scratch[k], chirp_[k]);
}

RealFourier::RealFourier(int64_t length)
    : length_(length),
      complex_(length % 2 == 0 ? length / 2 : length),
      roots_(RootsOfUnity(length % 2 == 0 ? length / 2 : 0, length)) {}

void RealFourier::Forward(const double* samples, Complex128* bins, Complex128* scratch) const {
  const int64_t half = length_ / 2;
  if (length_ % 2 == 1) {
    std::copy_n(samples, length_, scratch);
    complex_.Forward(scratch, scratch + length_);
    std::copy_n(scratch, half + 1, bins);
    return;
  }
  std::memcpy(static_cast<void*>(scratch), samples, length_ * sizeof(double));
  complex_.Forward(scratch, scratch + length_);
  bins[0] = scratch[0].real() + scratch[0].imag();
  bins[half] = scratch[0].real() - scratch[0].imag();
  for (int64_t k = 1; 2 * k <= half; ++k) {
    const Pair mirror = Conjugate(Load(scratch[half - k]));
    const Pair of_even_samples = 0.5 * (Load(scratch[k]) + mirror);
    const Pair of_odd_samples = 0.5 * TimesMinusI(Load(scratch[k]) - mirror);
    const Pair turned = Times(of_odd_samples, Load(roots_[k]));
    Store(bins[k], of_even_samples + turned);
    Store(bins[half - k], Conjugate(of_even_samples - turned));
  }
}

void RealFourier::Inverse(const Complex128* bins, double* samples, Complex128* scratch) const {
  const int64_t half = length_ / 2;
  if (length_ % 2 == 1) {
    for (int64_t k = 0; k < length_; ++k)
      scratch[k] = k <= half ? bins[k] : std::conj(bins[length_ - k]);
    complex_.Inverse(scratch, scratch + length_);
    for (int64_t i = 0; i < length_; ++i) samples[i] = scratch[i].real();
    return;
  }
  scratch[0] =
      0.5 * Complex128(bins[0].real() + bins[half].real(), bins[0].real() - bins[half].real());
  for (int64_t k = 1; k < half; ++k) {
    const Pair mirror = Conjugate(Load(bins[half - k]));
    const Pair of_even_samples = 0.5 * (Load(bins[k]) + mirror);
    const Pair of_odd_samples = 0.5 * Times(Load(bins[k]) - mirror, Conjugate(Load(roots_[k])));
    Store(scratch[k], of_even_samples - TimesMinusI(of_odd_samples));
  }
  complex_.Inverse(scratch, scratch + length_);
  std::memcpy(samples, scratch, length_ * sizeof(double));
}

double FourierCost(int64_t length) {
  return 3 * static_cast<double>(length) * std::bit_width<uint64_t>(length);
}

}  // namespace runnel
