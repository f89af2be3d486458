// The loops of ElementaryLoops.
#include <complex>
#include <numbers>
#include <type_traits>

#include "kernels/simd/partial/partial_loop.h"

namespace runnel::simd {
namespace {

using ComplexDoubleVec = ComplexVector<DoubleVec>;

// The quotient of two integers in doubles. Below 2^52, rounding never takes it to a whole number.
// Larger operands and a zero divisor give NaN or an infinity.
DoubleVec Quotient(DoubleVec x, DoubleVec y) {
  return NanUnless(Max(Abs(x), Abs(y)) < 0x1p52, x / y);
}

template <typename T>
constexpr ElementaryLoops kIntegerLoops = {
    .divide = PartialLoopOf<T, DoubleVec>([](auto x, auto y) { return Truncate(Quotient(x, y)); }),
    .floor_divide =
        PartialLoopOf<T, DoubleVec>([](auto x, auto y) { return Floor(Quotient(x, y)); }),
    .truncate_mod = PartialLoopOf<T, DoubleVec>(
        [](auto x, auto y) { return x - Truncate(Quotient(x, y)) * y; }),
    .floor_mod =
        PartialLoopOf<T, DoubleVec>([](auto x, auto y) { return x - Floor(Quotient(x, y)) * y; })};

// The remainder of two floats, with the sign of x. With a quotient of few bits, it is exact.
DoubleVec RemainderOfFloats(DoubleVec x, DoubleVec y) {
  const DoubleVec quotient = Floor(Abs(x / y));
  return NanUnless(quotient < 0x1p27, WithSignOf(Abs(x) - quotient * Abs(y), x));
}

// A power of floats. Doubles have the bits that the exponential would otherwise lose.
DoubleVec PowerOfFloats(DoubleVec x, DoubleVec y) {
  const DoubleVec magnitude = Exp(y * Log(Abs(x)));
  const auto is_whole = Floor(y) == y;
  const auto is_odd = is_whole & (Floor(y * 0.5) != y * 0.5);
  return NanUnless((x >= 0) | is_whole, is_odd ? WithSignOf(magnitude, x) : magnitude);
}

// Declines two zeros and two infinities.
template <typename V>
V Atan2(V rise, V run) {
  constexpr auto kPi = std::numbers::pi_v<LaneOf<V>>;
  const auto is_steep = Abs(rise) > Abs(run);
  const V slope = Abs((is_steep ? run : rise) / (is_steep ? rise : run));
  V angle = Eigen::internal::patan_reduced<LaneOf<V>>::run(slope);
  angle = is_steep ? kPi / 2 - angle : angle;
  angle = run < 0 ? kPi - angle : angle;
  return NanUnless(slope == slope, WithSignOf(angle, rise));
}

template <typename T>
constexpr ElementaryLoops RealLoops() {
  using V = VectorOf<T>;
  return {
      .xlogy = PartialLoopOf<T>([](V x, V y) { return x == 0 ? V() : x * Log(y); }),
      .tan = PartialLoopOf<T, DoubleVec>([](DoubleVec x) {
        const ComplexDoubleVec point = UnitCircle(x);
        return point.imag / point.real;
      }),
      .asin = PartialLoopOf<T>([](V x) { return Atan2(x, Sqrt((1 - x) * (1 + x))); }),
      .acos = PartialLoopOf<T>([](V x) { return Atan2(Sqrt((1 - x) * (1 + x)), x); }),
      .atan = PartialLoopOf<T>([](V x) { return NanUnless(x == x, Eigen::internal::patan(x)); }),
      .atan2 = PartialLoopOf<T>([](V rise, V run) { return Atan2(rise, run); }),
      .sinh = PartialLoopOf<T>([](V x) {
        const V growth = Expm1(Abs(x));
        return WithSignOf(0.5F * (growth + growth / (growth + 1)), x);
      }),
      .cosh = PartialLoopOf<T>([](V x) {
        const V power = Exp(Abs(x));
        return IfFinite(0.5F * (power + 1 / power));
      }),
      .asinh = PartialLoopOf<T>(
          [](V x) { return WithSignOf(Log1p(Abs(x) + x * x / (1 + Sqrt(1 + x * x))), x); }),
      .acosh = PartialLoopOf<T>([](V x) {
        const V excess = NanUnless(x >= 1, x - 1);
        return IfFinite(Log1p(excess + Sqrt(excess * (excess + 2))));
      }),
      .atanh = PartialLoopOf<T>([](V x) {
        return NanUnless(Abs(x) < 1, WithSignOf(0.5F * Log1p(2 * Abs(x) / (1 - Abs(x))), x));
      })};
}

constexpr ElementaryLoops kFloatLoops = [] {
  ElementaryLoops loops = RealLoops<float>();
  loops.truncate_mod =
      PartialLoopOf<float, DoubleVec>([](auto x, auto y) { return RemainderOfFloats(x, y); });
  loops.floor_mod = PartialLoopOf<float, DoubleVec>([](DoubleVec x, DoubleVec y) {
    const DoubleVec remainder = RemainderOfFloats(x, y);
    return remainder * y < 0 ? remainder + y : remainder;
  });
  loops.pow = PartialLoopOf<float, DoubleVec>([](auto x, auto y) { return PowerOfFloats(x, y); });
  return loops;
}();

constexpr ElementaryLoops kDoubleLoops = [] {
  ElementaryLoops loops = RealLoops<double>();
  loops.sin = PartialLoopOf<double>([](DoubleVec x) { return UnitCircle(x).imag; });
  loops.cos = PartialLoopOf<double>([](DoubleVec x) { return UnitCircle(x).real; });
  return loops;
}();

// |z|^2, or NaN where that is so far from 1 that products of two such numbers could overflow or
// lose bits. An exact zero is kept.
template <typename V>
V ModerateNorm(ComplexVector<V> z) {
  constexpr auto kLimit =
      static_cast<LaneOf<V>>(std::is_same_v<LaneOf<V>, float> ? 0x1p90 : 0x1p900);
  const V norm = Rounded(z.real * z.real) + Rounded(z.imag * z.imag);
  return NanUnless((norm < kLimit) & ((norm > 1 / kLimit) | (Abs(z.real) + Abs(z.imag) == 0)),
                   norm);
}

template <typename V>
ComplexVector<V> ComplexQuotient(ComplexVector<V> x, ComplexVector<V> y) {
  const ComplexVector<V> product = x * ComplexVector<V>{y.real, -y.imag};
  const V divisor = NanUnless(ModerateNorm(x) >= 0, ModerateNorm(y));
  return {product.real / divisor, product.imag / divisor};
}

template <typename V>
ComplexVector<V> ComplexSqrt(ComplexVector<V> z) {
  const V larger = Sqrt(0.5F * (Abs(z.real) + Sqrt(ModerateNorm(z))));
  const V smaller = Abs(z.imag) / (2 * larger);
  return {z.real < 0 ? smaller : larger, WithSignOf(z.real < 0 ? larger : smaller, z.imag)};
}

template <typename V>
ComplexVector<V> ComplexExp(ComplexVector<V> z) {
  const V radius = IfFinite(Exp(z.real));
  const ComplexVector<V> point = UnitCircle(z.imag);
  return {radius * point.real, radius * point.imag};
}

template <typename Real>
constexpr ElementaryLoops ComplexLoops() {
  using T = std::complex<Real>;
  using V = VectorOf<T>;
  ElementaryLoops loops = {
      .divide = PartialLoopOf<T>([](V x, V y) { return ComplexQuotient(x, y); }),
      .complex_abs = PartialLoopOf<T, V, Real>([](V z) { return Sqrt(ModerateNorm(z)); }),
      .angle = PartialLoopOf<T, V, Real>([](V z) { return Atan2(z.imag, z.real); }),
      .sqrt = PartialLoopOf<T>([](V z) { return ComplexSqrt(z); }),
      .exp = PartialLoopOf<T>([](V z) { return ComplexExp(z); })};
  // Near the unit circle, the logarithm of the norm needs twice the bits of its operand.
  if constexpr (std::is_same_v<Real, float>) {
    loops.log = PartialLoopOf<T, ComplexDoubleVec>([](ComplexDoubleVec z) {
      return ComplexDoubleVec{0.5 * Log(ModerateNorm(z)), Atan2(z.imag, z.real)};
    });
  }
  return loops;
}

template <typename Real>
constexpr ElementaryLoops kComplexLoops = ComplexLoops<Real>();

const ElementaryLoops& ElementaryLoopsOf(DType type) {
  if (type == DType::kFloat) return kFloatLoops;
  if (type == DType::kDouble) return kDoubleLoops;
  if (type == DType::kInt32) return kIntegerLoops<int32_t>;
  if (type == DType::kInt64) return kIntegerLoops<int64_t>;
  if (type == DType::kComplex64) return kComplexLoops<float>;
  return type == DType::kComplex128 ? kComplexLoops<double> : kNoLoops<ElementaryLoops>;
}

}  // namespace

template <>
constinit const ByType<ElementaryLoops> kLoops<ByType<ElementaryLoops>, kThisInstructionSet> = {
    ElementaryLoopsOf};

}  // namespace runnel::simd
