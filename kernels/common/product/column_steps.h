// Shifts and scales of each column of a product: folded into its weights, or applied in order.
#pragma once

#include <string>

#include "core/base/function_ref.h"
#include "core/base/thread_pool.h"
#include "core/tensor/tensor.h"
#include "kernels/simd/product/loops.h"

namespace runnel {

struct ColumnSteps {
  static constexpr char kAdd = '+';
  static constexpr char kMultiply = '*';
  static constexpr char kDivide = '/';

  std::string operations;  // One of those three for each step.
  Tensor operands;         // Floats, [steps, columns].

  bool empty() const { return operations.empty(); }
};

// Sets a scale and a bias for each column such that x * (weights * scales) + bias is, but for
// rounding, the result of the steps on x * weights. Returns false, leaving them unspecified, if
// that would not hold: a scale or a scaled weight would leave the normal floats, or a shift cancels
// a large one before it, which is a way of rounding. `weights` is dense, by rows or by columns.
bool FoldSteps(const simd::Matrix& weights, const ColumnSteps& steps, float* scales, float* bias);

// Fills `output` with epilogue(steps(product)), where compute(e) fills it with e(product). Unless
// there are no steps, the epilogue's residual must not be the output.
void ComputeWithSteps(const ColumnSteps& steps, const simd::Epilogue& epilogue, Tensor& output,
                      ThreadPool& pool, FunctionRef<void(const simd::Epilogue&)> compute);

}  // namespace runnel
