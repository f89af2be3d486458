// Vector loops over floats: element-wise functions, reductions and layer normalization.
#pragma once

#include <cstdint>

#include "kernels/simd/dispatch.h"

namespace runnel::simd {

// out[i] = f(x[i], y[i], z[i]) for i below `count`. Operands that f does not take are ignored.
// `out` may be one of the operands. Returns false if f is not defined for some element.
using ElementLoop = bool (*)(const void* x, const void* y, const void* z, void* out, int64_t count);

inline constexpr double kSeluScale = 1.0507009873554804934;
inline constexpr double kSeluAlpha = 1.6732632423543772848;

// Each computes what the op of the same name does.
struct ElementLoops {
  ElementLoop add, subtract, multiply, divide, maximum, minimum, squared_difference;
  ElementLoop negate, abs, square, reciprocal, sqrt, rsqrt, floor, ceil, round;
  ElementLoop exp, expm1, log, log1p, sin, cos, tanh, sigmoid, erf, erfc;
  ElementLoop relu, relu6, elu, selu, softplus, softsign, swish, gelu, approximate_gelu;
  ElementLoop leaky_relu;  // y is the slope.
  ElementLoop relu_grad, sigmoid_grad, tanh_grad;
};

// The two ways to reduce a matrix. `length` is at least 1.
struct ReduceLoops {
  // out[r] combines the `length` elements from in[r * length] on.
  void (*rows)(const void* in, void* out, int64_t num_rows, int64_t length);
  // out[c] combines in[c + i * stride] for i below `length`.
  void (*columns)(const void* in, void* out, int64_t num_columns, int64_t length, int64_t stride);
};

struct ReductionLoops {
  ReduceLoops sum, max, min;  // A NaN wins.
  // For each row, (in - mean) / sqrt(variance + epsilon) * scale + offset. `out` may be `in`.
  void (*layer_norm)(const float* in, const float* scale, const float* offset, float epsilon,
                     float* out, int64_t num_rows, int64_t length);
};

}  // namespace runnel::simd
