// Transcendental functions of float vectors, good to a few parts in ten million. NaN gives NaN.
#pragma once

#include <bit>
#include <numbers>

#include "kernels/simd/vector.h"

// For a function that calls MapInterleaved. The compiler then alternates between the vectors.
#if defined(__x86_64__) && !defined(__clang__)
#define RUNNEL_INTERLEAVED \
  [[gnu::flatten, gnu::optimize("schedule-insns", "sched-pressure", "peel-loops")]]
#else
#define RUNNEL_INTERLEAVED [[gnu::flatten]]
#endif

namespace runnel::simd {

// More copies of a function are not worth their size in the baseline of x86-64, which few
// processors run.
inline constexpr bool kInterleavingPays =
    kThisInstructionSet != InstructionSet::kBaseline || kRegisters >= 32;

// The functions here are long chains of steps that wait for one another, and a processor looks too
// little ahead to overlap those of successive vectors. This applies one to several vectors at once,
// which are `stride` elements apart, and returns how many of the `count` vectors it has done.
template <typename V, int kVectors = 4, typename T, typename Function>
RUNNEL_INLINE int64_t MapInterleaved(const T* in, T* out, int64_t count, int64_t stride,
                                     Function function) {
  int64_t done = 0;
  for (; done + kVectors <= count; done += kVectors) {
    V block[kVectors];
    RUNNEL_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      V x;
      __builtin_memcpy(&x, in + (done + v) * stride, sizeof(V));
      block[v] = function(x);
    }
    RUNNEL_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const V y = block[v];
      __builtin_memcpy(out + (done + v) * stride, &y, sizeof(V));
    }
  }
  return done;
}

// The polynomial with these coefficients, lowest power first.
template <typename... Higher>
RUNNEL_INLINE Vec Polynomial([[maybe_unused]] Vec x, float constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return Splat(constant);
  } else {
    return MulAdd(Polynomial(x, higher...), x, Splat(constant));
  }
}

// The power of two whose exponent field is the low bits of `rounded`.
RUNNEL_INLINE Vec PowerOfTwo(Vec rounded) {
  return std::bit_cast<Vec>(std::bit_cast<BitsVec>(rounded) << 23);
}

// Results below 2e-38, at the edge of the denormals, are zero.
RUNNEL_INLINE Vec Exp(Vec x) {
  // With x = n ln 2 + r, the result is 2^(n - 1) * 2 exp(r); the first factor is a float even where
  // 2^n is too large. Adding kRounder leaves that factor's exponent field in the low bits.
  constexpr float kRounder = 0x1.8p23F + 126;
  constexpr float kLn2High = 0.693359375F;
  constexpr float kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);
  x = Clamp(x, Splat(-87.5F), Splat(89.0F));
  const Vec rounded = MulAdd(x, Splat(std::numbers::log2e_v<float>), Splat(kRounder));
  const Vec n = rounded - kRounder;
  const Vec r = MulAdd(n, Splat(-kLn2Low), MulAdd(n, Splat(-kLn2High), x));
  return PowerOfTwo(rounded) *
         Polynomial(r, 2.0F, 1.99999941F, 0.999982966F, 0.333352752F, 0.0837961982F, 0.0165805674F);
}

RUNNEL_INLINE Vec Tanh(Vec x) { return Eigen::internal::ptanh(x); }

RUNNEL_INLINE Vec Sigmoid(Vec x) { return 1.0F / (1.0F + Exp(-x)); }

// 1 / (1 + 2^t), a little less accurate than Sigmoid and much quicker. With t = n + f, 2^f is a
// ratio of two quadratics, whose division is shared with the one that is needed anyway.
RUNNEL_INLINE Vec BinaryLogistic(Vec t) {
  constexpr float kRounder = 0x1.8p23F + 127;
  constexpr float kConstant = 25.0389815F;
  constexpr float kLinear = 8.67779579F;
  t = Clamp(t, Splat(-127.0F), Splat(128.0F));
  const Vec rounded = t + kRounder;
  const Vec f = t - (rounded - kRounder);
  const Vec even = MulAdd(f, f, Splat(kConstant));
  const Vec numerator = MulAdd(f, Splat(kLinear), even);
  const Vec denominator = MulAdd(f, Splat(-kLinear), even);
  return denominator / MulAdd(PowerOfTwo(rounded), numerator, denominator);
}

// x * Sigmoid(x).
RUNNEL_INLINE Vec Swish(Vec x) { return x * BinaryLogistic(x * -std::numbers::log2e_v<float>); }

// 1 - erf(x) for x >= 0, to an absolute error of 2e-7: Abramowitz and Stegun's formula 7.1.26.
RUNNEL_INLINE Vec ErfcOfPositive(Vec x) {
  const Vec t = 1.0F / MulAdd(x, Splat(0.3275911F), Splat(1.0F));
  return t * Exp(-x * x) *
         Polynomial(t, 0.254829592F, -0.284496736F, 1.421413741F, -1.453152027F, 1.061405429F);
}

RUNNEL_INLINE Vec Erf(Vec x) {
  const Vec series =
      x * (2 * std::numbers::inv_sqrtpi_v<float>)*Polynomial(
              x * x, 1.0F, -1.0F / 3, 1.0F / 10, -1.0F / 42, 1.0F / 216, -1.0F / 1320, 1.0F / 9360);
  const Vec magnitude = 1.0F - ErfcOfPositive(Abs(x));
  return Abs(x) < 0.65F ? series : (x < 0.0F ? -magnitude : magnitude);
}

// x * (1 + erf(x / sqrt(2))) / 2. The binary logarithm of the normal distribution's tail is nearly
// a polynomial, which was fitted for an absolute error of 2e-7 in the tail.
RUNNEL_INLINE Vec Gelu(Vec x) {
  constexpr float kRounder = 0x1.8p23F + 127;
  const Vec logarithm =
      Max(Polynomial(Min(Abs(x), Splat(14.0F)), -1.0F, -1.15112185F, -0.459041481F, -0.0530277273F,
                     0.00782355162F, -0.000689357543F, 2.38636128e-05F),
          Splat(-127.0F));
  const Vec rounded = logarithm + kRounder;
  const Vec tail =
      PowerOfTwo(rounded) * Polynomial(logarithm - (rounded - kRounder), 1.0F, 0.693146978F,
                                       0.24022242F, 0.0555073376F, 0.00967151802F, 0.00132647426F);
  return x * (x < 0.0F ? tail : 1.0F - tail);
}

// x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 x^3))) / 2.
RUNNEL_INLINE Vec ApproximateGelu(Vec x) {
  constexpr float kScale = -2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float> *
                           std::numbers::log2e_v<float>;
  return x * BinaryLogistic(x * Polynomial(x * x, kScale, kScale * 0.044715F));
}

}  // namespace runnel::simd
