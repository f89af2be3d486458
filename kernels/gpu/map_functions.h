// The functions of scalars that a step of an element-wise program can apply. Truth is 1 or 0.
#pragma once

#include <cmath>
#include <functional>
#include <type_traits>

#include "kernels/common/device/type_list.h"
#include "kernels/common/scalar/activation.h"
#include "kernels/common/scalar/algebra.h"
#include "kernels/common/scalar/transcendental.h"

namespace runnel::gpu {

// Reading and writing do the converting.
struct Unchanged {
  RN_DEVICE auto operator()(auto x) const { return x; }
};

struct IsNonZero {
  RN_DEVICE bool operator()(auto x) const { return x != 0; }
};

struct Choose {
  RN_DEVICE auto operator()(auto condition, auto x, auto y) const { return condition != 0 ? x : y; }
};

struct IsNan {
  RN_DEVICE bool operator()(float x) const { return std::isnan(x); }
};

struct IsInf {
  RN_DEVICE bool operator()(float x) const { return std::isinf(x); }
};

struct IsFinite {
  RN_DEVICE bool operator()(float x) const { return std::isfinite(x); }
};

// Each list continues the one before it, and has a kernel of its own. The rare functions need so
// many registers that they would slow down the common ones.
using IntegerFunctions =
    TypeList<Unchanged, IsNonZero, Choose, scalar::Plus, scalar::Sub, scalar::Times, scalar::Larger,
             scalar::Smaller, scalar::Clip, scalar::SquaredDifference, scalar::Square, scalar::Neg,
             scalar::Abs, scalar::Sign, scalar::Relu, scalar::ReluGrad, scalar::Relu6,
             scalar::Relu6Grad, std::equal_to<>, std::not_equal_to<>, std::less<>,
             std::less_equal<>, std::greater<>, std::greater_equal<>, std::logical_and<>,
             std::logical_or<>, std::logical_not<>>;

using CommonFunctions =
    IntegerFunctions::With<scalar::Div, scalar::Reciprocal, scalar::Sqrt, scalar::Rsqrt,
                           scalar::Exp, scalar::Log, scalar::Tanh, scalar::TanhGrad,
                           scalar::Sigmoid, scalar::SigmoidGrad, scalar::Swish, scalar::Gelu,
                           scalar::ApproximateGelu, scalar::Erf, scalar::LeakyRelu,
                           scalar::LeakyReluGrad, scalar::Floor>;

using AllFunctions = CommonFunctions::With<
    IsNan, IsInf, IsFinite, scalar::Ceil, scalar::Round, scalar::Pow, scalar::MulNoNan,
    scalar::DivNoNan, scalar::Xdivy, scalar::FloorDiv, scalar::FloorMod, scalar::TruncateDiv,
    scalar::TruncateMod, scalar::ReciprocalGrad, scalar::SqrtGrad, scalar::RsqrtGrad, scalar::Expm1,
    scalar::Log1p, scalar::Xlogy, scalar::Xlog1py, scalar::Sin, scalar::Cos, scalar::Tan,
    scalar::Asin, scalar::Acos, scalar::Atan, scalar::Atan2, scalar::Sinh, scalar::Cosh,
    scalar::Asinh, scalar::Acosh, scalar::Atanh, scalar::Erfc, scalar::Elu, scalar::EluGrad,
    scalar::Selu, scalar::SeluGrad, scalar::Softplus, scalar::SoftplusGrad, scalar::Softsign,
    scalar::SoftsignGrad>;

template <typename F>
inline constexpr int kArityOf = std::is_invocable_v<F, float>          ? 1
                                : std::is_invocable_v<F, float, float> ? 2
                                                                       : 3;

}  // namespace runnel::gpu
