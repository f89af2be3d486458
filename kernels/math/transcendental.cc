// Exponentials, logarithms, and the trigonometric, hyperbolic and error functions.
#include <cmath>
#include <numbers>

#include "kernels/math/elementwise.h"

namespace runnel::math {
namespace {

struct Transcendental {
  static constexpr DTypeSet kTypes = kInexactTypes;
  static constexpr float kCost = 20;
};

// The chain rule, given the derivative or its reciprocal.
Value TimesSlope(const Backward& b, Value slope) { return b.gradient * Conjugate(slope); }
Value OverRun(const Backward& b, Value run) { return b.gradient / Conjugate(run); }

struct Exp : Transcendental {
  static constexpr auto kFloatLoop = &ElementLoops::exp;
  auto operator()(auto x) const { return std::exp(x); }
  static Value GradientOfX(const Backward& b) { return TimesSlope(b, b.result); }
};

struct Expm1 : Transcendental {
  static constexpr auto kFloatLoop = &ElementLoops::expm1;
  template <typename T>
  T operator()(T x) const {
    if constexpr (kIsComplex<T>) {  // cos(b) - 1 is written as -2 sin(b / 2)^2, not to cancel.
      const auto growth = std::expm1(x.real());
      const auto half_sine = std::sin(x.imag() / 2);
      return {growth - 2 * (growth + 1) * half_sine * half_sine, (growth + 1) * std::sin(x.imag())};
    } else {
      return std::expm1(x);
    }
  }
  static Value GradientOfX(const Backward& b) { return TimesSlope(b, Call("Exp", b.x)); }
};

struct Log : Transcendental {
  static constexpr auto kFloatLoop = &ElementLoops::log;
  auto operator()(auto x) const { return std::log(x); }
  static Value GradientOfX(const Backward& b) { return OverRun(b, b.x); }
};

struct Log1p : Transcendental {
  static constexpr auto kFloatLoop = &ElementLoops::log1p;
  template <typename T>
  T operator()(T x) const {
    if constexpr (kIsComplex<T>) {
      if (!(std::abs(x) < 0.5)) return std::log(T{1} + x);
      return {std::log1p(2 * x.real() + std::norm(x)) / 2, std::atan2(x.imag(), 1 + x.real())};
    } else {
      return std::log1p(x);
    }
  }
  static Value GradientOfX(const Backward& b) { return OverRun(b, 1 + b.x); }
};

struct Xlogy : Transcendental {
  template <typename T>
  T operator()(T x, T y) const {
    return x == T{0} ? T{0} : x * std::log(y);
  }
  static Value GradientOfX(const Backward& b) {
    return TimesSlope(b, Call("Xlogy", OneUnlessZero(b.x), b.y));
  }
  static Value GradientOfY(const Backward& b) { return TimesSlope(b, Call("Xdivy", b.x, b.y)); }
};

struct Xlog1py : Transcendental {
  template <typename T>
  T operator()(T x, T y) const {
    return x == T{0} ? T{0} : x * Log1p()(y);
  }
  static Value GradientOfX(const Backward& b) {
    return TimesSlope(b, Call("Xlog1py", OneUnlessZero(b.x), b.y));
  }
  static Value GradientOfY(const Backward& b) { return TimesSlope(b, Call("Xdivy", b.x, b.y + 1)); }
};

struct Sin : Transcendental {
  static constexpr auto kFloatLoop = &ElementLoops::sin;
  auto operator()(auto x) const { return std::sin(x); }
  static Value GradientOfX(const Backward& b) { return TimesSlope(b, Call("Cos", b.x)); }
};

struct Cos : Transcendental {
  static constexpr auto kFloatLoop = &ElementLoops::cos;
  auto operator()(auto x) const { return std::cos(x); }
  static Value GradientOfX(const Backward& b) { return TimesSlope(b, -Call("Sin", b.x)); }
};

struct Tan : Transcendental {
  auto operator()(auto x) const { return std::tan(x); }
  static Value GradientOfX(const Backward& b) {
    return OverRun(b, Call("Square", Call("Cos", b.x)));
  }
};

struct Asin : Transcendental {
  auto operator()(auto x) const { return std::asin(x); }
  static Value GradientOfX(const Backward& b) { return OverRun(b, Call("Sqrt", 1 - b.x * b.x)); }
};

struct Acos : Transcendental {
  auto operator()(auto x) const { return std::acos(x); }
  static Value GradientOfX(const Backward& b) { return -Asin::GradientOfX(b); }
};

struct Atan : Transcendental {
  auto operator()(auto x) const { return std::atan(x); }
  static Value GradientOfX(const Backward& b) { return OverRun(b, 1 + b.x * b.x); }
};

struct Atan2 : Transcendental {
  static constexpr DTypeSet kTypes = kFloatAndDouble;
  auto operator()(auto rise, auto run) const { return std::atan2(rise, run); }
  static Value OverNorm(const Backward& b) { return b.gradient / (b.x * b.x + b.y * b.y); }
  static Value GradientOfX(const Backward& b) { return b.y * OverNorm(b); }
  static Value GradientOfY(const Backward& b) { return -b.x * OverNorm(b); }
};

struct Sinh : Transcendental {
  auto operator()(auto x) const { return std::sinh(x); }
  static Value GradientOfX(const Backward& b) { return TimesSlope(b, Call("Cosh", b.x)); }
};

struct Cosh : Transcendental {
  auto operator()(auto x) const { return std::cosh(x); }
  static Value GradientOfX(const Backward& b) { return TimesSlope(b, Call("Sinh", b.x)); }
};

struct Tanh : Transcendental {
  static constexpr auto kFloatLoop = &ElementLoops::tanh;
  auto operator()(auto x) const { return std::tanh(x); }
  static Value GradientOfX(const Backward& b) {
    return Call("TanhGrad", Conjugate(b.result), b.gradient);
  }
};

// Unlike the other backward ops, this one and SigmoidGrad leave conjugating to their caller.
struct TanhGrad {
  static constexpr DTypeSet kTypes = kInexactTypes;
  static constexpr auto kFloatLoop = &ElementLoops::tanh_grad;
  static constexpr bool kSameShapes = true;
  template <typename T>
  T operator()(T y, T dy) const {
    return dy * (T{1} - y * y);
  }
  static Value GradientOfX(const Backward& b) { return TimesSlope(b, -2 * b.x * b.y); }
  static Value GradientOfY(const Backward& b) {
    return Call("TanhGrad", Conjugate(b.x), b.gradient);
  }
};

struct Sigmoid : Transcendental {
  static constexpr auto kFloatLoop = &ElementLoops::sigmoid;
  template <typename T>
  T operator()(T x) const {
    return T{1} / (T{1} + std::exp(-x));
  }
  static Value GradientOfX(const Backward& b) {
    return Call("SigmoidGrad", Conjugate(b.result), b.gradient);
  }
};

struct SigmoidGrad {
  static constexpr DTypeSet kTypes = kInexactTypes;
  static constexpr auto kFloatLoop = &ElementLoops::sigmoid_grad;
  static constexpr bool kSameShapes = true;
  template <typename T>
  T operator()(T y, T dy) const {
    return dy * y * (T{1} - y);
  }
  static Value GradientOfX(const Backward& b) { return TimesSlope(b, (1 - 2 * b.x) * b.y); }
  static Value GradientOfY(const Backward& b) {
    return Call("SigmoidGrad", Conjugate(b.x), b.gradient);
  }
};

struct Asinh : Transcendental {
  auto operator()(auto x) const { return std::asinh(x); }
  static Value GradientOfX(const Backward& b) { return OverRun(b, Call("Cosh", b.result)); }
};

struct Acosh : Transcendental {
  auto operator()(auto x) const { return std::acosh(x); }
  static Value GradientOfX(const Backward& b) { return OverRun(b, Call("Sinh", b.result)); }
};

struct Atanh : Transcendental {
  auto operator()(auto x) const { return std::atanh(x); }
  static Value GradientOfX(const Backward& b) { return OverRun(b, 1 - b.x * b.x); }
};

struct Erf : Transcendental {
  static constexpr DTypeSet kTypes = kFloatAndDouble;
  static constexpr auto kFloatLoop = &ElementLoops::erf;
  auto operator()(auto x) const { return std::erf(x); }
  static Value GradientOfX(const Backward& b) {
    return TimesSlope(b, 2 * std::numbers::inv_sqrtpi * Call("Exp", -(b.x * b.x)));
  }
};

struct Erfc : Transcendental {
  static constexpr DTypeSet kTypes = kFloatAndDouble;
  auto operator()(auto x) const { return std::erfc(x); }
  static Value GradientOfX(const Backward& b) { return -Erf::GradientOfX(b); }
};

constexpr std::string_view kXlogyAttr = "T: {half, bfloat16, float, double, complex64, complex128}";

constexpr OpEntry kOps[] = {
    Unary<Exp>("Exp", kInexactAttr),
    Unary<Expm1>("Expm1", kInexactAttr),
    Unary<Log>("Log", kInexactAttr),
    Unary<Log1p>("Log1p", kInexactAttr),
    Binary<Xlogy>("Xlogy", kXlogyAttr),
    Binary<Xlog1py>("Xlog1py", kXlogyAttr),
    Unary<Sin>("Sin", kInexactAttr),
    Unary<Cos>("Cos", kInexactAttr),
    Unary<Tan>("Tan", kInexactAttr),
    Unary<Asin>("Asin", kInexactAttr),
    Unary<Acos>("Acos", kInexactAttr),
    Unary<Atan>("Atan", kInexactAttr),
    Elementwise<Atan2>(
        {.name = "Atan2", .inputs = "y: T; x: T", .outputs = "z: T", .attrs = kFloatAttr}),
    Unary<Sinh>("Sinh", kInexactAttr),
    Unary<Cosh>("Cosh", kInexactAttr),
    Unary<Tanh>("Tanh", kInexactAttr),
    UnaryGrad<TanhGrad>("TanhGrad"),
    Unary<Sigmoid>("Sigmoid", kInexactAttr),
    UnaryGrad<SigmoidGrad>("SigmoidGrad"),
    Unary<Asinh>("Asinh", kInexactAttr),
    Unary<Acosh>("Acosh", kInexactAttr),
    Unary<Atanh>("Atanh", kInexactAttr),
    Unary<Erf>("Erf", kFloatAttr),
    Unary<Erfc>("Erfc", kFloatAttr),
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel::math
