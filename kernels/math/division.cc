// Quotients and remainders.
#include <cmath>

#include "kernels/math/combiners.h"
#include "kernels/math/elementwise.h"

namespace runnel::math {
namespace {

struct Division {
  static constexpr float kCost = 8;
  static constexpr char kRefusal[] = "Integer division by zero";
  template <typename T>
  static bool Accepts(T divisor) {
    return divisor != 0;
  }
};

// Dividing the lowest integer by -1 would trap, so that divisor is handled apart.
template <typename T>
bool IsMinusOne(T y) {
  return std::is_signed_v<T> && y == static_cast<T>(-1);
}

struct Div : Division {
  static constexpr DTypeSet kTypes = kArithmeticTypes;
  static constexpr auto kFloatLoop = &ElementLoops::divide;
  template <typename T>
  T operator()(T x, T y) const {
    if constexpr (std::is_integral_v<T>) {
      if (IsMinusOne(y)) return static_cast<T>(-Wrapping(x));
    }
    return static_cast<T>(x / y);
  }
  static Value GradientOfX(const Backward& b) { return b.gradient / Conjugate(b.y); }
  static Value GradientOfY(const Backward& b) { return b.gradient * Conjugate(-b.result / b.y); }
};

struct TruncateDiv : Division {
  static constexpr DTypeSet kTypes = kOrderedTypes;
  template <typename T>
  T operator()(T x, T y) const {
    if constexpr (std::is_integral_v<T>) {
      return Div()(x, y);
    } else {
      return std::trunc(x / y);
    }
  }
};

// The remainder has the sign of x.
struct TruncateMod : Division {
  static constexpr DTypeSet kTypes = kFloatAndDouble | kIndexTypes;
  template <typename T>
  T operator()(T x, T y) const {
    if constexpr (std::is_integral_v<T>) {
      return IsMinusOne(y) ? T{0} : static_cast<T>(x % y);
    } else {
      return std::fmod(x, y);
    }
  }
  static Value GradientOfX(const Backward& b) { return b.gradient; }
  static Value GradientOfY(const Backward& b) {
    return b.gradient * -Call("TruncateDiv", b.x, b.y);
  }
};

// Whether rounding the quotient down, and not toward zero, makes a difference.
template <typename T>
bool RoundsDown(T truncated_remainder, T y) {
  return truncated_remainder != 0 && (truncated_remainder > 0) != (y > 0);
}

struct FloorDiv : Division {
  static constexpr DTypeSet kTypes = kOrderedTypes;
  template <typename T>
  T operator()(T x, T y) const {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(Div()(x, y) - (RoundsDown(TruncateMod()(x, y), y) ? 1 : 0));
    } else {
      return std::floor(x / y);
    }
  }
};

// The remainder has the sign of y.
struct FloorMod : Division {
  static constexpr DTypeSet kTypes = kOrderedTypes;
  template <typename T>
  T operator()(T x, T y) const {
    const T remainder = TruncateMod()(x, y);
    return RoundsDown(remainder, y) ? static_cast<T>(remainder + y) : remainder;
  }
  static Value GradientOfX(const Backward& b) { return b.gradient; }
  static Value GradientOfY(const Backward& b) { return b.gradient * -Call("FloorDiv", b.x, b.y); }
};

struct DivNoNan {
  static constexpr DTypeSet kTypes = kInexactTypes;
  static constexpr float kCost = 4;
  template <typename T>
  T operator()(T x, T y) const {
    if constexpr (kIsComplex<T>) {  // As in TensorFlow, a product that underflows counts as zero.
      if (Times()(y, Conj(y)) == T{0} || Times()(x, Conj(y)) == T{0}) return T{0};
    }
    return y == T{0} ? T{0} : x / y;
  }
  static Value GradientOfX(const Backward& b) {
    return Call("DivNoNan", b.gradient, Conjugate(b.y));
  }
  static Value GradientOfY(const Backward& b) {
    return b.gradient * Conjugate(Call("DivNoNan", -b.result, b.y));
  }
};

struct Xdivy {
  static constexpr DTypeSet kTypes = kInexactTypes;
  static constexpr float kCost = 4;
  template <typename T>
  T operator()(T x, T y) const {
    return x == T{0} ? T{0} : x / y;
  }
  static Value GradientOfX(const Backward& b) {
    return b.gradient * Conjugate(Call("Xdivy", OneUnlessZero(b.x), b.y));
  }
  static Value GradientOfY(const Backward& b) {
    return b.gradient * Conjugate(Call("Xdivy", -b.x, b.y * b.y));
  }
};

constexpr OpEntry kOps[] = {
    Binary<Div>("Div", kArithmeticAttr),
    Binary<Div>("RealDiv", kArithmeticAttr),
    Binary<TruncateDiv>("TruncateDiv", kArithmeticAttr),
    Binary<FloorDiv>("FloorDiv", kArithmeticAttr),
    Binary<TruncateMod>("Mod", "T: {int32, int64, half, bfloat16, float, double}"),
    Binary<TruncateMod>("TruncateMod", "T: {int32, int64, bfloat16, half, float, double}"),
    Binary<FloorMod>("FloorMod", kRealAttr),
    Binary<DivNoNan>("DivNoNan", "T: {half, float, bfloat16, double, complex64, complex128}"),
    Binary<Xdivy>("Xdivy", "T: {half, bfloat16, float, double, complex64, complex128}"),
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel::math
