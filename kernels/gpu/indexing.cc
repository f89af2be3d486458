// Plans gathers, scatters and the checks of their indices on a GPU.
#include <algorithm>

#include "kernels/common/device/device_routines.h"
#include "kernels/common/movement/gather.h"
#include "kernels/gpu/movement_functors.h"
#include "kernels/gpu/tensors.h"

namespace runnel::gpu {

bool HasIndexOutside(const Tensor& indices, int64_t lowest, int64_t limit) {
  if (indices.num_elements() == 0) return false;
  Device& device = *DeviceOf(indices);
  Tensor own_word;
  Tensor& word = DeferredChecks::Word() != nullptr ? *DeferredChecks::Word() : own_word;
  if (!word.has_value()) word = Tensor::ZerosIn(&device, DType::kInt32, {});
  LaunchIndexCheck(device, {.indices = IndicesOn(device, indices).get(),
                            .count = indices.num_elements(),
                            .lowest = lowest,
                            .limit = limit,
                            .error_word = word.data<int32_t>()});
  return DeferredChecks::IsSet(own_word);
}

void Gather(const Tensor& from, const Tensor& rows, const GatherSizes& sizes, Tensor& to) {
  if (to.num_elements() == 0) return;
  Device& device = *DeviceOf(to);
  const IndicesOn indices(device, rows);
  const int64_t row_bytes = sizes.row_size * static_cast<int64_t>(ElementSize(to.dtype()));
  const int word_size = WordSize(from.bytes(), to.bytes(), row_bytes);
  LaunchGather(device, {.from = from.bytes(),
                        .rows = indices.get(),
                        .to = to.bytes(),
                        .word_size = word_size,
                        .num_words = static_cast<int64_t>(to.byte_size() / word_size),
                        .matrix_rows = sizes.matrix_rows,
                        .matrices_per_batch = Divisor(sizes.matrices_per_batch),
                        .picks = Divisor(sizes.picks),
                        .row_words = Divisor(row_bytes / word_size)});
}

void Scatter(Combiner combiner, const Tensor& updates, const Tensor& rows, int64_t row_size,
             Tensor& target) {
  if (rows.num_elements() == 0 || target.num_elements() == 0) return;
  Device& device = *DeviceOf(target);
  const IndicesOn indices(device, rows);
  const int64_t target_rows = target.num_elements() / row_size;
  const bool may_conflict =
      combiner == Combiner::kAssign && updates.rank() > 0 && rows.num_elements() > 1;
  Tensor winners = may_conflict ? Tensor::In(&device, DType::kInt64, {target_rows}) : Tensor();
  LaunchScatter(device, {.updates = updates.bytes(),
                         .rows = indices.get(),
                         .target = OutputOf(target),
                         .combiner = combiner,
                         .has_one_update = updates.rank() == 0,
                         .keeps_nan = false,
                         .num_updates = SaturatingMul(rows.num_elements(), row_size),
                         .target_rows = target_rows,
                         .row_size = Divisor(row_size),
                         .winners = winners.data<int64_t>()});
}

Tensor RowsOfTuples(const Tensor& indices, int64_t count, int depth, const Shape& shape) {
  Device& device = *DeviceOf(indices);
  if (depth == 0) return Tensor::ZerosIn(&device, DType::kInt64, {count});
  Tensor rows = Tensor::In(&device, DType::kInt64, {count});
  const IndicesOn tuples(device, indices);
  TupleLaunch launch = {
      .tuples = tuples.get(), .rows = rows.data<int64_t>(), .count = count, .depth = depth};
  for (; launch.first_axis < depth; launch.first_axis += launch.num_axes) {
    launch.num_axes = std::min(depth - launch.first_axis, int{TupleLaunch::kMaxAxes});
    std::copy_n(shape.begin() + launch.first_axis, launch.num_axes, launch.dims);
    LaunchTuples(device, launch);
  }
  return rows;
}

}  // namespace runnel::gpu
