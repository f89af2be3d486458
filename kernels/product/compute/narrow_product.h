// Products of half, bfloat16 or small integers. The operands are converted block by block, as they
// are packed for a micro-kernel.
#pragma once

#include <cstdint>

#include "core/base/thread_pool.h"
#include "core/tensor/tensor.h"
#include "kernels/simd/product/micro_kernel.h"
#include "kernels/simd/product/narrow_epilogue.h"

namespace runnel {

// A right operand that was packed for many products.
struct NarrowPanels {
  // `matrix` holds elements of `type`, which `kernel` takes.
  static NarrowPanels Pack(const simd::MicroKernel& kernel, DType type,
                           const simd::MatrixOf<void>& matrix);

  Tensor words;
  Tensor
      corrections;  // Where the kernel offsets its left operand, what undoes that in each column.
};

// Where results go, and what becomes of them first.
struct NarrowOutput {
  DType type = DType::kInvalid;  // That of the kernel's sums, or for floats also half or bfloat16.
  void* data = nullptr;
  // These two are only for half and bfloat16. The residual may be the output.
  simd::NarrowEpilogue epilogue;
  bool truncates = false;  // Whether a sum is first cut short to a bfloat16.

  // The part of the output that starts `offset` elements in, in this column.
  NarrowOutput At(int64_t offset, int64_t column) const;

  // Stores float sums, which it may overwrite, as rows of half or bfloat16 that are `stride` apart.
  void Finish(float* sums, int64_t rows, int64_t columns, int64_t stride) const;
};

// output = left * right, where the depth is not zero.
struct NarrowProduct {
  const simd::MicroKernel* kernel = nullptr;  // It takes both types.
  int64_t rows = 0;
  DType left_type = DType::kInvalid;
  simd::LeftOperandOf<void> left;
  DType right_type = DType::kInvalid;
  simd::MatrixOf<void> right;
  const NarrowPanels* packed_right = nullptr;  // If not null, this is read instead of right.data.
  NarrowOutput output;
  int64_t output_stride = 0;
};

void Multiply(const NarrowProduct& product, ThreadPool& pool);

}  // namespace runnel
