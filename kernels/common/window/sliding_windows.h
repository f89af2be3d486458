// Where the windows of pooling, morphology and patch extraction lie in a batch of images.
#pragma once

#include <cstdint>

#include "core/op/op.h"
#include "kernels/common/window/window.h"

namespace runnel {

// A window as attrs describe it. The lists have a number for each axis of the input, batch and
// channels included.
struct WindowSpec {
  // Takes the strides, padding and data format from `attrs`, and dilations from "rates" if there.
  WindowSpec(const AttrMap& attrs, int rank, Shape sizes);

  int rank;
  Shape sizes;  // May hold kUnknownDim.
  Shape strides;
  Shape dilations;
  Padding padding;
  Shape explicit_paddings;  // Before and after each axis.
  bool channels_first;
};

Status CheckPositive(std::string_view name, const Shape& sizes);

// The number of places where the window stops along each axis.
StatusOr<PartialShape> WindowCounts(const WindowSpec& spec, const PartialShape& input);

// The same windows over an input that is seen as [batch, depth, height, width, channels]. With
// channels first, each channel counts as an image of its own.
struct SlidingWindows {
  int64_t batch = 1;
  int64_t channels = 1;
  WindowAxis depth = {.output = 1};
  WindowAxis height = {.output = 1};
  WindowAxis width = {.output = 1};

  // The number of elements in one image.
  int64_t input_size() const { return depth.input * height.input * width.input * channels; }
  // The number of positions in a window. It saturates.
  int64_t taps() const { return Shape{depth.size, height.size, width.size}.num_elements(); }
};

// UNIMPLEMENTED if the window moves or extends along the batch or the channels.
StatusOr<SlidingWindows> SlideOverSpace(const WindowSpec& spec, const Shape& input);

// The input position of a window's tap. It is outside the input where the tap is on padding.
inline int64_t TapPosition(const WindowAxis& axis, int64_t window, int64_t tap) {
  return window * axis.stride - axis.pad_before + tap * axis.dilation;
}

inline bool IsInside(const WindowAxis& axis, int64_t position) {
  return position >= 0 && position < axis.input;
}

}  // namespace runnel
