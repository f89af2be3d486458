// What the segment ops' kernels share, on every device.
#pragma once

#include "core/tensor/tensor.h"

namespace runnel::math {

// One more than the last id. INVALID_ARGUMENT if the ids are negative or out of order.
StatusOr<int64_t> CountSortedSegments(const Tensor& ids);

// INVALID_ARGUMENT if an id is too large. Negative ids are allowed.
Status CheckUnsortedIds(const Tensor& ids, int64_t num_segments);

// Of a floating type. The minimum of an unsorted segment without rows is this, and the maximum is
// its negative.
double LargestFinite(DType type);

}  // namespace runnel::math
