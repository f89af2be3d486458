// Reductions and scans of a device's tensors of float, half or int64.
#pragma once

#include "kernels/array/combiner.h"
#include "kernels/common/iteration/reduce.h"
#include "kernels/gpu/reduction_functors.h"

namespace runnel::gpu {

struct Reduction {
  Combiner combiner = Combiner::kAdd;  // Or kMul, kMin or kMax; the last two take bool as well.
  bool squares = false;                // Each element, first.
  int64_t divisor = 1;                 // Of each result. Not zero for integers.
  bool takes_root = false;             // Last.
};

// Fills `result`, which has an element for each position along the other axes. It may be float
// where `x` is half. Long axes are reduced in a tree, and halves are rounded once.
void Reduce(const Reduction& reduction, const Tensor& x, const math::AxisSet& axes, Tensor& result);

// Fills `result`, which is like `x`, with the running results along `axis`.
void Scan(Combiner combiner, bool is_exclusive, bool is_reversed, const Tensor& x, int axis,
          Tensor& result);

// `x` as strips along `axis`.
Strips StripsOf(const Tensor& x, int axis);

}  // namespace runnel::gpu
