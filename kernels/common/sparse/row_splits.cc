// Checks and converts row splits.
#include "kernels/common/sparse/row_splits.h"

#include <algorithm>
#include <limits>

namespace runnel {

StatusOr<std::vector<int64_t>> ReadRowSplits(const Tensor& splits, int64_t num_values) {
  RN_ASSIGN_OR_RETURN(std::vector<int64_t> offsets, ReadRowSplitsWithin(splits, num_values));
  RN_REQUIRE(offsets.front() == 0 && offsets.back() == num_values, "row splits must go from 0 to ",
             num_values, ", but go from ", offsets.front(), " to ", offsets.back());
  return offsets;
}

StatusOr<std::vector<int64_t>> ReadRowSplitsWithin(const Tensor& splits, int64_t num_values) {
  RN_REQUIRE(splits.rank() == 1 && splits.dim(0) > 0,
             "row splits must be a vector that is not empty, but have shape ", splits.shape());
  std::vector<int64_t> offsets = IntsAsVector(splits);
  const auto fall = std::ranges::is_sorted_until(offsets);
  RN_REQUIRE(fall == offsets.end(), "row splits must not decrease, but ", *fall, " follows ",
             fall[-1]);
  RN_REQUIRE(offsets.front() >= 0 && offsets.back() <= num_values, "row splits go from ",
             offsets.front(), " to ", offsets.back(), ", but there are ", num_values, " values");
  return offsets;
}

StatusOr<Tensor> RowSplitsTensor(DType type, std::span<const int64_t> splits) {
  RN_REQUIRE(type == DType::kInt64 || splits.back() <= std::numeric_limits<int32_t>::max(),
             "the rows hold ", splits.back(), " values, too many for splits of type ", type);
  return IntTensor(type, {std::ssize(splits)}, splits);
}

int64_t LongestRow(std::span<const int64_t> splits) {
  int64_t longest = 0;
  for (size_t i = 1; i < splits.size(); ++i) longest = std::max(longest, splits[i] - splits[i - 1]);
  return longest;
}

}  // namespace runnel
