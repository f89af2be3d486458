// cuDNN pads both ends of an axis alike, and makes as many windows as then fit.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/gpu/library/problems.h"

namespace runnel::gpu {

// How many elements a window covers, with the gaps between its taps.
inline int64_t Reach(const Slide& axis) { return (axis.filter - 1) * axis.dilation + 1; }

// How far a window can move within the input, when the padding after it equals that before it.
inline int64_t Slack(const Slide& axis) { return axis.input + 2 * axis.padding - Reach(axis); }

// The same windows. If there is only one, its stride is the least that leaves no room for another.
inline Slide WithFittingStride(Slide axis) {
  if (axis.output == 1) axis.stride = std::max<int64_t>(Slack(axis), 0) + 1;
  return axis;
}

// Whether such padding gives just the windows that are wanted.
inline bool PadsEvenly(const Slide& axis) {
  return Slack(axis) >= 0 && Slack(axis) / WithFittingStride(axis).stride + 1 == axis.output;
}

// The zeros that the last window needs after the input.
inline int64_t PaddingAfter(const Slide& axis) {
  const int64_t end = (axis.output - 1) * axis.stride + Reach(axis) - axis.padding;
  return std::max<int64_t>(end - axis.input, 0);
}

}  // namespace runnel::gpu
