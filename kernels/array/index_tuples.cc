#include "kernels/array/index_tuples.h"

#include "kernels/common/device/device_routines.h"
#include "kernels/common/movement/gather.h"

namespace runnel {
namespace {

// Returns whether all tuples are inside. The row of one that is not is -1.
template <typename Index, size_t kDepth>
bool FindRows(const Index* tuples, std::span<const int64_t, kDepth> dims, std::span<int64_t> rows) {
  // Pairs are the commonest, and their loop unrolls.
  if (kDepth == std::dynamic_extent && dims.size() == 2) {
    const int64_t sides[] = {dims[0], dims[1]};
    return FindRows(tuples, std::span(sides), rows);
  }
  bool all_fit = true;
  for (int64_t& row : rows) {
    uint64_t flat = 0;
    bool fits = true;
    for (const int64_t dim : dims) {
      const auto coordinate = static_cast<uint64_t>(int64_t{*tuples++});
      fits &= coordinate < static_cast<uint64_t>(dim);
      flat = flat * dim + coordinate;
    }
    row = fits ? static_cast<int64_t>(flat) : -1;
    all_fit &= fits;
  }
  return all_fit;
}

}  // namespace

StatusOr<bool> IgnoresBadIndices(const AttrMap& attrs) {
  const std::string& policy = attrs["bad_indices_policy"].AsString();
  RN_REQUIRE(policy.empty() || policy == "DEFAULT" || policy == "ERROR" || policy == "IGNORE",
             "bad_indices_policy must be DEFAULT, ERROR or IGNORE, but is '", policy, "'");
  return policy == "IGNORE";
}

StatusOr<Tensor> RowsOfTuples(const Tensor& indices, int64_t count, int depth, const Shape& shape,
                              bool ignore_bad) {
  if (indices.memory() != nullptr) {
    Tensor rows = gpu::RowsOfTuples(indices, count, depth, shape);
    if (ignore_bad || !gpu::HasIndexOutside(rows, 0, INT64_MAX)) return rows;
  }
  Tensor given = indices.MovedTo(nullptr);
  if (given.dtype() != DType::kInt32) given = Converted(given, DType::kInt64);
  Tensor rows(DType::kInt64, {count});
  const std::span<const int64_t> dims(shape.data(), depth);
  const bool all_fit = given.dtype() == DType::kInt32
                           ? FindRows(given.data<int32_t>(), dims, rows.flat<int64_t>())
                           : FindRows(given.data<int64_t>(), dims, rows.flat<int64_t>());
  if (all_fit || ignore_bad) return rows;
  const int64_t first =
      (std::ranges::find(rows.flat<int64_t>(), -1) - rows.flat<int64_t>().begin()) * depth;
  const Shape position = CoordinatesOf(first, indices.shape());
  return InvalidArgument("indices", position.Slice(0, std::max(position.rank() - 1, 1)), " = ",
                         IntsAsShape(given.View(first, {depth})), " does not index into the shape ",
                         shape);
}

}  // namespace runnel
