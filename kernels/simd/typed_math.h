// Elementary functions of vectors of floats or doubles, beyond those of vector_math.h. Those of
// doubles are good to a few units in the last place. NaN gives NaN.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <numbers>

#include "kernels/simd/typed_vector.h"
#include "kernels/simd/vector_math.h"

namespace runnel::simd {

// `v` where `mask` is set, and NaN elsewhere.
template <typename V>
RUNNEL_INLINE V NanUnless(MaskOf<V> mask, V v) {
  return mask ? v : Filled<V>(std::numeric_limits<LaneOf<V>>::quiet_NaN());
}

template <typename V>
RUNNEL_INLINE MaskOf<V> IsFinite(V x) {
  return Abs(x) <= std::numeric_limits<LaneOf<V>>::max();
}

template <typename V>
RUNNEL_INLINE MaskOf<V> HasSignBit(V x) {
  return std::bit_cast<MaskOf<V>>(x) < 0;
}

// `magnitude`, whose sign bit is clear, with the sign of `x`.
template <typename V>
RUNNEL_INLINE V WithSignOf(V magnitude, V x) {
  const auto sign = std::bit_cast<MaskOf<V>>(x) & std::bit_cast<MaskOf<V>>(Filled<V>(-0.0F));
  return std::bit_cast<V>(std::bit_cast<MaskOf<V>>(magnitude) | sign);
}

// Products that are equal cancel exactly, so a number times its conjugate is real.
template <typename V>
RUNNEL_INLINE ComplexVector<V> operator*(ComplexVector<V> a, ComplexVector<V> b) {
  return {Rounded(a.real * b.real) - Rounded(a.imag * b.imag),
          Rounded(a.real * b.imag) + Rounded(a.imag * b.real)};
}

template <typename V>
RUNNEL_INLINE V Floor(V x) {
  return Eigen::internal::pfloor(x);
}

template <typename V>
RUNNEL_INLINE V Truncate(V x) {
  return WithSignOf(Floor(Abs(x)), x);
}

RUNNEL_INLINE DoubleVec Exp(DoubleVec x) { return Eigen::internal::pexp(x); }

template <typename V>
RUNNEL_INLINE V Log(V x) {
  return Eigen::internal::plog(x);
}

template <typename V>
RUNNEL_INLINE V Log1p(V x) {
  return Eigen::internal::generic_log1p(x);
}

// The sum of x^i / (kFirst + i * kStep)! for i below kTerms.
template <int kFirst, int kStep, int kTerms, typename V>
RUNNEL_INLINE V FactorialSeries([[maybe_unused]] V x) {
  constexpr auto kCoefficient = [] {
    double factorial = 1;
    for (int n = 2; n <= kFirst; ++n) factorial *= n;
    return static_cast<LaneOf<V>>(1 / factorial);
  }();
  if constexpr (kTerms == 1) {
    return Filled<V>(kCoefficient);
  } else {
    return FactorialSeries<kFirst + kStep, kStep, kTerms - 1>(x) * x + kCoefficient;
  }
}

// exp(x) - 1. Near zero, where the subtraction would cancel, Taylor's series takes over.
template <typename V>
RUNNEL_INLINE V Expm1(V x) {
  constexpr int kTerms = std::is_same_v<LaneOf<V>, float> ? 8 : 14;
  return Abs(x) < 0.5F ? x * FactorialSeries<1, 1, kTerms>(x) : Exp(x) - 1;
}

RUNNEL_INLINE DoubleVec Tanh(DoubleVec x) {
  const DoubleVec growth = Expm1(2 * Min(Abs(x), Filled<DoubleVec>(20)));
  return WithSignOf(growth / (growth + 2), x);
}

RUNNEL_INLINE DoubleVec Sigmoid(DoubleVec x) { return 1 / (1 + Exp(-x)); }

// cos(x) + i sin(x).
RUNNEL_INLINE ComplexVector<Vec> UnitCircle(Vec x) {
  return {Eigen::internal::pcos(x), Eigen::internal::psin(x)};
}

// The same for doubles. Beyond a million, the result is NaN.
RUNNEL_INLINE ComplexVector<DoubleVec> UnitCircle(DoubleVec x) {
  // Pi / 2 in pieces. The first two have 33 bits, so their products with `quarters` are exact.
  constexpr double kQuarterTurn[] = {0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2e037073p-69};
  constexpr double kRounder = 0x1.8p52;
  const DoubleVec rounded = x * (2 * std::numbers::inv_pi) + kRounder;
  const DoubleVec quarters = rounded - kRounder;
  DoubleVec rest = NanUnless(Abs(x) < 1e6, x);
  RUNNEL_UNROLL
  for (const double piece : kQuarterTurn) rest -= quarters * piece;
  const DoubleVec sine = rest * FactorialSeries<1, 2, 9>(-rest * rest);
  const DoubleVec cosine = FactorialSeries<0, 2, 9>(-rest * rest);

  // The bits are tested as doubles, since SSE2 cannot compare integers of 64 bits.
  const auto quadrant = std::bit_cast<MaskOf<DoubleVec>>(rounded);
  const auto has_bit = [&](int bit) {
    return std::bit_cast<DoubleVec>((quadrant & bit) | std::bit_cast<int64_t>(1.0)) != 1.0;
  };
  const DoubleVec real = has_bit(1) ? -sine : cosine;
  const DoubleVec imag = has_bit(1) ? cosine : sine;
  return {has_bit(2) ? -real : real, has_bit(2) ? -imag : imag};
}

}  // namespace runnel::simd
