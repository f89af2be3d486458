// The larger and the smaller of two vectors, where a NaN on either side wins.
#pragma once

#include "kernels/simd/vector.h"

namespace runnel::simd {

RUNNEL_INLINE Vec MaxOrNan(Vec a, Vec b) { return b != b ? b : Max(a, b); }
RUNNEL_INLINE Vec MinOrNan(Vec a, Vec b) { return b != b ? b : Min(a, b); }

}  // namespace runnel::simd
