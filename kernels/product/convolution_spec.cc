// Reads and checks the attrs and shapes of convolutions.
#include "kernels/product/convolution_spec.h"

#include <string>
#include <vector>

namespace runnel {

StatusOr<ConvolutionSpec> ConvolutionSpec::Read(const AttrMap& attrs, ConvolutionKind kind) {
  const std::vector<int64_t>& strides = attrs["strides"].AsInts();
  const std::string& format = attrs["data_format"].AsString();
  ConvolutionSpec spec;
  spec.kind_ = kind;
  spec.channels_first_ = format.starts_with("NC") || format == "CHANNELS_FIRST";
  spec.padding_ = PaddingFromName(attrs["padding"].AsString());
  if (kind == ConvolutionKind::k3D) spec.spatial_rank_ = 3;
  if (kind == ConvolutionKind::kAnyRank) {
    const int64_t batch_rank = attrs["batch_dims"].AsInt();
    RN_REQUIRE(batch_rank >= 0 && batch_rank < kMaxRank, "batch_dims must be from 0 to ",
               kMaxRank - 1, ", but is ", batch_rank);
    RN_REQUIRE(strides.size() == 4 || strides.size() == 5,
               "strides must have 4 or 5 elements, but has ", strides.size());
    spec.declared_groups_ = attrs["groups"].AsInt();
    spec.batch_rank_ = static_cast<int>(batch_rank);
    spec.spatial_rank_ = static_cast<int>(strides.size()) - 2;
  }

  // The lists have one entry for the batch, however many axes that has.
  const size_t length = spec.spatial_rank_ + 2;
  std::vector<int64_t> dilations = attrs["dilations"].AsInts();
  std::vector<int64_t> paddings = attrs["explicit_paddings"].AsInts();
  if (dilations.empty() && kind == ConvolutionKind::kAnyRank) dilations.assign(length, 1);
  RN_REQUIRE(strides.size() == length, "strides must have ", length, " elements, but has ",
             strides.size());
  RN_REQUIRE(dilations.size() == length, "dilations must have ", length, " elements, but has ",
             dilations.size());
  const size_t num_paddings = spec.padding_ == Padding::kExplicit ? 2 * length : 0;
  RN_REQUIRE(paddings.size() == num_paddings, "explicit_paddings must have ", num_paddings,
             " elements with padding ", attrs["padding"].AsString(), ", but has ", paddings.size());
  paddings.resize(2 * length);

  for (const size_t i : {size_t{0}, spec.channels_first_ ? 1 : length - 1}) {
    RN_REQUIRE(paddings[2 * i] == 0 && paddings[2 * i + 1] == 0,
               "the batch and the channels cannot be padded, but explicit_paddings is [",
               StrJoin(paddings), "]");
    if (strides[i] != 1 || dilations[i] != 1) spec.slides_only_in_space_ = false;
  }
  for (int axis = 0; axis < spec.spatial_rank_; ++axis) {
    const size_t i = axis + (spec.channels_first_ ? 2 : 1);
    spec.axes_[axis] = {.stride = strides[i],
                        .dilation = dilations[i],
                        .pad_before = paddings[2 * i],
                        .pad_after = paddings[2 * i + 1]};
  }
  return spec;
}

Status ConvolutionSpec::CheckSlidesOnlyInSpace(StatusCode code) const {
  if (slides_only_in_space_) return OkStatus();
  return {code, "strides and dilations must be 1 for the batch and the channels"};
}

Status ConvolutionSpec::MeasureChannels(const PartialShape& input, const PartialShape& filter,
                                        Convolution& convolution) const {
  const int64_t inputs = input.dim(channel_axis());
  const int64_t filter_inputs = filter.dim(-2);
  convolution.inputs = inputs;
  if (kind_ == ConvolutionKind::kDepthwise) {
    RN_REQUIRE(inputs == filter_inputs || inputs < 0 || filter_inputs < 0, "the input ", input,
               " has ", inputs, " channels, but the filter ", filter, " is for ", filter_inputs);
    convolution.groups = std::max(inputs, filter_inputs);
    convolution.outputs = MultiplyDims(convolution.groups, filter.dim(-1));
    return OkStatus();
  }
  convolution.outputs = filter.dim(-1);
  RN_REQUIRE(filter_inputs != 0, "the filter ", filter, " is for no input channels");
  if (inputs < 0 || filter_inputs < 0) return OkStatus();
  RN_REQUIRE(inputs > 0 && inputs % filter_inputs == 0, "the input ", input, " has ", inputs,
             " channels, but the filter ", filter, " is for ", filter_inputs,
             " or a multiple of that");
  convolution.groups = inputs / filter_inputs;
  RN_REQUIRE(declared_groups_ == 1 || declared_groups_ == convolution.groups, "groups is ",
             declared_groups_, ", but the input ", input, " and the filter ", filter, " make ",
             convolution.groups);
  RN_REQUIRE(convolution.outputs < 0 || convolution.outputs % convolution.groups == 0, "the ",
             convolution.outputs, " output channels of the filter ", filter,
             " do not divide into the ", convolution.groups, " groups of the input ", input);
  return OkStatus();
}

StatusOr<ConvolutionSizes> ConvolutionSpec::Measure(const PartialShape& input,
                                                    const PartialShape& filter) const {
  RN_REQUIRE(!input.has_rank() || input.rank() == image_rank(), "the input must have rank ",
             image_rank(), ", but has shape ", input);
  RN_REQUIRE(!filter.has_rank() || filter.rank() == filter_rank(), "the filter must have rank ",
             filter_rank(), ", but has shape ", filter);
  ConvolutionSizes sizes = {.output =
                                input.has_rank() ? input : PartialShape::OfRank(image_rank())};
  Convolution& convolution = sizes.convolution;
  Shape& output = sizes.output.dims();
  RN_RETURN_IF_ERROR(MeasureChannels(input, filter, convolution));
  convolution.batch = output.Product(0, batch_rank_);
  output[channel_axis()] = convolution.outputs;

  const std::array slides = {&convolution.depth, &convolution.height, &convolution.width};
  for (int i = 0; i < spatial_rank_; ++i) {
    WindowAxis axis = axes_[i];
    axis.input = input.dim(spatial_axis(i));
    axis.size = filter.dim(i);
    const StatusOr<WindowAxis> placed = PlaceWindow(axis, padding_);
    if (!placed.ok()) return WithContext(placed.status(), "input ", input, " and filter ", filter);
    output[spatial_axis(i)] = placed->output;
    // A stride that is never taken, or a dilation between no taps, may be too large to multiply by.
    *slides[3 - spatial_rank_ + i] = {.input = axis.input,
                                      .output = placed->output,
                                      .filter = axis.size,
                                      .stride = placed->output > 1 ? axis.stride : 1,
                                      .dilation = axis.size > 1 ? axis.dilation : 1,
                                      .padding = placed->pad_before};
  }
  return sizes;
}

}  // namespace runnel
