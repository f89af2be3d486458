// Plans the copy of a box on a GPU: as few axes, and as wide a word, as its layout allows.
#include "kernels/common/movement/strided_copy.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "kernels/common/device/device_routines.h"
#include "kernels/gpu/movement_functors.h"
#include "kernels/gpu/tensors.h"

namespace runnel::gpu {
namespace {

// Strides are in bytes.
struct Axis {
  int64_t size;
  int64_t from_stride;
  int64_t to_stride;

  CopyAxis ForLaunch() const { return {Divisor(size), from_stride, to_stride}; }
};

// The box's axes in the target's order, the innermost first, merged where both sides allow. The
// first is the run of bytes that is contiguous on both sides.
std::vector<Axis> MergedAxes(const Shape& extent, const Shape& from_strides,
                             const Shape& to_strides, int64_t element_size) {
  std::vector<Axis> axes;
  axes.reserve(extent.size() + 1);
  axes.push_back({element_size, 1, 1});
  for (int i = 0; i < extent.rank(); ++i) {
    if (extent[i] == 1) continue;
    axes.push_back({extent[i], from_strides[i] * element_size, to_strides[i] * element_size});
  }
  std::ranges::sort(axes.begin() + 1, axes.end(), {},
                    [](const Axis& axis) { return std::abs(axis.to_stride); });
  size_t last = 0;
  for (const Axis& axis : std::span(axes).subspan(1)) {
    Axis& inner = axes[last];
    if (axis.from_stride == inner.from_stride * inner.size &&
        axis.to_stride == inner.to_stride * inner.size) {
      inner.size *= axis.size;
    } else {
      axes[++last] = axis;
    }
  }
  axes.resize(last + 1);
  return axes;
}

// Recounts the first axis in the widest words that fit, and returns their size.
int CountInWords(std::vector<Axis>& axes, const CopyNest& nest) {
  int64_t multiples = axes[0].size;
  for (const Axis& axis : std::span(axes).subspan(1))
    multiples |= axis.from_stride | axis.to_stride;
  const int size = WordSize(nest.from, nest.to, multiples);
  axes[0] = {axes[0].size / size, size, size};
  if (axes[0].size == 1) axes.erase(axes.begin());
  return size;
}

// Calls `start` with `axes` in the nest. The host walks those that one launch cannot hold.
void ForEachNest(std::span<const Axis> axes, CopyNest nest,
                 FunctionRef<void(const CopyNest&)> start) {
  if (axes.size() <= CopyNest::kMaxAxes) {
    for (const Axis& axis : axes) nest.axes[nest.num_axes++] = axis.ForLaunch();
    return start(nest);
  }
  for (int64_t i = 0; i < axes.back().size; ++i) {
    CopyNest part = nest;
    if (part.from != nullptr) part.from += i * axes.back().from_stride;
    part.to += i * axes.back().to_stride;
    ForEachNest(axes.first(axes.size() - 1), part, start);
  }
}

void FillBox(const Shape& extent, const Tensor& value, Tensor& to, const Layout& target) {
  const auto size = static_cast<int64_t>(ElementSize(to.dtype()));
  char pattern[kMaxWordSize];
  for (int64_t i = 0; i < kMaxWordSize; i += size) std::memcpy(pattern + i, value.bytes(), size);
  CopyNest nest = {.to = to.bytes() + target.offset * size};
  std::vector<Axis> axes = MergedAxes(extent, target.strides, target.strides, size);
  nest.word_size = CountInWords(axes, nest);
  ForEachNest(axes, nest, [&](const CopyNest& part) { LaunchFill(*DeviceOf(to), part, pattern); });
}

}  // namespace

void CopyBox(const Shape& extent, const Tensor& from, const Layout& source, Tensor& to,
             const Layout& target) {
  if (from.memory() == nullptr) return FillBox(extent, from, to, target);
  Device& device = *DeviceOf(to);
  const auto size = static_cast<int64_t>(ElementSize(to.dtype()));
  CopyNest nest = {.from = from.bytes() + source.offset * size,
                   .to = to.bytes() + target.offset * size};
  std::vector<Axis> axes = MergedAxes(extent, source.strides, target.strides, size);
  nest.word_size = CountInWords(axes, nest);

  // Tiles pay if the two sides run along different axes, and both are long enough to fill them.
  constexpr int64_t kShortestTiledAxis = 12;
  const auto read = std::ranges::find(axes, nest.word_size, &Axis::from_stride);
  if (read == axes.end() || read == axes.begin() || axes[0].to_stride != nest.word_size ||
      axes[0].from_stride == 0 || std::min(read->size, axes[0].size) < kShortestTiledAxis) {
    return ForEachNest(axes, nest, [&](const CopyNest& part) { LaunchCopy(device, part); });
  }
  const CopyAxis read_axis = read->ForLaunch();
  const CopyAxis write_axis = axes[0].ForLaunch();
  axes.erase(read);
  ForEachNest(std::span(axes).subspan(1), nest,
              [&](const CopyNest& part) { LaunchTranspose(device, part, read_axis, write_axis); });
}

}  // namespace runnel::gpu
