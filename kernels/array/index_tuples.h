// The indices of GatherNd and ScatterNd, whose last axis holds coordinates.
#pragma once

#include <cstdint>

#include "core/op/attr.h"

namespace runnel {

// The attr `bad_indices_policy`: whether tuples outside the tensor are ignored and not errors.
StatusOr<bool> IgnoresBadIndices(const AttrMap& attrs);

// Reads `indices` as `count` tuples of `depth` coordinates into the first axes of `shape`. The
// result is an int64 vector of row numbers, with -1 for an ignored tuple. It is in the memory of
// `indices`.
StatusOr<Tensor> RowsOfTuples(const Tensor& indices, int64_t count, int depth, const Shape& shape,
                              bool ignore_bad);

}  // namespace runnel
