// Plans the passes of a reduction or a scan, so that each has work for the whole GPU.
#include "kernels/gpu/reduce.h"

#include <algorithm>

#include "kernels/gpu/tensors.h"

namespace runnel::gpu {
namespace {

DType PartialType(DType type) { return kHalfTypes.contains(type) ? DType::kFloat : type; }

// How many of a strip's elements one group or thread combines.
int64_t PartLength(const Strips& strips) {
  constexpr int64_t kForGroup = 4096;
  if (strips.AreRows()) return strips.length > 2 * kForGroup ? kForGroup : strips.length;
  constexpr int64_t kThreadsThatFillDevice = 1 << 17;
  constexpr int64_t kFewestForThread = 32;
  constexpr int64_t kMostForThread = 256;
  const int64_t share = strips.outer * strips.length * strips.inner / kThreadsThatFillDevice;
  const int64_t length = std::clamp(share, kFewestForThread, kMostForThread);
  return strips.length > 2 * length ? length : std::max<int64_t>(strips.length, 1);
}

// Reduces `strips` to one element each, in as many passes as that takes.
void ReduceStrips(Reduction reduction, Strips strips, Tensor& result) {
  Device& device = *DeviceOf(result);
  Tensor partial;
  while (true) {
    const int64_t part_length = PartLength(strips);
    ReduceLaunch launch = {.from = strips,
                           .to = OutputOf(result),
                           .combiner = reduction.combiner,
                           .part_length = part_length,
                           .parts = std::max<int64_t>(CeilDiv(strips.length, part_length), 1),
                           .squares = reduction.squares};
    if (launch.parts == 1) {
      launch.divisor = reduction.divisor;
      launch.takes_root = reduction.takes_root;
      return LaunchReduce(device, launch);
    }
    Tensor next = Tensor::In(&device, PartialType(strips.array.type),
                             {strips.outer, launch.parts, strips.inner});
    launch.to = OutputOf(next);
    LaunchReduce(device, launch);
    partial = std::move(next);
    strips = StripsOf(partial, 1);
    reduction.squares = false;
  }
}

}  // namespace

Strips StripsOf(const Tensor& x, int axis) {
  return {InputOf(x), x.shape().Product(0, axis), x.dim(axis), x.shape().Product(axis + 1)};
}

void Reduce(const Reduction& reduction, const Tensor& x, const math::AxisSet& axes,
            Tensor& result) {
  if (result.num_elements() == 0) return;
  if (x.num_elements() == 0 || x.num_elements() == result.num_elements()) {
    const int64_t length = x.num_elements() == 0 ? 0 : 1;
    return ReduceStrips(reduction, {InputOf(x), 1, length, result.num_elements()}, result);
  }

  // Neighbouring axes that are treated alike become one, so kept and reduced ones alternate.
  Shape dims = {1};
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.dim(axis) == 1) continue;
    if (axes[axis] != (dims.rank() % 2 == 0)) dims.push_back(1);
    dims.back() *= x.dim(axis);
  }
  Tensor rest = x.Reshaped(dims);
  Reduction remaining = reduction;
  for (int axis = dims.rank() / 2 * 2 - 1; axis > 1; axis -= 2) {
    dims.erase(axis);
    Tensor next = Tensor::In(x.memory(), PartialType(x.dtype()), dims);
    ReduceStrips({reduction.combiner, remaining.squares}, StripsOf(rest, axis), next);
    remaining.squares = false;
    rest = std::move(next);
  }
  ReduceStrips(remaining, StripsOf(rest, 1), result);
}

void Scan(Combiner combiner, bool is_exclusive, bool is_reversed, const Tensor& x, int axis,
          Tensor& result) {
  if (x.num_elements() == 0) return;
  Device& device = *DeviceOf(x);
  const Strips strips = StripsOf(x, axis);
  ScanLaunch launch = {.from = strips,
                       .to = OutputOf(result),
                       .combiner = combiner,
                       .is_exclusive = is_exclusive,
                       .is_reversed = is_reversed,
                       .part_length = strips.AreRows() ? PartLength(strips) : strips.length};
  launch.parts = CeilDiv(strips.length, launch.part_length);
  Tensor seeds;
  if (launch.parts > 1) {
    Tensor totals = Tensor::In(&device, PartialType(x.dtype()), {strips.outer, launch.parts});
    LaunchReduce(device, {strips, OutputOf(totals), combiner, launch.part_length, launch.parts});
    seeds = Tensor::In(&device, totals.dtype(), totals.shape());
    Scan(combiner, /*is_exclusive=*/true, is_reversed, totals, 1, seeds);
    launch.seeds = seeds.bytes();
  }
  LaunchScan(device, launch);
}

}  // namespace runnel::gpu
