// Conversions for the two 8-bit floating-point types that models quantize to.
#pragma once

#include "core/tensor/tensor.h"

namespace runnel::math {

inline constexpr DTypeSet kFloat8Types = {DType::kFloat8E5M2, DType::kFloat8E4M3FN};

// Like Converted, but either type may be one of kFloat8Types. Rounds to nearest, ties to even. What
// is too large becomes infinity, or NaN in float8_e4m3fn, which has no infinity.
Tensor ConvertedWithFloat8(const Tensor& tensor, DType type);

}  // namespace runnel::math
