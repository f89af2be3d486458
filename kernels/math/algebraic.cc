// Signs, rounding, squares, roots and reciprocals.
#include <cmath>

#include "kernels/math/combiners.h"
#include "kernels/math/elementwise.h"

namespace runnel::math {
namespace {

struct Neg {
  static constexpr DTypeSet kTypes = kInexactTypes | kSignedTypes;
  static constexpr auto kFloatLoop = &ElementLoops::negate;
  template <typename T>
  T operator()(T x) const {
    return static_cast<T>(-Wrapping(x));
  }
  static Value GradientOfX(const Backward& b) { return -b.gradient; }
};

struct Abs {
  static constexpr DTypeSet kTypes = kFloatAndDouble | kSignedTypes;
  static constexpr auto kFloatLoop = &ElementLoops::abs;
  template <typename T>
  T operator()(T x) const {
    if constexpr (std::is_integral_v<T>) {
      return x < 0 ? Neg()(x) : x;
    } else {
      return std::abs(x);
    }
  }
  static Value GradientOfX(const Backward& b) { return b.gradient * Call("Sign", b.x); }
};

struct Sign {
  static constexpr DTypeSet kTypes = kInexactTypes | kSignedTypes;
  template <typename T>
  T operator()(T x) const {
    if constexpr (kIsComplex<T>) {
      return x == T{0} ? T{0} : x / std::abs(x);
    } else {
      return x != x ? x : static_cast<T>((x > 0) - (x < 0));
    }
  }
  static Value GradientOfX(const Backward& b) { return Call("ZerosLike", b.x); }
};

struct Floor {
  static constexpr DTypeSet kTypes = kFloatAndDouble;
  static constexpr auto kFloatLoop = &ElementLoops::floor;
  auto operator()(auto x) const { return std::floor(x); }
};

struct Ceil {
  static constexpr DTypeSet kTypes = kFloatAndDouble;
  static constexpr auto kFloatLoop = &ElementLoops::ceil;
  auto operator()(auto x) const { return std::ceil(x); }
};

// Ties go to the even neighbour.
struct Round {
  static constexpr DTypeSet kTypes = kFloatAndDouble | kSignedTypes;
  static constexpr auto kFloatLoop = &ElementLoops::round;
  template <typename T>
  T operator()(T x) const {
    if constexpr (std::is_integral_v<T>) {
      return x;
    } else {
      return std::rint(x);
    }
  }
};

struct NextAfter {
  static constexpr DTypeSet kTypes = kFloatAndDouble;
  auto operator()(auto x, auto toward) const { return std::nextafter(x, toward); }
  static Value GradientOfX(const Backward& b) { return b.gradient; }
  static Value GradientOfY(const Backward& b) { return Call("ZerosLike", b.gradient); }
};

struct Square {
  static constexpr DTypeSet kTypes = kArithmeticTypes;
  static constexpr auto kFloatLoop = &ElementLoops::square;
  auto operator()(auto x) const { return Times()(x, x); }
  static Value GradientOfX(const Backward& b) { return b.gradient * (Conjugate(b.x) * 2); }
};

struct Reciprocal {
  static constexpr DTypeSet kTypes = kInexactTypes;
  static constexpr auto kFloatLoop = &ElementLoops::reciprocal;
  static constexpr float kCost = 4;
  template <typename T>
  T operator()(T x) const {
    return T{1} / x;
  }
  static Value GradientOfX(const Backward& b) {
    return Call("ReciprocalGrad", b.result, b.gradient);
  }
};

struct ReciprocalGrad {
  static constexpr DTypeSet kTypes = kInexactTypes;
  static constexpr bool kSameShapes = true;
  auto operator()(auto y, auto dy) const { return -dy * Conj(y * y); }
  static Value GradientOfX(const Backward& b) { return -2 * Conjugate(b.gradient * b.x) * b.y; }
  static Value GradientOfY(const Backward& b) {
    return Call("ReciprocalGrad", Conjugate(b.x), b.gradient);
  }
};

struct Sqrt {
  static constexpr DTypeSet kTypes = kInexactTypes;
  static constexpr auto kFloatLoop = &ElementLoops::sqrt;
  static constexpr float kCost = 8;
  auto operator()(auto x) const { return std::sqrt(x); }
  static Value GradientOfX(const Backward& b) { return Call("SqrtGrad", b.result, b.gradient); }
};

struct SqrtGrad {
  static constexpr DTypeSet kTypes = kInexactTypes;
  static constexpr bool kSameShapes = true;
  template <typename T>
  T operator()(T y, T dy) const {
    return T{0.5} * dy / Conj(y);
  }
  static Value GradientOfX(const Backward& b) { return -Conjugate(b.gradient / b.x) * b.result; }
  static Value GradientOfY(const Backward& b) { return 0.5 * (b.gradient / b.x); }
};

struct Rsqrt {
  static constexpr DTypeSet kTypes = kInexactTypes;
  static constexpr auto kFloatLoop = &ElementLoops::rsqrt;
  static constexpr float kCost = 12;
  template <typename T>
  T operator()(T x) const {
    return T{1} / std::sqrt(x);
  }
  static Value GradientOfX(const Backward& b) { return Call("RsqrtGrad", b.result, b.gradient); }
};

struct RsqrtGrad {
  static constexpr DTypeSet kTypes = kInexactTypes;
  static constexpr bool kSameShapes = true;
  template <typename T>
  T operator()(T y, T dy) const {
    return T{-0.5} * (dy * Conj(y)) * Conj(y * y);
  }
  static Value GradientOfX(const Backward& b) {
    return -1.5 * Conjugate(b.gradient * Call("Square", b.x)) * b.y;
  }
  static Value GradientOfY(const Backward& b) {
    return Call("RsqrtGrad", Conjugate(b.x), b.gradient);
  }
};

constexpr OpEntry kOps[] = {
    Unary<Neg>("Neg", kSignedAttr),
    Unary<Abs>("Abs", "T: {bfloat16, half, float, double, int8, int16, int32, int64}"),
    Unary<Sign>("Sign", kSignedAttr),
    Unary<Floor>("Floor", kFloatAttr),
    Unary<Ceil>("Ceil", kFloatAttr),
    Unary<Round>("Round", kSignedAttr),
    Unary<Round>("Rint", kFloatAttr),
    Elementwise<NextAfter>({.name = "NextAfter",
                            .inputs = "x1: T; x2: T",
                            .outputs = "output: T",
                            .attrs = "T: {double, float} = DT_FLOAT"}),
    Unary<Square>("Square", kArithmeticAttr),
    Unary<Reciprocal>("Reciprocal", kSignedAttr),
    Unary<Reciprocal>("Inv", kSignedAttr),
    UnaryGrad<ReciprocalGrad>("ReciprocalGrad"),
    UnaryGrad<ReciprocalGrad>("InvGrad"),
    Unary<Sqrt>("Sqrt", kInexactAttr),
    UnaryGrad<SqrtGrad>("SqrtGrad"),
    Unary<Rsqrt>("Rsqrt", kInexactAttr),
    UnaryGrad<RsqrtGrad>("RsqrtGrad"),
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel::math
