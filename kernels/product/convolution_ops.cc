// Convolutions of two and three dimensions, and the ops that compute their gradients.
#include <string>

#include "core/op/op.h"
#include "kernels/array/strided_copy.h"
#include "kernels/product/compute/convolution.h"
#include "kernels/product/compute/working_type.h"
#include "kernels/product/convolution_kernel.h"

namespace runnel {
namespace {

using enum ConvolutionKind;
using enum ConvolutionKernel::Role;
using Role = ConvolutionKernel::Role;
using Given = ConvolutionKernel::Given;

// Conv2DBackpropInput may be given just a height and a width.
PartialShape CompleteInputSizes(const ConvolutionSpec& spec, const PartialShape& sizes,
                                const PartialShape& filter, const PartialShape& output) {
  if (sizes.rank() != 2 || spec.image_rank() != 4) return sizes;
  PartialShape shape = PartialShape::OfRank(4);
  shape.dims()[0] = output.dim(0);
  shape.dims()[spec.channel_axis()] = filter.dim(-2);
  for (int i = 0; i < 2; ++i) shape.dims()[spec.spatial_axis(i)] = sizes.dim(i);
  return shape;
}

template <ConvolutionKind kKind>
Status OutputShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const ConvolutionSpec spec, ConvolutionSpec::Read(context.attrs(), kKind));
  RN_ASSIGN_OR_RETURN(ConvolutionSizes sizes, spec.Measure(context.input(0), context.input(1)));
  context.set_output(0, std::move(sizes.output));
  return OkStatus();
}

template <ConvolutionKind kKind, Role kResult, Given kGiven>
Status GradientShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const ConvolutionSpec spec, ConvolutionSpec::Read(context.attrs(), kKind));
  PartialShape shape = context.input(kResult);
  if (kGiven == Given::kAsSizes) {
    RN_ASSIGN_OR_RETURN(shape, context.InputAsShape(kResult));
  }
  const int rank = spec.image_rank();
  if (kResult == kInput) {
    shape = CompleteInputSizes(spec, shape, context.input(kFilter), context.input(kOutput));
  }
  RN_REQUIRE(!shape.has_rank() || shape.rank() == rank, "the result must have rank ", rank,
             ", but is asked to have shape ", shape);
  if (!shape.has_rank()) shape = PartialShape::OfRank(rank);
  if (kResult == kInput && shape.dim(0) < 0) shape.dims()[0] = context.input(kOutput).dim(0);
  context.set_output(0, std::move(shape));
  return OkStatus();
}

// Transposes the matrices of `rows` by `columns` elements that a tensor consists of, and leaves its
// nominal shape alone.
Tensor TransposeBlocks(const Tensor& tensor, int64_t rows, int64_t columns, ThreadPool& pool) {
  const Shape blocks = {tensor.num_elements() / (rows * columns), rows, columns};
  return Transposed(tensor.Reshaped(blocks), {0, 2, 1}, pool).Reshaped(tensor.shape());
}

class ConvolutionOnCpu final : public ConvolutionKernel {
 public:
  using ConvolutionKernel::ConvolutionKernel;

 private:
  Status Compute(KernelContext& context, const Convolution& convolution,
                 const Shapes& shapes) const override {
    const DType own_type = context.output_type(0);
    const DType type =
        result() == kOutput && kHalfTypes.contains(own_type) ? own_type : WorkingType(own_type);
    ThreadPool& pool = context.threads();
    std::array<Tensor, 3> tensors;
    for (const Role role : {kInput, kFilter, kOutput}) {
      tensors[role] =
          role == result()
              ? Tensor(type, shapes[role])
              : WithChannelsLast(ConvertedQuickly(context.input(role), type), role, pool);
    }
    RN_RETURN_IF_ERROR(FillResult(convolution, tensors, pool));
    context.set_output(0,
                       ConvertedQuickly(InOwnFormat(tensors[result()], result(), pool), own_type));
    return OkStatus();
  }

  Tensor WithChannelsLast(const Tensor& tensor, Role role, ThreadPool& pool) const {
    if (!spec().channels_first() || role == kFilter) return tensor;
    const int axis = spec().channel_axis();
    return TransposeBlocks(tensor, tensor.dim(axis), tensor.shape().Product(axis + 1), pool);
  }

  Tensor InOwnFormat(const Tensor& tensor, Role role, ThreadPool& pool) const {
    if (!spec().channels_first() || role == kFilter) return tensor;
    const int axis = spec().channel_axis();
    return TransposeBlocks(tensor, tensor.shape().Product(axis + 1), tensor.dim(axis), pool);
  }

  Status FillResult(const Convolution& convolution, std::array<Tensor, 3>& tensors,
                    ThreadPool& pool) const {
    auto& [input, filter, output] = tensors;
    if (result() == kInput) return InputGradient(convolution, filter, output, input, pool);
    if (result() == kFilter) return FilterGradient(convolution, input, output, filter, pool);
    return Convolve(convolution, input, filter, output, pool);
  }
};

// The op of this kind that computes `result` from `tensors`, where the result's own place holds a
// tensor of its shape.
Value ApplyConvolution(ConvolutionKind kind, Role result, std::array<Value, 3> tensors,
                       const AttrMap& attrs) {
  const std::string name = kind == kDepthwise ? "DepthwiseConv2dNative"
                           : kind == k3D      ? "Conv3D"
                                              : "Conv2D";
  if (result == kOutput) return Apply(name, {tensors[kInput], tensors[kFilter]}, attrs);
  tensors[result] = ShapeVector(tensors[result]);
  return Apply(
      StrCat(name, result == kInput ? "BackpropInput" : "BackpropFilter", kind == k3D ? "V2" : ""),
      {tensors.begin(), tensors.end()}, attrs);
}

// The three ops are the partial derivatives of one form, which is linear in each tensor. So the
// gradient for an operand is the op that computes it, with the incoming gradient as the result.
template <ConvolutionKind kKind, Role kResult>
void ConvolutionGradient(GradientContext& context) {
  const AttrMap attrs = context.attrs().Subset(
      {"strides", "padding", "explicit_paddings", "data_format", "dilations"});
  std::array<Value, 3> tensors;
  for (const Role role : {kInput, kFilter, kOutput}) {
    tensors[role] = role == kResult ? context.gradient() : context.input(role);
  }
  for (const Role role : {kInput, kFilter, kOutput}) {
    if (role == kResult || !context.wants(role)) continue;
    context.Set(role, ApplyConvolution(kKind, role, tensors, attrs));
  }
}

// With its batch axes merged, Conv is Conv2D or Conv3D.
void AnyRankGradient(GradientContext& context) {
  Builder& builder = context.builder();
  const AttrMap& given = context.attrs();
  const bool is_3d = given["strides"].list_size() == 5;
  const std::string space = is_3d ? "DHW" : "HW";
  AttrMap attrs = given.Subset({"strides", "padding", "explicit_paddings"});
  if (given["dilations"].list_size() > 0) attrs.Set("dilations", given["dilations"]);
  attrs.Set("data_format",
            given["data_format"].AsString() == "CHANNELS_FIRST" ? "NC" + space : "N" + space + "C");
  const auto merged = [&](Value value) {
    const Value rest = Apply(
        "Slice",
        {ShapeVector(value), builder.Ints({given["batch_dims"].AsInt()}), builder.Ints({-1})});
    return Apply("Reshape", {value, Apply("ConcatV2", {builder.Ints({-1}), rest, builder.Int(0)})});
  };
  const std::array tensors = {merged(context.input(kInput)), context.input(kFilter),
                              merged(context.gradient())};
  for (const Role role : {kInput, kFilter}) {
    if (!context.wants(role)) continue;
    context.Set(role, ReshapeLike(ApplyConvolution(is_3d ? k3D : k2D, role, tensors, attrs),
                                  context.input(role)));
  }
}

template <ConvolutionKind kKind, Role kResult, Given kGiven = Given::kByExample>
constexpr OpEntry ConvolutionOp(std::string_view name, std::string_view inputs,
                                std::string_view attrs) {
  return {.name = name,
          .inputs = inputs,
          .outputs = "output: T",
          .attrs = attrs,
          .shape = kResult == kOutput ? OutputShape<kKind> : GradientShape<kKind, kResult, kGiven>,
          .kernel = []() -> std::unique_ptr<Kernel> {
            return std::make_unique<ConvolutionOnCpu>(kKind, kResult, kGiven);
          },
          .gradient = kKind == kAnyRank ? AnyRankGradient : ConvolutionGradient<kKind, kResult>};
}

#define RN_FLOATS "T: {half, bfloat16, float, double}; "
#define RN_FLOATS_AND_INT "T: {half, bfloat16, float, double, int32}; "
#define RN_PADDING "padding: {'SAME', 'VALID', 'EXPLICIT'}; explicit_paddings: list(int) = []; "
#define RN_LAYOUT_2D "data_format: {'NHWC', 'NCHW'} = 'NHWC'; dilations: list(int) = [1, 1, 1, 1]"
#define RN_WINDOW_2D "strides: list(int); use_cudnn_on_gpu: bool = true; " RN_PADDING RN_LAYOUT_2D
#define RN_WINDOW_3D                                                                        \
  "strides: list(int) >= 5; padding: {'SAME', 'VALID'}; data_format: {'NDHWC', 'NCDHW'} = " \
  "'NDHWC'; dilations: list(int) = [1, 1, 1, 1, 1]"

constexpr std::string_view kDepthwiseAttrs =
    RN_FLOATS "strides: list(int); " RN_PADDING RN_LAYOUT_2D;
constexpr std::string_view kOld3DAttrs =
    "T: {half, float, double}; strides: list(int) >= 5; padding: {'SAME', 'VALID'}; "
    "dilations: list(int) = [1, 1, 1, 1, 1]";

constexpr std::string_view kOperands = "input: T; filter: T";
constexpr std::string_view kAllThree = "input: T; filter: T; out_backprop: T";
constexpr std::string_view kInputSizes = "input_sizes: int32; filter: T; out_backprop: T";
constexpr std::string_view kFilterSizes = "input: T; filter_sizes: int32; out_backprop: T";

constexpr OpEntry kOps[] = {
    ConvolutionOp<k2D, kOutput>("Conv2D", kOperands, RN_FLOATS_AND_INT RN_WINDOW_2D),
    ConvolutionOp<k2D, kInput, Given::kAsSizes>("Conv2DBackpropInput", kInputSizes,
                                                RN_FLOATS_AND_INT RN_WINDOW_2D),
    ConvolutionOp<k2D, kInput>("Conv2DBackpropInputV2", kAllThree, RN_FLOATS_AND_INT RN_WINDOW_2D),
    ConvolutionOp<k2D, kFilter, Given::kAsSizes>("Conv2DBackpropFilter", kFilterSizes,
                                                 RN_FLOATS RN_WINDOW_2D),
    ConvolutionOp<k2D, kFilter>("Conv2DBackpropFilterV2", kAllThree, RN_FLOATS RN_WINDOW_2D),

    ConvolutionOp<k3D, kOutput>("Conv3D", kOperands, RN_FLOATS RN_WINDOW_3D),
    ConvolutionOp<k3D, kInput>("Conv3DBackpropInput", kAllThree, kOld3DAttrs),
    ConvolutionOp<k3D, kInput, Given::kAsSizes>(
        "Conv3DBackpropInputV2", "input_sizes: Tshape; filter: T; out_backprop: T",
        RN_FLOATS RN_WINDOW_3D "; Tshape: {int32, int64} = DT_INT32"),
    ConvolutionOp<k3D, kFilter>("Conv3DBackpropFilter", kAllThree, kOld3DAttrs),
    ConvolutionOp<k3D, kFilter, Given::kAsSizes>("Conv3DBackpropFilterV2", kFilterSizes,
                                                 RN_FLOATS RN_WINDOW_3D),

    ConvolutionOp<kDepthwise, kOutput>("DepthwiseConv2dNative", kOperands, kDepthwiseAttrs),
    ConvolutionOp<kDepthwise, kInput, Given::kAsSizes>("DepthwiseConv2dNativeBackpropInput",
                                                       kInputSizes, kDepthwiseAttrs),
    ConvolutionOp<kDepthwise, kFilter, Given::kAsSizes>("DepthwiseConv2dNativeBackpropFilter",
                                                        kFilterSizes, kDepthwiseAttrs),

    ConvolutionOp<kAnyRank, kOutput>(
        "Conv", kOperands,
        RN_FLOATS_AND_INT "strides: list(int); " RN_PADDING
                          "data_format: {'CHANNELS_FIRST', 'CHANNELS_LAST'} = 'CHANNELS_LAST'; "
                          "dilations: list(int) = []; batch_dims: int = 1; groups: int = 1"),
};
RN_REGISTER_OPS(kOps);

}  // namespace

Status ConvolutionKernel::Init(const KernelSetup& setup) {
  RN_ASSIGN_OR_RETURN(spec_, ConvolutionSpec::Read(setup.attrs, kind_));
  return spec_.CheckSlidesOnlyInSpace(is_conv2d() ? StatusCode::kUnimplemented
                                                  : StatusCode::kInvalidArgument);
}

Status ConvolutionKernel::Run(KernelContext& context) const {
  Shapes shapes;
  for (int i = 0; i < context.num_inputs(); ++i) shapes[i] = context.input(i).shape();
  if (given_ == Given::kAsSizes) {
    RN_ASSIGN_OR_RETURN(shapes[result_], ReadSizes(context.input(result_), shapes));
  }
  RN_ASSIGN_OR_RETURN(const ConvolutionSizes sizes, spec_.Measure(shapes[kInput], shapes[kFilter]));
  RN_REQUIRE(!is_conv2d() || shapes[kFilter].num_elements() > 0, "the filter ", shapes[kFilter],
             " has no elements");
  if (result_ == kOutput) shapes[kOutput] = sizes.output.dims();
  RN_REQUIRE(shapes[kOutput] == sizes.output.dims(), "out_backprop has shape ", shapes[kOutput],
             ", but convolving ", shapes[kInput], " with ", shapes[kFilter], " gives ",
             sizes.output);
  if (std::ranges::any_of(shapes, [](const Shape& shape) { return shape.num_elements() == 0; })) {
    context.AllocateZeros(0, shapes[result_]);
    return OkStatus();
  }
  return Compute(context, sizes.convolution, shapes);
}

StatusOr<Shape> ConvolutionKernel::ReadSizes(const Tensor& sizes, const Shapes& shapes) const {
  RN_REQUIRE(sizes.rank() == 1, "the sizes of the result must be a vector, but are ", sizes);
  Shape shape = IntsAsShape(sizes);
  if (result_ == kInput) {
    shape = CompleteInputSizes(spec_, shape, shapes[kFilter], shapes[kOutput]).dims();
  }
  RN_RETURN_IF_ERROR(CountElements(shape).status());
  return shape;
}

}  // namespace runnel
