// Exponentials, logarithms, and the trigonometric, hyperbolic and error functions of scalars.
#pragma once

#include <cmath>

#include "kernels/common/scalar/combiners.h"

namespace runnel::scalar {

struct Exp {
  RN_HOST_DEVICE auto operator()(auto x) const { return std::exp(x); }
};

struct Expm1 {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x) const {
    if constexpr (Complex<T>) {  // cos(b) - 1 is written as -2 sin(b / 2)^2, not to cancel.
      const auto growth = std::expm1(x.real());
      const auto half_sine = std::sin(x.imag() / 2);
      return {growth - 2 * (growth + 1) * half_sine * half_sine, (growth + 1) * std::sin(x.imag())};
    } else {
      return std::expm1(x);
    }
  }
};

struct Log {
  RN_HOST_DEVICE auto operator()(auto x) const { return std::log(x); }
};

struct Log1p {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x) const {
    if constexpr (Complex<T>) {
      if (!(std::abs(x) < 0.5)) return std::log(T{1} + x);
      return {std::log1p(2 * x.real() + std::norm(x)) / 2, std::atan2(x.imag(), 1 + x.real())};
    } else {
      return std::log1p(x);
    }
  }
};

struct Xlogy {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x, T y) const {
    return x == T{0} ? T{0} : x * std::log(y);
  }
};

struct Xlog1py {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x, T y) const {
    return x == T{0} ? T{0} : x * Log1p()(y);
  }
};

struct Sin {
  RN_HOST_DEVICE auto operator()(auto x) const { return std::sin(x); }
};

struct Cos {
  RN_HOST_DEVICE auto operator()(auto x) const { return std::cos(x); }
};

struct Tan {
  RN_HOST_DEVICE auto operator()(auto x) const { return std::tan(x); }
};

struct Asin {
  RN_HOST_DEVICE auto operator()(auto x) const { return std::asin(x); }
};

struct Acos {
  RN_HOST_DEVICE auto operator()(auto x) const { return std::acos(x); }
};

struct Atan {
  RN_HOST_DEVICE auto operator()(auto x) const { return std::atan(x); }
};

struct Atan2 {
  RN_HOST_DEVICE auto operator()(auto rise, auto run) const { return std::atan2(rise, run); }
};

struct Sinh {
  RN_HOST_DEVICE auto operator()(auto x) const { return std::sinh(x); }
};

struct Cosh {
  RN_HOST_DEVICE auto operator()(auto x) const { return std::cosh(x); }
};

struct Tanh {
  RN_HOST_DEVICE auto operator()(auto x) const { return std::tanh(x); }
};

// Unlike the other backward ops, this one and SigmoidGrad leave conjugating to their caller.
struct TanhGrad {
  template <typename T>
  RN_HOST_DEVICE T operator()(T y, T dy) const {
    return dy * (T{1} - y * y);
  }
};

struct Sigmoid {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x) const {
    return T{1} / (T{1} + std::exp(-x));
  }
};

struct SigmoidGrad {
  template <typename T>
  RN_HOST_DEVICE T operator()(T y, T dy) const {
    return dy * y * (T{1} - y);
  }
};

struct Asinh {
  RN_HOST_DEVICE auto operator()(auto x) const { return std::asinh(x); }
};

struct Acosh {
  RN_HOST_DEVICE auto operator()(auto x) const { return std::acosh(x); }
};

struct Atanh {
  RN_HOST_DEVICE auto operator()(auto x) const { return std::atanh(x); }
};

struct Erf {
  RN_HOST_DEVICE auto operator()(auto x) const { return std::erf(x); }
};

struct Erfc {
  RN_HOST_DEVICE auto operator()(auto x) const { return std::erfc(x); }
};

}  // namespace runnel::scalar
