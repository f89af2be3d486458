// Packs or widens narrow weights on first need.
#include "kernels/product/compute/narrow_weights.h"

#include <utility>

#include "kernels/product/compute/micro_kernel_choice.h"
#include "kernels/product/compute/working_type.h"

namespace runnel {

NarrowWeights::NarrowWeights(Tensor values, Weights::Options options)
    : values_(std::move(values)),
      options_(std::move(options)),
      kernel_(*NarrowKernel(values_.dtype(), values_.dtype())) {}

void NarrowWeights::Multiply(int64_t rows, DType left_type, const simd::LeftOperandOf<void>& left,
                             const NarrowOutput& output, ThreadPool& pool) const {
  const int64_t depth = this->rows();
  NarrowProduct product = {.kernel = &kernel_,
                           .rows = rows,
                           .left_type = left_type,
                           .left = left,
                           .right_type = dtype(),
                           .right = {values_.bytes(), depth, columns(),
                                     transposed() ? 1 : columns(), transposed() ? depth : 1},
                           .output = output,
                           .output_stride = columns()};
  // Most of a panel for very few columns would be padding, and not worth keeping.
  if (reused() && columns() > kMaxNarrowColumns) {
    const std::scoped_lock lock(making_);
    if (!panels_) panels_ = NarrowPanels::Pack(kernel_, dtype(), product.right);
    product.packed_right = &*panels_;
  }
  runnel::Multiply(product, pool);
}

const Weights& NarrowWeights::AsFloats(bool reused) const {
  const std::scoped_lock lock(making_);
  if (!floats_) {
    floats_.emplace(
        ConvertedQuickly(values_, DType::kFloat),
        Weights::Options{.columns = columns(), .transposed = transposed(), .reused = reused});
  }
  return *floats_;
}

}  // namespace runnel
