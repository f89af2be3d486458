#include "kernels/array/index_tuples.h"

#include "kernels/common/device/device_routines.h"
#include "kernels/common/movement/gather.h"

namespace runnel {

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
  const Tensor wide = Converted(indices.MovedTo(nullptr), DType::kInt64);
  const int64_t* dims = shape.data();
  Tensor rows(DType::kInt64, {count});
  for (int64_t i = 0; i < count; ++i) {
    const std::span<const int64_t> tuple(wide.data<int64_t>() + i * depth, depth);
    int64_t row = 0;
    for (int axis = 0; axis < depth && row >= 0; ++axis) {
      row = tuple[axis] >= 0 && tuple[axis] < dims[axis] ? row * dims[axis] + tuple[axis] : -1;
    }
    if (row < 0 && !ignore_bad) [[unlikely]] {
      const Shape position = CoordinatesOf(i * depth, indices.shape());
      return InvalidArgument("indices", position.Slice(0, std::max(position.rank() - 1, 1)), " = ",
                             Shape(tuple), " does not index into the shape ", shape);
    }
    rows.data<int64_t>()[i] = row;
  }
  return rows;
}

}  // namespace runnel
