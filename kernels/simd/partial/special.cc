// The loops of SpecialLoops.
#include <limits>
#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

#include "kernels/simd/partial/partial_loop.h"

namespace runnel::simd {
namespace {

namespace packet = Eigen::internal;

// erfinv(x) / x, given 1 - x^2. As a function of the logarithm of that number it is smooth, and the
// two polynomials are fitted to it with a relative error of 1e-7.
Vec InverseErfOverX(Vec one_minus_square) {
  const Vec depth = -Log(one_minus_square);
  const Vec center = Polynomial(depth - 2.5F, 1.50140942F, 0.246640744F, -0.00417767872F,
                                -0.00125372984F, 0.000218577379F, -4.38963429e-06F,
                                -3.52223649e-06F, 3.43073433e-07F, 2.79895561e-08F);
  const Vec tail = Polynomial(Sqrt(depth) - 3.0F, 2.83297697F, 1.00167421F, 0.00943662762F,
                              -0.00762497193F, 0.00575490433F, -0.00366289687F, 0.00131499342F,
                              8.96789718e-05F, -0.000175494997F);
  return depth < 5.0F ? center : NanUnless(depth < 16.4F, tail);
}

// The gamma functions of floats are computed in doubles, to an absolute error of about 1e-13.
// Stirling's series is that good from kShift on, so smaller arguments are moved up by as much.
constexpr int kShift = 8;

struct ShiftedArgument {
  explicit ShiftedArgument(DoubleVec x) {
    DoubleVec factors = x;
    DoubleVec slope = Filled<DoubleVec>(1);
    RUNNEL_UNROLL
    for (int i = 1; i < kShift; ++i) {
      slope = slope * (x + static_cast<double>(i)) + factors;
      factors *= x + static_cast<double>(i);
    }
    const auto is_small = x < kShift;
    value = NanUnless((x > 0) & IsFinite(x), is_small ? x + kShift : x);
    product = is_small ? factors : Filled<DoubleVec>(1);
    derivative = is_small ? slope : DoubleVec();
  }

  DoubleVec value;       // NaN unless x is positive and finite.
  DoubleVec product;     // gamma(value) / gamma(x).
  DoubleVec derivative;  // Of the product, by x.
};

DoubleVec LogGamma(DoubleVec x) {
  constexpr double kLogOfRootOfTwoPi = 0.91893853320467274;
  const ShiftedArgument shifted(x);
  const DoubleVec z = shifted.value;
  const DoubleVec inverse = 1 / z;
  const DoubleVec s = inverse * inverse;
  const DoubleVec series =
      1. / 12 - s * (1. / 360 - s * (1. / 1260 - s * (1. / 1680 - s * (1. / 1188))));
  return (z - 0.5) * Log(z) - z + kLogOfRootOfTwoPi + series * inverse - Log(shifted.product);
}

DoubleVec Digamma(DoubleVec x) {
  const ShiftedArgument shifted(x);
  const DoubleVec inverse = 1 / shifted.value;
  const DoubleVec s = inverse * inverse;
  const DoubleVec series =
      1. / 12 - s * (1. / 120 - s * (1. / 252 - s * (1. / 240 - s * (1. / 132))));
  return Log(shifted.value) - 0.5 * inverse - series * s - shifted.derivative / shifted.product;
}

// Declines a result that an absolute error of 1e-12 would spoil.
DoubleVec IfFarFromZero(DoubleVec results) { return NanUnless(Abs(results) > 1e-5, results); }

// The lower regularized gamma function, by its power series, which takes about x terms.
DoubleVec LowerGamma(DoubleVec a, DoubleVec x) {
  const auto is_ordinary = (a > 0) & (a < 200) & (x > 0) & (x < 100);
  DoubleVec term = NanUnless(is_ordinary, Filled<DoubleVec>(1));
  DoubleVec sum = term;
  // A term this small leaves its lane's sum as it is while the other lanes go on.
  for (DoubleVec n = a + 1; LaneBits(term > 1e-17 * sum) != 0; n += 2) {
    const DoubleVec ratio = x / (n * (n + 1));
    sum += term * ratio * (n + 1);
    term *= ratio * x;
    sum += term;
  }
  return sum * Exp(a * Log(x) - x - LogGamma(a + 1));
}

// Eigen's Bessel functions overflow and underflow early, and the phase of those that oscillate
// loses a bit whenever x doubles.
template <Vec (*kFunction)(const Vec&)>
constexpr ElementLoop kBesselLoop =
    LongPartialLoopOf([](Vec x) { return NanUnless(Abs(x) < 32.0F, IfFinite(kFunction(x))); });

// The same for one that is scaled to neither grow nor fall exponentially.
template <Vec (*kFunction)(const Vec&)>
constexpr ElementLoop kScaledBesselLoop =
    LongPartialLoopOf([](Vec x) { return NanUnless(IsFinite(x), IfFinite(kFunction(x))); });

constexpr SpecialLoops kFloatLoops = {
    .erfinv = PartialLoopOf<float>([](Vec x) { return x * InverseErfOverX((1 - x) * (1 + x)); }),
    .ndtri = PartialLoopOf<float>([](Vec p) {
      return std::numbers::sqrt2_v<float> * (2 * p - 1) * InverseErfOverX(4 * p * (1 - p));
    }),
    .lgamma = PartialLoopOf<float, DoubleVec>([](auto x) { return IfFarFromZero(LogGamma(x)); }),
    .digamma = PartialLoopOf<float, DoubleVec>([](auto x) { return IfFarFromZero(Digamma(x)); }),
    .igamma = PartialLoopOf<float, DoubleVec>([](auto a, auto x) { return LowerGamma(a, x); }),
    .igammac = PartialLoopOf<float, DoubleVec>(
        [](auto a, auto x) { return IfFarFromZero(1 - LowerGamma(a, x)); }),
    .bessel_i0 = kBesselLoop<packet::pbessel_i0<Vec>>,
    .bessel_i0e = kScaledBesselLoop<packet::pbessel_i0e<Vec>>,
    .bessel_i1 = kBesselLoop<packet::pbessel_i1<Vec>>,
    .bessel_i1e = kScaledBesselLoop<packet::pbessel_i1e<Vec>>,
    .bessel_j0 = kBesselLoop<packet::pbessel_j0<Vec>>,
    .bessel_j1 = kBesselLoop<packet::pbessel_j1<Vec>>,
    .bessel_k0 = kBesselLoop<packet::pbessel_k0<Vec>>,
    .bessel_k0e = kScaledBesselLoop<packet::pbessel_k0e<Vec>>,
    .bessel_k1 = kBesselLoop<packet::pbessel_k1<Vec>>,
    .bessel_k1e = kScaledBesselLoop<packet::pbessel_k1e<Vec>>,
    .bessel_y0 = kBesselLoop<packet::pbessel_y0<Vec>>,
    .bessel_y1 = kBesselLoop<packet::pbessel_y1<Vec>>};

constexpr SpecialLoops kDoubleLoops = {.erf = PartialLoopOf<double>([](DoubleVec x) {
                                         return NanUnless(Abs(x) < 25, packet::perf(x));
                                       }),
                                       .erfc = PartialLoopOf<double>([](DoubleVec x) {
                                         return NanUnless(Abs(x) < 25, packet::perfc(x));
                                       })};

const SpecialLoops& SpecialLoopsOf(DType type) {
  if (type == DType::kFloat) return kFloatLoops;
  return type == DType::kDouble ? kDoubleLoops : kNoLoops<SpecialLoops>;
}

}  // namespace

template <>
constinit const ByType<SpecialLoops> kLoops<ByType<SpecialLoops>, kThisInstructionSet> = {
    SpecialLoopsOf};

}  // namespace runnel::simd
