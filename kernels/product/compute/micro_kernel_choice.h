// Chooses the micro-kernel for the types of a product, among those that this processor runs.
#pragma once

#include "core/tensor/dtype.h"
#include "kernels/simd/product/micro_kernel.h"

namespace runnel {

inline const simd::MicroKernel& FloatKernel() {
  return simd::Loops<simd::MicroKernels>().of_floats;
}

// The types that micro-kernels pack their operands from.
inline constexpr DTypeSet kNarrowIntegerTypes = {DType::kInt8, DType::kUInt8, DType::kInt16};
inline constexpr DTypeSet kNarrowTypes = kHalfTypes | kNarrowIntegerTypes;

// `type` is one of kNarrowTypes.
simd::Element ElementFor(DType type);

// The fastest kernel for narrow operands, or null unless they are both integers or have one type.
const simd::MicroKernel* NarrowKernel(DType left, DType right);

}  // namespace runnel
