// Where a sliding window stops along one axis, as in convolution and pooling.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/base/status.h"

namespace runnel {

enum class Padding : uint8_t { kValid, kSame, kExplicit };

// From the value of a `padding` attr, which its signature has checked.
Padding PaddingFromName(std::string_view name);

// Aggregate-initialize what is given, then call PlaceWindow for the rest.
struct WindowAxis {
  int64_t input = 1;  // May be kUnknownDim, as may `size`.
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_before = 0;  // These two are given only for kExplicit.
  int64_t pad_after = 0;
  int64_t output = 0;  // kUnknownDim if it depends on what is unknown.
};

// `axis` with its output and padding filled in. INVALID_ARGUMENT if a stride or dilation is not
// positive, a padding is negative, the window overhangs the padded input by two strides or more
// (less gives an output of 0), or positions would be too large to compute with.
StatusOr<WindowAxis> PlaceWindow(WindowAxis axis, Padding padding);

}  // namespace runnel
