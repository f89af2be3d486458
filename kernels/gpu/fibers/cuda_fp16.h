// CUDA's conversions of half, for the fibers.
#pragma once

#include <bit>
#include <cstdint>

#include "core/tensor/half.h"

// NOLINTBEGIN: these are CUDA's names.
inline runnel::Half __ushort_as_half(uint16_t bits) { return std::bit_cast<runnel::Half>(bits); }
inline uint16_t __half_as_ushort(runnel::Half x) { return x.bits; }
inline float __half2float(runnel::Half x) { return x; }
inline runnel::Half __float2half_rn(float x) { return runnel::Half(x); }
// NOLINTEND
