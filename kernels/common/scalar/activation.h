// Activation functions of scalars. A backward function takes the gradient, then the activation's
// input or output.
#pragma once

#include <cmath>
#include <numbers>

#include "kernels/common/scalar/combiners.h"
#include "kernels/simd/element/loops.h"

namespace runnel::scalar {

using simd::kSeluAlpha;
using simd::kSeluScale;

struct Relu {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x) const {
    return Larger()(x, T{0});
  }
};

struct ReluGrad {
  template <typename T>
  RN_HOST_DEVICE T operator()(T gradient, T x) const {
    return static_cast<T>(gradient * static_cast<T>(x > 0));
  }
};

struct Relu6 {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x) const {
    return Smaller()(Relu()(x), T{6});
  }
};

struct Relu6Grad {
  template <typename T>
  RN_HOST_DEVICE T operator()(T gradient, T x) const {
    return static_cast<T>(gradient * static_cast<T>((x > 0) & (x < 6)));
  }
};

struct LeakyRelu {
  RN_HOST_DEVICE auto operator()(auto x, auto alpha) const { return x > 0 ? x : x * alpha; }
};

struct LeakyReluGrad {
  RN_HOST_DEVICE auto operator()(auto gradient, auto x, auto alpha) const {
    return gradient * (x > 0 ? 1 : alpha);
  }
};

struct Elu {
  RN_HOST_DEVICE auto operator()(auto x) const { return x < 0 ? std::expm1(x) : x; }
};

struct EluGrad {
  RN_HOST_DEVICE auto operator()(auto gradient, auto y) const {
    return gradient * (y < 0 ? y + 1 : 1);
  }
};

struct Selu {
  template <typename T>
  RN_HOST_DEVICE T operator()(T x) const {
    return T{kSeluScale} * (x < 0 ? T{kSeluAlpha} * std::expm1(x) : x);
  }
};

struct SeluGrad {
  template <typename T>
  RN_HOST_DEVICE T operator()(T gradient, T y) const {
    return gradient * (y < 0 ? y + T{kSeluScale * kSeluAlpha} : T{kSeluScale});
  }
};

struct Softplus {
  RN_HOST_DEVICE auto operator()(auto x) const {
    return Relu()(x) + std::log1p(std::exp(-std::abs(x)));
  }
};

struct SoftplusGrad {
  RN_HOST_DEVICE auto operator()(auto gradient, auto x) const {
    return gradient / (1 + std::exp(-x));
  }
};

struct Softsign {
  RN_HOST_DEVICE auto operator()(auto x) const { return x / (1 + std::abs(x)); }
};

struct SoftsignGrad {
  RN_HOST_DEVICE auto operator()(auto gradient, auto x) const {
    return gradient / ((1 + std::abs(x)) * (1 + std::abs(x)));
  }
};

struct Swish {
  RN_HOST_DEVICE float operator()(float x) const { return x / (1 + std::exp(-x)); }
};

struct Gelu {
  RN_HOST_DEVICE float operator()(float x) const {
    return x * 0.5F * std::erfc(x * (-1 / std::numbers::sqrt2_v<float>));
  }
};

// x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 x^3))) / 2.
struct ApproximateGelu {
  RN_HOST_DEVICE float operator()(float x) const {
    constexpr float kScale = -2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
    return x / (1 + std::exp(kScale * x * (1 + 0.044715F * x * x)));
  }
};

}  // namespace runnel::scalar
