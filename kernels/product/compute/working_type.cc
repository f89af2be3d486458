// Conversions to and from working types.
#include "kernels/product/compute/working_type.h"

#include "kernels/simd/convert/loops.h"

namespace runnel {
namespace {

const simd::NarrowFloatLoops& LoopsOf(DType type) {
  const auto& loops = simd::Loops<simd::ConversionLoops>();
  return type == DType::kHalf ? loops.half : loops.bfloat16;
}

}  // namespace

void WidenElements(const Tensor& narrow, int64_t begin, int64_t count, float* to) {
  LoopsOf(narrow.dtype()).to_float(narrow.data<uint16_t>() + begin, nullptr, nullptr, to, count);
}

Tensor ConvertedQuickly(const Tensor& tensor, DType type) {
  const bool widens = kHalfTypes.contains(tensor.dtype()) && type == DType::kFloat;
  const bool narrows = tensor.dtype() == DType::kFloat && kHalfTypes.contains(type);
  if (!widens && !narrows) return Converted(tensor, type);
  Tensor result(type, tensor.shape());
  const simd::ElementLoop loop =
      widens ? LoopsOf(tensor.dtype()).to_float : LoopsOf(type).from_float;
  loop(tensor.bytes(), nullptr, nullptr, result.bytes(), tensor.num_elements());
  return result;
}

}  // namespace runnel
