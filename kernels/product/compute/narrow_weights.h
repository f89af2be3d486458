// The right operand of narrow products, or the filter of narrow convolutions.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string_view>

#include "core/tensor/object.h"
#include "core/tensor/tensor.h"
#include "kernels/product/compute/narrow_product.h"
#include "kernels/product/compute/weights.h"

namespace runnel {

// Each form is made when it is first needed, and then kept. Thread-safe.
class NarrowWeights final : public Object {
 public:
  static constexpr std::string_view kKind = "set of narrow weights";

  // The values are of one of kNarrowTypes, and not empty. The options have no scales or steps.
  NarrowWeights(Tensor values, Weights::Options options);

  std::string_view kind() const override { return kKind; }
  DType dtype() const { return values_.dtype(); }
  const Shape& shape() const { return values_.shape(); }
  int64_t rows() const { return values_.num_elements() / columns(); }
  int64_t columns() const { return options_.columns; }
  bool transposed() const { return options_.transposed; }
  bool reused() const { return options_.reused; }

  // The kernel for a left operand of the weights' own type. Of integers it takes both 8-bit types.
  const simd::MicroKernel& kernel() const { return kernel_; }

  // The product of `rows` rows of a left operand, of a type that kernel() takes, and the weights.
  void Multiply(int64_t rows, DType left_type, const simd::LeftOperandOf<void>& left,
                const NarrowOutput& output, ThreadPool& pool) const;

  // Half or bfloat16 weights as floats, for the methods that have no narrow form. The first call
  // says whether they will be used often enough to be worth packing.
  const Weights& AsFloats(bool reused) const;

 private:
  Tensor values_;
  Weights::Options options_;
  const simd::MicroKernel& kernel_;

  mutable std::mutex making_;
  mutable std::optional<NarrowPanels> panels_;
  mutable std::optional<Weights> floats_;
};

}  // namespace runnel
