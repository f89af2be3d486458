// Reads and checks the attrs that describe a window, and places it on an input.
#include "kernels/common/window/sliding_windows.h"

#include <array>
#include <utility>

namespace runnel {
namespace {

Status CheckLengths(const WindowSpec& spec) {
  RN_REQUIRE(spec.sizes.rank() == spec.rank, "the window needs ", spec.rank, " sizes, but has ",
             spec.sizes);
  RN_REQUIRE(spec.strides.rank() == spec.rank, "the window needs ", spec.rank, " strides, but has ",
             spec.strides);
  RN_REQUIRE(spec.dilations.rank() == spec.rank, "the window needs ", spec.rank, " rates, but has ",
             spec.dilations);
  const int paddings = spec.padding == Padding::kExplicit ? 2 * spec.rank : 0;
  RN_REQUIRE(spec.explicit_paddings.rank() == paddings, "explicit_paddings must have ", paddings,
             " numbers with this padding, but is ", spec.explicit_paddings);
  return OkStatus();
}

StatusOr<WindowAxis> PlaceOnAxis(const WindowSpec& spec, int axis, int64_t input) {
  WindowAxis window = {input, spec.sizes[axis], spec.strides[axis], spec.dilations[axis]};
  if (spec.padding == Padding::kExplicit) {
    window.pad_before = spec.explicit_paddings[2 * axis];
    window.pad_after = spec.explicit_paddings[2 * axis + 1];
  }
  return PlaceWindow(window, spec.padding);
}

}  // namespace

WindowSpec::WindowSpec(const AttrMap& attrs, int rank, Shape sizes)
    : rank(rank),
      sizes(std::move(sizes)),
      strides(attrs["strides"].AsInts()),
      dilations(attrs.Has("rates") ? Shape(attrs["rates"].AsInts()) : Shape::Filled(rank, 1)),
      padding(PaddingFromName(attrs["padding"].AsString())),
      explicit_paddings(attrs["explicit_paddings"].AsInts()),
      channels_first(attrs["data_format"].AsString().starts_with("NC")) {}

Status CheckPositive(std::string_view name, const Shape& sizes) {
  for (const int64_t size : sizes) RN_REQUIRE(size > 0, name, " must be positive, but is ", sizes);
  return OkStatus();
}

StatusOr<PartialShape> WindowCounts(const WindowSpec& spec, const PartialShape& input) {
  RN_RETURN_IF_ERROR(CheckLengths(spec));
  RN_REQUIRE(!input.has_rank() || input.rank() == spec.rank, "the input must have rank ", spec.rank,
             ", but its shape is ", input);
  Shape counts;
  for (int axis = 0; axis < spec.rank; ++axis) {
    RN_ASSIGN_OR_RETURN(const WindowAxis window, PlaceOnAxis(spec, axis, input.dim(axis)));
    counts.push_back(window.output);
  }
  return PartialShape(counts);
}

StatusOr<SlidingWindows> SlideOverSpace(const WindowSpec& spec, const Shape& input) {
  RN_RETURN_IF_ERROR(WindowCounts(spec, input).status());
  SlidingWindows windows;
  const std::array spatial_axes = {&windows.depth, &windows.height, &windows.width};
  int next = 5 - spec.rank;
  for (int axis = 0; axis < spec.rank; ++axis) {
    RN_ASSIGN_OR_RETURN(const WindowAxis window, PlaceOnAxis(spec, axis, input[axis]));
    if (axis != 0 && axis != (spec.channels_first ? 1 : spec.rank - 1)) {
      *spatial_axes[next++] = window;
      continue;
    }
    RN_REQUIRE(spec.padding != Padding::kExplicit || window.pad_before + window.pad_after == 0,
               "the batch and the channels cannot be padded, but explicit_paddings is ",
               spec.explicit_paddings);
    if (window.size != 1 || window.stride != 1 || window.dilation != 1) {
      return Unimplemented("a window cannot slide along the ", axis == 0 ? "batch" : "channels",
                           ", but its sizes are ", spec.sizes, " and its strides ", spec.strides);
    }
    int64_t& count = axis == 0 || spec.channels_first ? windows.batch : windows.channels;
    count = SaturatingMul(count, input[axis]);
  }
  return windows;
}

}  // namespace runnel
