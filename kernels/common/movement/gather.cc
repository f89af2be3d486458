// Every gather is a choice of rows from each of some matrices.
#include "kernels/common/movement/gather.h"

#include <algorithm>

#include "kernels/common/device/device_routines.h"
#include "kernels/common/movement/run_copier.h"

namespace runnel {
namespace {

void GatherFromMatrices(const Tensor& from, const int64_t* rows, GatherSizes sizes, Tensor& to,
                        ThreadPool& threads) {
  if (to.num_elements() == 0) return;
  const DType type = from.dtype();
  const int64_t row_bytes = sizes.row_size * static_cast<int64_t>(ElementSize(type));
  const double row_cost = 2 + CopyCost(type) * static_cast<double>(sizes.row_size);
  const int64_t num_rows = to.num_elements() / sizes.row_size;
  threads.ParallelFor(num_rows, row_cost, [&](int64_t begin, int64_t end) {
    WithRunCopier(type, sizes.row_size, [&, row_bytes](auto copy) {
      char* target = to.bytes() + begin * row_bytes;
      for (int64_t matrix = begin / sizes.picks; matrix * sizes.picks < end; ++matrix) {
        const char* source = from.bytes() + matrix * sizes.matrix_rows * row_bytes;
        const int64_t* picked = rows + matrix / sizes.matrices_per_batch * sizes.picks;
        const int64_t first = std::max<int64_t>(begin - matrix * sizes.picks, 0);
        const int64_t last = std::min(end - matrix * sizes.picks, sizes.picks);
        for (int64_t i = first; i < last; ++i, target += row_bytes) {
          copy(source + picked[i] * row_bytes, target);
        }
      }
    });
  });
}

}  // namespace

Shape CoordinatesOf(int64_t flat_index, const Shape& shape) {
  Shape coordinates = shape;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    coordinates[axis] = flat_index % shape[axis];
    flat_index /= shape[axis];
  }
  return coordinates;
}

Status CheckIndices(const Tensor& indices, int64_t limit) {
  const std::span<const int64_t> values = indices.flat<int64_t>();
  const auto bad = std::ranges::find_if(values, [limit](int64_t index) {
    return static_cast<uint64_t>(index) >= static_cast<uint64_t>(limit);
  });
  RN_REQUIRE(bad == values.end(), "indices", CoordinatesOf(bad - values.begin(), indices.shape()),
             " = ", *bad, " is not in [0, ", limit, ")");
  return OkStatus();
}

StatusOr<Tensor> CheckedIndices(const Tensor& indices, int64_t limit) {
  const Tensor on_host = gpu::IndicesToCheck(indices, 0, limit);
  if (!on_host.has_value()) return indices;
  Tensor wide = Converted(on_host, DType::kInt64);
  RN_RETURN_IF_ERROR(CheckIndices(wide, limit));
  return wide;
}

void GatherRows(const Tensor& from, std::span<const int64_t> rows, int64_t row_size, Tensor& to,
                ThreadPool& threads) {
  const GatherSizes sizes = {
      .matrices_per_batch = 1, .matrix_rows = 0, .picks = std::ssize(rows), .row_size = row_size};
  GatherFromMatrices(from, rows.data(), sizes, to, threads);
}

Status GatherShape(const Shape& params, const Shape& indices, int64_t& axis, int64_t& batch_dims,
                   Shape& result) {
  RN_REQUIRE(!params.empty(), "params must have rank 1 or more, but is a scalar");
  RN_ASSIGN_OR_RETURN(axis, CanonicalAxis(axis, params.rank()));
  RN_REQUIRE(batch_dims >= -indices.rank() && batch_dims <= indices.rank(), "batch_dims is ",
             batch_dims, ", but indices has shape ", indices);
  if (batch_dims < 0) batch_dims += indices.rank();
  RN_REQUIRE(batch_dims <= axis, "batch_dims (", batch_dims, ") must not exceed axis (", axis, ")");

  result = params.Slice(0, static_cast<int>(axis));
  for (int i = 0; i < batch_dims; ++i) {
    RN_REQUIRE(params[i] == indices[i] || params[i] < 0 || indices[i] < 0, "params of shape ",
               params, " and indices of shape ", indices, " differ in batch dimension ", i);
    result[i] = std::max(params[i], indices[i]);
  }
  result.append(std::span(indices).subspan(batch_dims));
  result.append(std::span(params).subspan(axis + 1));
  return OkStatus();
}

StatusOr<Tensor> Gathered(const Tensor& params, const Tensor& indices, int64_t axis,
                          int64_t batch_dims, ThreadPool& threads) {
  Shape shape;
  RN_RETURN_IF_ERROR(GatherShape(params.shape(), indices.shape(), axis, batch_dims, shape));
  Tensor result = Tensor::In(params.memory(), params.dtype(), shape);
  if (result.num_elements() == 0) return result;

  const auto row_axis = static_cast<int>(axis);
  const auto batch_rank = static_cast<int>(batch_dims);
  RN_ASSIGN_OR_RETURN(const Tensor rows, CheckedIndices(indices, params.dim(row_axis)));
  const GatherSizes sizes = {.matrices_per_batch = params.shape().Product(batch_rank, row_axis),
                             .matrix_rows = params.dim(row_axis),
                             .picks = indices.shape().Product(batch_rank),
                             .row_size = params.shape().Product(row_axis + 1)};
  if (result.memory() != nullptr) {
    gpu::Gather(params, rows, sizes, result);
  } else {
    GatherFromMatrices(params, rows.data<int64_t>(), sizes, result, threads);
  }
  return result;
}

}  // namespace runnel
