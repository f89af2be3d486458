// The associative functions of two scalars, each with the value that changes nothing.
#pragma once

#include <complex>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "kernels/common/device/portable.h"

namespace runnel::scalar {

template <typename T>
concept Complex = requires(T x) { x.imag(); };

// `x` in a type whose arithmetic wraps around, where that of a signed integer would be undefined.
template <typename T>
RN_HOST_DEVICE constexpr auto Wrapping(T x) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>>(x);
  } else {
    return x;
  }
}

template <typename T>
RN_HOST_DEVICE T Conj(T x) {
  if constexpr (Complex<T>) {
    return std::conj(x);
  } else {
    return x;
  }
}

struct Plus {
  template <typename T>
  static constexpr T kIdentity = T{0};
  template <typename T>
  RN_HOST_DEVICE T operator()(T x, T y) const {
    return static_cast<T>(Wrapping(x) + Wrapping(y));
  }
};

struct Times {
  template <typename T>
  static constexpr T kIdentity = T{1};
  template <typename T>
  RN_HOST_DEVICE T operator()(T x, T y) const {
    if constexpr (Complex<T>) {  // The operator calls a slow routine to sort out infinities.
      return {x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()};
    } else {
      return static_cast<T>(Wrapping(x) * Wrapping(y));
    }
  }
};

// In these two a NaN wins.
struct Larger {
  template <typename T>
  static constexpr T kIdentity =
      std::is_integral_v<T> ? std::numeric_limits<T>::min() : -std::numeric_limits<T>::infinity();
  template <typename T>
  RN_HOST_DEVICE T operator()(T x, T y) const {
    return x < y || y != y ? y : x;
  }
};

struct Smaller {
  template <typename T>
  static constexpr T kIdentity =
      std::is_integral_v<T> ? std::numeric_limits<T>::max() : std::numeric_limits<T>::infinity();
  template <typename T>
  RN_HOST_DEVICE T operator()(T x, T y) const {
    return y < x || y != y ? y : x;
  }
};

}  // namespace runnel::scalar
