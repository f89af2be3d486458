// Row splits: the offsets at which the rows of a ragged tensor begin, and the end of the last.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/tensor/tensor.h"

namespace runnel {

// INVALID_ARGUMENT unless `splits` is a vector that rises from 0 to `num_values`.
StatusOr<std::vector<int64_t>> ReadRowSplits(const Tensor& splits, int64_t num_values);

// The same for rows that need only lie within the values.
StatusOr<std::vector<int64_t>> ReadRowSplitsWithin(const Tensor& splits, int64_t num_values);

// INVALID_ARGUMENT if `type`, int32 or int64, cannot hold the last split.
StatusOr<Tensor> RowSplitsTensor(DType type, std::span<const int64_t> splits);

int64_t LongestRow(std::span<const int64_t> splits);

}  // namespace runnel
