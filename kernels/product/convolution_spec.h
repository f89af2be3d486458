// What the attrs of a convolution say, and the sizes that follow for given operands.
#pragma once

#include <array>
#include <cstdint>

#include "core/op/attr.h"
#include "kernels/common/product/convolution.h"
#include "kernels/common/window/window.h"

namespace runnel {

enum class ConvolutionKind : uint8_t {
  k2D,
  k3D,
  kAnyRank,    // Conv, whose strides tell its rank.
  kDepthwise,  // Its filter is [height, width, inputs, multiplier].
};

struct ConvolutionSizes {
  Convolution convolution;  // Meaningful only if the operands' shapes are fully known.
  PartialShape output;
};

class ConvolutionSpec {
 public:
  static StatusOr<ConvolutionSpec> Read(const AttrMap& attrs, ConvolutionKind kind);

  // Checks the operands against the attrs and each other. Shapes are in the op's own format.
  StatusOr<ConvolutionSizes> Measure(const PartialShape& input, const PartialShape& filter) const;

  // Kernels cannot skip images or channels. Shapes do not depend on that, so only kernels ask.
  Status CheckSlidesOnlyInSpace(StatusCode code) const;

  int image_rank() const { return batch_rank_ + spatial_rank_ + 1; }
  int filter_rank() const { return spatial_rank_ + 2; }
  int channel_axis() const { return channels_first_ ? batch_rank_ : image_rank() - 1; }
  int spatial_axis(int index) const { return batch_rank_ + (channels_first_ ? 1 : 0) + index; }
  bool channels_first() const { return channels_first_; }

 private:
  // Sets inputs, outputs and groups.
  Status MeasureChannels(const PartialShape& input, const PartialShape& filter,
                         Convolution& convolution) const;

  ConvolutionKind kind_ = ConvolutionKind::k2D;
  int64_t declared_groups_ = 1;  // The default, 1, leaves the number to the shapes.
  int batch_rank_ = 1;
  int spatial_rank_ = 2;
  bool channels_first_ = false;
  bool slides_only_in_space_ = true;
  Padding padding_ = Padding::kValid;
  std::array<WindowAxis, 3> axes_;
};

}  // namespace runnel
