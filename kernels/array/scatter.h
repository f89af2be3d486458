// Combining slices into a tensor by index.
#pragma once

#include <cstdint>
#include <span>

#include "core/tensor/tensor.h"
#include "kernels/array/combiner.h"

namespace runnel {

// The element types that ScatterRows can combine. Empty means all.
constexpr DTypeSet CombinedTypes(Combiner combiner) {
  if (combiner == Combiner::kAssign) return {};
  if (combiner == Combiner::kAdd) return kNumberTypes | DTypeSet{DType::kBool, DType::kString};
  return combiner == Combiner::kMin || combiner == Combiner::kMax ? kRealTypes : kNumberTypes;
}

// Combines row i of `updates` into row rows[i] of `target`, in order, where a row is `row_size`
// elements. Scalar `updates` stand for every element. Negative rows are skipped, and the others
// are not checked. A failure leaves `target` as it was.
Status ScatterRows(Combiner combiner, const Tensor& updates, std::span<const int64_t> rows,
                   int64_t row_size, Tensor& target);

}  // namespace runnel
