// The associative functions of two scalars, which element-wise ops, reductions, scans and segment
// ops share.
#pragma once

#include <limits>
#include <type_traits>

#include "kernels/math/elementwise.h"

namespace runnel::math {

// `x` in a type whose arithmetic wraps around, where that of a signed integer would be undefined.
template <typename T>
constexpr auto Wrapping(T x) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>>(x);
  } else {
    return x;
  }
}

template <typename T>
T Conj(T x) {
  if constexpr (kIsComplex<T>) {
    return std::conj(x);
  } else {
    return x;
  }
}

struct Plus {
  static constexpr DTypeSet kTypes = kArithmeticTypes;
  static constexpr auto kFloatLoop = &ElementLoops::add;
  template <typename T>
  static constexpr T kIdentity = T{0};
  template <typename T>
  T operator()(T x, T y) const {
    return static_cast<T>(Wrapping(x) + Wrapping(y));
  }
};

struct Times {
  static constexpr DTypeSet kTypes = kArithmeticTypes;
  static constexpr auto kFloatLoop = &ElementLoops::multiply;
  template <typename T>
  static constexpr T kIdentity = T{1};
  template <typename T>
  T operator()(T x, T y) const {
    if constexpr (kIsComplex<T>) {  // The operator calls a slow routine to sort out infinities.
      return {x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()};
    } else {
      return static_cast<T>(Wrapping(x) * Wrapping(y));
    }
  }
};

// In these two a NaN wins.
struct Larger {
  static constexpr DTypeSet kTypes = kOrderedTypes;
  static constexpr auto kFloatLoop = &ElementLoops::maximum;
  template <typename T>
  static constexpr T kIdentity =
      std::is_integral_v<T> ? std::numeric_limits<T>::min() : -std::numeric_limits<T>::infinity();
  template <typename T>
  T operator()(T x, T y) const {
    return x < y || y != y ? y : x;
  }
};

struct Smaller {
  static constexpr DTypeSet kTypes = kOrderedTypes;
  static constexpr auto kFloatLoop = &ElementLoops::minimum;
  template <typename T>
  static constexpr T kIdentity =
      std::is_integral_v<T> ? std::numeric_limits<T>::max() : std::numeric_limits<T>::infinity();
  template <typename T>
  T operator()(T x, T y) const {
    return y < x || y != y ? y : x;
  }
};

// Their loops, compiled once, in arithmetic.cc.
ElementFunction PlusFor(DType type);
ElementFunction TimesFor(DType type);
ElementFunction LargerFor(DType type);
ElementFunction SmallerFor(DType type);

}  // namespace runnel::math
