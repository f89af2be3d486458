// Combines a tensor's elements along some of its axes.
#pragma once

#include <bitset>

#include "core/base/thread_pool.h"
#include "core/tensor/tensor.h"

namespace runnel::math {

enum class Reduction : uint8_t { kSum, kProduct, kMax, kMin };

using AxisSet = std::bitset<kMaxRank>;

// Reduces `x` along `axes`. `shape` is that of the result, with or without ones for those axes.
// Sums and products take any type in kArithmeticTypes; extrema take kOrderedTypes, quantized types
// and bool. Long axes are reduced in a tree, so the error of a sum barely grows with its length,
// and the result does not depend on the number of threads.
StatusOr<Tensor> Reduce(Reduction reduction, const Tensor& x, const AxisSet& axes,
                        const Shape& shape, ThreadPool& threads);

// A tensor full of the result of reducing nothing.
StatusOr<Tensor> FilledWithIdentity(Reduction reduction, DType type, const Shape& shape);

}  // namespace runnel::math
