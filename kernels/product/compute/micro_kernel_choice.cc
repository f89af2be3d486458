// Matches the descriptions of micro-kernels against types and features.
#include "kernels/product/compute/micro_kernel_choice.h"

namespace runnel {

simd::Element ElementFor(DType type) {
  switch (type) {
    case DType::kHalf:
      return simd::Element::kHalf;
    case DType::kBFloat16:
      return simd::Element::kBFloat16;
    case DType::kInt16:
      return simd::Element::kInt16;
    case DType::kInt8:
      return simd::Element::kInt8;
    default:
      return simd::Element::kUInt8;
  }
}

const simd::MicroKernel* NarrowKernel(DType left, DType right) {
  if (!kNarrowTypes.contains(left) || !kNarrowTypes.contains(right)) return nullptr;
  if (kHalfTypes.contains(left) && left != right) return nullptr;
  for (const simd::MicroKernel& kernel : simd::Loops<simd::MicroKernels>().all) {
    if (simd::ActiveFeatures().Includes(kernel.needs) &&
        kernel.Takes(ElementFor(left), ElementFor(right))) {
      return &kernel;
    }
  }
  return nullptr;
}

}  // namespace runnel
