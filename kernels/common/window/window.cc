// The output size and padding of a sliding window.
#include "kernels/common/window/window.h"

#include <algorithm>

#include "core/base/arithmetic.h"
#include "core/tensor/shape.h"

namespace runnel {

Padding PaddingFromName(std::string_view name) {
  if (name == "SAME") return Padding::kSame;
  return name == "EXPLICIT" ? Padding::kExplicit : Padding::kValid;
}

StatusOr<WindowAxis> PlaceWindow(WindowAxis axis, Padding padding) {
  // Sums of a few positions, and a few strides more, stay within int64_t.
  constexpr int64_t kMaxLength = int64_t{1} << 56;
  RN_REQUIRE(axis.stride > 0 && axis.stride < kMaxLength,
             "a stride must be from 1 to 2^56, but is ", axis.stride);
  RN_REQUIRE(axis.dilation > 0 && axis.dilation < kMaxLength,
             "a dilation must be from 1 to 2^56, but is ", axis.dilation);
  if (padding != Padding::kExplicit) axis.pad_before = axis.pad_after = 0;
  RN_REQUIRE(axis.pad_before >= 0 && axis.pad_after >= 0, "padding must not be negative, but is ",
             axis.pad_before, " and ", axis.pad_after);

  axis.output =
      padding == Padding::kSame && axis.input >= 0 ? CeilDiv(axis.input, axis.stride) : kUnknownDim;
  if (axis.input < 0 || axis.size < 0) return axis;

  const int64_t reach = SaturatingAdd(SaturatingMul(axis.size - 1, axis.dilation), 1);
  const int64_t padded = SaturatingAdd(axis.input, SaturatingAdd(axis.pad_before, axis.pad_after));
  RN_REQUIRE(reach < kMaxLength && padded < kMaxLength, "a window that spans ", reach,
             " on a padded input of ", padded, " is too large");
  if (padding == Padding::kSame) {
    const int64_t needed =
        std::max<int64_t>(0, (axis.output - 1) * axis.stride + reach - axis.input);
    axis.pad_before = needed / 2;
    axis.pad_after = needed - axis.pad_before;
    return axis;
  }
  axis.output = (padded - reach + axis.stride) / axis.stride;
  RN_REQUIRE(axis.output >= 0, "a window that spans ", reach, " does not fit an input of ", padded);
  return axis;
}

}  // namespace runnel
