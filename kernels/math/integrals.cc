// Functions defined by integrals: Dawson's, the exponential, Fresnel's and Spence's.
#include <cmath>
#include <complex>
#include <numbers>

#include "kernels/common/iteration/elementwise.h"
#include "kernels/math/in_double.h"

namespace runnel::math {
namespace {

using std::numbers::pi;

// The integral of exp(c t^2) from 0 to x, by its power series, for |c| x^2 up to about 45.
template <typename T>
T GaussianIntegral(T c, double x) {
  T term = x;
  T sum = x;
  for (double n = 1; std::abs(term) > 1e-17 * std::abs(sum); ++n) {
    term *= c * (x * x / n);
    sum += term / (2 * n + 1);
  }
  return sum;
}

// The sum of the products of (first + k * step) / x over k below n, for each n. It diverges in the
// end, but where it is used, its terms fall below double's precision first.
double AsymptoticSeries(double first, double step, double x) {
  double sum = 1;
  for (int k = 39; k >= 0; --k) sum = 1 + sum * (first + k * step) / x;
  return sum;
}

double Dawson(double x) {
  return std::abs(x) < 6.5 ? std::exp(-x * x) * GaussianIntegral(1.0, x)
                           : AsymptoticSeries(0.5, 1, x * x) / (2 * x);
}

// NaN below zero.
double ExponentialIntegral(double x) {
  if (std::isinf(x) && x > 0) return x;
  if (!(x >= 0)) return kNan;
  if (x > 42) return std::exp(x - std::log(x)) * AsymptoticSeries(1, 1, x);
  double sum = 0;
  for (double n = 1, term = x; term > 1e-17 * sum; term *= x / ++n) sum += term / n;
  return std::numbers::egamma + std::log(x) + sum;
}

// C(x) + i S(x). Away from zero, it follows from Laplace's continued fraction for erfc.
Complex128 Fresnel(double x) {
  constexpr Complex128 kLimit(0.5, 0.5);
  const double size = std::abs(x);
  if (size < 2) return GaussianIntegral(Complex128(0, pi / 2), x);
  if (size > 1e15) return std::copysign(1.0, x) * kLimit;
  const Complex128 z = std::conj(kLimit) * (size / std::numbers::inv_sqrtpi);
  Complex128 fraction = z;
  for (int k = 80; k > 0; --k) fraction = z + (k / 2.0) / fraction;
  const Complex128 erfc = std::polar(std::numbers::inv_sqrtpi, pi / 2 * x * x) / fraction;
  return std::copysign(1.0, x) * kLimit * (1.0 - erfc);
}

double FresnelCosine(double x) { return std::isnan(x) ? x : Fresnel(x).real(); }
double FresnelSine(double x) { return std::isnan(x) ? x : Fresnel(x).imag(); }

// For |t| up to 1/2.
double Dilogarithm(double t) {
  double sum = 0;
  for (int n = 50; n > 0; --n) sum = t * (sum + 1.0 / (n * n));
  return sum;
}

// The dilogarithm of 1 - x. NaN below zero.
double SpenceOf(double x) {
  if (x == 0) return pi * pi / 6;
  if (x < 0.5) return pi * pi / 6 - std::log(x) * std::log1p(-x) - Dilogarithm(x);
  if (x > 1.5) return -SpenceOf(1 / x) - std::log(x) * std::log(x) / 2;
  return Dilogarithm(1 - x);
}

struct Dawsn : InDouble<Dawson> {
  static Value GradientOfX(const Backward& b) { return b.gradient * (1 - 2 * b.x * b.result); }
};

struct Expint : InDouble<ExponentialIntegral> {
  static Value GradientOfX(const Backward& b) { return b.gradient * Call("Exp", b.x) / b.x; }
};

struct FresnelCos : InDouble<FresnelCosine> {
  static Value GradientOfX(const Backward& b) {
    return b.gradient * Call("Cos", pi / 2 * b.x * b.x);
  }
};

struct FresnelSin : InDouble<FresnelSine> {
  static Value GradientOfX(const Backward& b) {
    return b.gradient * Call("Sin", pi / 2 * b.x * b.x);
  }
};

struct Spence : InDouble<SpenceOf> {
  static Value GradientOfX(const Backward& b) {
    const Value at_one = Call("Equal", b.x, ScalarLike(b.x, 1));
    return b.gradient * Call("SelectV2", at_one, ScalarLike(b.x, -1), Call("Log", b.x) / (1 - b.x));
  }
};

constexpr OpEntry kOps[] = {
    Unary<Dawsn>("Dawsn", kFloatAttr),           Unary<Expint>("Expint", kFloatAttr),
    Unary<FresnelCos>("FresnelCos", kFloatAttr), Unary<FresnelSin>("FresnelSin", kFloatAttr),
    Unary<Spence>("Spence", kFloatAttr),
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel::math
