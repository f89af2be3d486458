// The base of element-wise functions that are written once, for double.
#pragma once

#include <concepts>
#include <limits>

#include "core/tensor/dtype.h"

namespace runnel::math {

inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

template <auto kFunction>
struct InDouble {
  static constexpr DTypeSet kTypes = kFloatAndDouble;
  static constexpr float kCost = 100;

  template <typename T, typename... Others>
    requires std::invocable<decltype(kFunction), T, Others...>
  T operator()(T x, Others... others) const {
    return static_cast<T>(kFunction(x, others...));
  }
};

}  // namespace runnel::math
