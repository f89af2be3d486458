// Addition, subtraction, multiplication, powers and extrema of two tensors.
#include <algorithm>
#include <cmath>

#include "kernels/math/combiners.h"
#include "kernels/math/elementwise.h"

namespace runnel::math {
namespace {

struct Add : Plus {
  static constexpr DTypeSet kTypes = kArithmeticTypes | DTypeSet{DType::kString};
  using Plus::operator();
  TString operator()(const TString& x, const TString& y) const {
    TString joined;
    char* to = joined.ResizeUninitialized(x.size() + y.size());
    std::ranges::copy(y.view(), std::ranges::copy(x.view(), to).out);
    return joined;
  }
  static Value GradientOfX(const Backward& b) { return b.gradient; }
  static Value GradientOfY(const Backward& b) { return b.gradient; }
};

struct Sub {
  static constexpr DTypeSet kTypes = kArithmeticTypes;
  static constexpr auto kFloatLoop = &ElementLoops::subtract;
  template <typename T>
  T operator()(T x, T y) const {
    return static_cast<T>(Wrapping(x) - Wrapping(y));
  }
  static Value GradientOfX(const Backward& b) { return b.gradient; }
  static Value GradientOfY(const Backward& b) { return -b.gradient; }
};

struct Mul : Times {
  static Value GradientOfX(const Backward& b) { return b.gradient * Conjugate(b.y); }
  static Value GradientOfY(const Backward& b) { return Conjugate(b.x) * b.gradient; }
};

struct MulNoNan {
  static constexpr DTypeSet kTypes = kInexactTypes;
  template <typename T>
  T operator()(T x, T y) const {
    return y == T{0} ? T{0} : Times()(x, y);
  }
  static Value GradientOfX(const Backward& b) {
    return Call("MulNoNan", b.gradient, Conjugate(b.y));
  }
  static Value GradientOfY(const Backward& b) {
    return Call("MulNoNan", Conjugate(b.x), b.gradient);
  }
};

// At a tie, x gets the whole gradient.
struct Maximum : Larger {
  static Value GradientOfX(const Backward& b) {
    return ZeroUnless(Call("GreaterEqual", b.x, b.y), b.gradient);
  }
  static Value GradientOfY(const Backward& b) {
    return ZeroWhere(Call("GreaterEqual", b.x, b.y), b.gradient);
  }
};

struct Minimum : Smaller {
  static Value GradientOfX(const Backward& b) {
    return ZeroUnless(Call("LessEqual", b.x, b.y), b.gradient);
  }
  static Value GradientOfY(const Backward& b) {
    return ZeroWhere(Call("LessEqual", b.x, b.y), b.gradient);
  }
};

struct SquaredDifference {
  static constexpr DTypeSet kTypes = kInexactTypes | kIndexTypes;
  static constexpr auto kFloatLoop = &ElementLoops::squared_difference;
  template <typename T>
  T operator()(T x, T y) const {
    const T difference = Sub()(x, y);
    return Times()(Conj(difference), difference);
  }
  static Value GradientOfX(const Backward& b) { return 2 * b.gradient * (b.x - b.y); }
  static Value GradientOfY(const Backward& b) { return -GradientOfX(b); }
};

struct Pow {
  static constexpr DTypeSet kTypes = kInexactTypes | kSignedTypes;
  static constexpr float kCost = 40;
  static constexpr char kRefusal[] = "Integers to negative integer powers are not allowed";
  static bool Accepts(int64_t exponent) { return exponent >= 0; }
  template <typename T>
  T operator()(T x, T y) const {
    if constexpr (std::is_integral_v<T>) {
      T power = 1;
      for (; y > 0; y /= 2, x = Times()(x, x)) {
        if (y % 2 != 0) power = Times()(power, x);
      }
      return power;
    } else {
      return y == T{0} ? T{1} : std::pow(x, y);
    }
  }
  static Value GradientOfX(const Backward& b) {
    const Value y = Conjugate(b.y);
    return b.gradient * y * Call("Pow", Conjugate(b.x), y - 1);
  }
  // Zero where x has no logarithm.
  static Value GradientOfY(const Backward& b) {
    const Value x = Conjugate(b.x);
    const Value has_log =
        Call(kComplexTypes.contains(x.type()) ? "NotEqual" : "Greater", x, ScalarLike(x, 0));
    const Value log = Call("Log", Call("SelectV2", has_log, x, ScalarLike(x, 1)));
    return b.gradient * Conjugate(b.result) * log;
  }
};

constexpr OpEntry kOps[] = {
    Binary<Add>("Add",
                "T: {bfloat16, half, float, double, uint8, int8, int16, int32, int64, complex64, "
                "complex128, string}"),
    Binary<Add>("AddV2", kArithmeticAttr, kCommutative | kAggregate),
    Binary<Sub>("Sub", kArithmeticAttr),
    Binary<Mul>("Mul", kArithmeticAttr, kCommutative),
    Binary<MulNoNan>("MulNoNan", kInexactAttr),
    Binary<Maximum>("Maximum", kRealAttr),
    Binary<Minimum>("Minimum", kRealAttr),
    Binary<SquaredDifference>(
        "SquaredDifference",
        "T: {bfloat16, half, float, double, int32, int64, complex64, complex128}", kCommutative),
    Binary<Pow>(
        "Pow",
        "T: {bfloat16, float, half, double, int8, int16, int32, int64, complex64, complex128}"),
};
RN_REGISTER_OPS(kOps);

}  // namespace

ElementFunction PlusFor(DType type) { return FunctionFor<Add>(type); }
ElementFunction TimesFor(DType type) { return FunctionFor<Mul>(type); }
ElementFunction LargerFor(DType type) { return FunctionFor<Maximum>(type); }
ElementFunction SmallerFor(DType type) { return FunctionFor<Minimum>(type); }

}  // namespace runnel::math
