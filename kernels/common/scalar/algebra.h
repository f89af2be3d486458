// Differences, powers, signs, rounding, roots, quotients and conversions of scalars.
#pragma once

#include <cmath>

#include "kernels/common/scalar/combiners.h"

namespace runnel::scalar {

struct Sub {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x, T y) const {
    return static_cast<T>(Wrapping(x) - Wrapping(y));
  }
};

struct MulNoNan {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x, T y) const {
    return y == T{0} ? T{0} : Times()(x, y);
  }
};

struct SquaredDifference {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x, T y) const {
    const T difference = Sub()(x, y);
    return Times()(Conj(difference), difference);
  }
};

struct Pow {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x, T y) const {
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
};

struct Neg {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x) const {
    return static_cast<T>(-Wrapping(x));
  }
};

struct Abs {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x) const {
    if constexpr (std::is_integral_v<T>) {
      return x < 0 ? Neg()(x) : x;
    } else {
      return std::abs(x);
    }
  }
};

struct Sign {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x) const {
    if constexpr (Complex<T>) {
      return x == T{0} ? T{0} : x / std::abs(x);
    } else {
      return x != x ? x : static_cast<T>((x > 0) - (x < 0));
    }
  }
};

struct Floor {
  RN_HOST_DEVICE auto operator()(auto x) const { return std::floor(x); }
};

struct Ceil {
  RN_HOST_DEVICE auto operator()(auto x) const { return std::ceil(x); }
};

// Ties go to the even neighbour.
struct Round {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x) const {
    if constexpr (std::is_integral_v<T>) {
      return x;
    } else {
      return std::rint(x);
    }
  }
};

struct Square {
  RN_HOST_DEVICE auto operator()(auto x) const { return Times()(x, x); }
};

struct Reciprocal {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x) const {
    return T{1} / x;
  }
};

struct ReciprocalGrad {
  RN_HOST_DEVICE auto operator()(auto y, auto dy) const { return -dy * Conj(y * y); }
};

struct Sqrt {
  RN_HOST_DEVICE auto operator()(auto x) const { return std::sqrt(x); }
};

struct SqrtGrad {
  template <typename T>
  RN_HOST_DEVICE T operator()(T y, T dy) const {
    return T{0.5} * dy / Conj(y);
  }
};

struct Rsqrt {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x) const {
    return T{1} / std::sqrt(x);
  }
};

struct RsqrtGrad {
  template <typename T>
  RN_HOST_DEVICE T operator()(T y, T dy) const {
    return T{-0.5} * (dy * Conj(y)) * Conj(y * y);
  }
};

// Dividing the lowest integer by -1 would trap, so that divisor is handled apart.
template <typename T>
RN_HOST_DEVICE bool IsMinusOne(T y) {
  return std::is_signed_v<T> && y == static_cast<T>(-1);
}

// Whether rounding the quotient down, and not toward zero, makes a difference.
template <typename T>
RN_HOST_DEVICE bool RoundsDown(T truncated_remainder, T y) {
  return truncated_remainder != 0 && (truncated_remainder > 0) != (y > 0);
}

struct Div {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x, T y) const {
    if constexpr (std::is_integral_v<T>) {
      if (IsMinusOne(y)) return static_cast<T>(-Wrapping(x));
    }
    return static_cast<T>(x / y);
  }
};

struct TruncateDiv {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x, T y) const {
    if constexpr (std::is_integral_v<T>) {
      return Div()(x, y);
    } else {
      return std::trunc(x / y);
    }
  }
};

// The remainder has the sign of x.
struct TruncateMod {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x, T y) const {
    if constexpr (std::is_integral_v<T>) {
      return IsMinusOne(y) ? T{0} : static_cast<T>(x % y);
    } else {
      return std::fmod(x, y);
    }
  }
};

struct FloorDiv {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x, T y) const {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(Div()(x, y) - (RoundsDown(TruncateMod()(x, y), y) ? 1 : 0));
    } else {
      return std::floor(x / y);
    }
  }
};

// The remainder has the sign of y.
struct FloorMod {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x, T y) const {
    const T remainder = TruncateMod()(x, y);
    return RoundsDown(remainder, y) ? static_cast<T>(remainder + y) : remainder;
  }
};

struct DivNoNan {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x, T y) const {
    if constexpr (Complex<T>) {  // As in TensorFlow, a product that underflows counts as zero.
      if (Times()(y, Conj(y)) == T{0} || Times()(x, Conj(y)) == T{0}) return T{0};
    }
    return y == T{0} ? T{0} : x / y;
  }
};

struct Xdivy {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x, T y) const {
    return x == T{0} ? T{0} : x / y;
  }
};

struct Clip {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x, T low, T high) const {
    if constexpr (Complex<T>) {
      return {Clip()(x.real(), low.real(), high.real()), Clip()(x.imag(), low.imag(), high.imag())};
    } else {
      return Larger()(Smaller()(x, high), low);
    }
  }
};

// A float that no signed integer can hold becomes the lowest one, as on x86.
template <typename To>
struct ConvertTo {
  template <typename From>
  RN_HOST_DEVICE To operator()(From x) const {
    if constexpr (std::is_floating_point_v<From> && std::is_signed_v<To> &&
                  std::is_integral_v<To>) {
      constexpr To kLowest = std::numeric_limits<To>::min();
      return std::abs(x) < -static_cast<From>(kLowest) ? static_cast<To>(x) : kLowest;
    } else {
      return static_cast<To>(x);
    }
  }
};

}  // namespace runnel::scalar
