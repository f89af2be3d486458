// Convolutions, depthwise ones included, and their gradients on a GPU.
#include "kernels/array/strided_copy.h"
#include "kernels/gpu/library/solve.h"
#include "kernels/product/convolution_kernel.h"

namespace runnel::gpu {
namespace {

using enum ConvolutionKind;
using enum ConvolutionKernel::Role;
using enum ConvolutionKernel::Given;

class ConvolutionOnDevice final : public ConvolutionKernel {
 public:
  using ConvolutionKernel::ConvolutionKernel;

 private:
  Status Compute(KernelContext& context, const Convolution& convolution,
                 const Shapes& shapes) const override {
    const auto tensor = [&](Role role) {
      if (role != result()) return context.input(role);
      return Tensor::In(&context.device(), context.output_type(0), shapes[role]);
    };
    ConvolutionTensors tensors = {tensor(kInput), tensor(kFilter), tensor(kOutput)};
    if (convolution.is_pointwise() && convolution.groups == 1 && !spec().channels_first()) {
      RN_RETURN_IF_ERROR(Solve(context.device(), AsProduct(convolution, tensors)));
    } else {
      RN_RETURN_IF_ERROR(Convolve(context, convolution, tensors));
    }
    const std::array by_role = {&tensors.input, &tensors.filter, &tensors.output};
    context.set_output(0, by_role[result()]->Reshaped(shapes[result()]));
    return OkStatus();
  }

  // With a row for each pixel, output = input * filter.
  ProductProblem AsProduct(const Convolution& convolution,
                           const ConvolutionTensors& tensors) const {
    const int64_t pixels = convolution.batch * convolution.output_pixels();
    const int64_t inputs = convolution.inputs;
    const int64_t outputs = convolution.outputs;
    const Matrices input = {.data = Address(tensors.input), .row_stride = inputs};
    const Matrices filter = {.data = Address(tensors.filter), .row_stride = outputs};
    const Matrices output = {.data = Address(tensors.output), .row_stride = outputs};
    const auto transposed = [](Matrices matrices) {
      std::swap(matrices.row_stride, matrices.column_stride);
      return matrices;
    };
    const DType type = tensors.input.dtype();
    if (result() == kInput) {
      return {type, 1, pixels, outputs, inputs, output, transposed(filter), input};
    }
    if (result() == kFilter) {
      return {type, 1, inputs, pixels, outputs, transposed(input), output, filter};
    }
    return {type, 1, pixels, inputs, outputs, input, filter, output};
  }

  // The op's filter is [taps, inputs, outputs], and the library's has the outputs first.
  Status Convolve(KernelContext& context, const Convolution& convolution,
                  ConvolutionTensors& tensors) const {
    const bool channels_first = spec().channels_first();
    const int64_t taps = convolution.taps();
    const int64_t inputs = convolution.group_inputs();
    const int64_t outputs = convolution.outputs;
    Tensor& filter = tensors.filter;
    if (result() != kFilter) {
      filter = Transposed(filter.Reshaped({taps, inputs, outputs}),
                          channels_first ? Shape{2, 1, 0} : Shape{2, 0, 1}, context.threads());
    }
    using Result = ConvolutionProblem::Result;
    constexpr Result kResults[] = {Result::kInput, Result::kFilter, Result::kOutput};
    RN_RETURN_IF_ERROR(Solve(context.device(), convolution, kResults[result()], channels_first, {},
                             tensors, context.threads()));
    if (result() != kFilter) return OkStatus();
    filter.Reshape(channels_first ? Shape{outputs, inputs, taps} : Shape{outputs, taps, inputs});
    filter =
        Transposed(filter, channels_first ? Shape{2, 1, 0} : Shape{1, 2, 0}, context.threads());
    return OkStatus();
  }
};

template <ConvolutionKind kKind, ConvolutionKernel::Role kResult,
          ConvolutionKernel::Given kGiven = kByExample>
constexpr DeviceKernelEntry Entry(std::string_view op) {
  return {.ops = op,
          .dtypes = kLibraryTypes,
          .host_memory = "input_sizes filter_sizes",
          .kernel = []() -> std::unique_ptr<Kernel> {
            return std::make_unique<ConvolutionOnDevice>(kKind, kResult, kGiven);
          }};
}

constexpr DeviceKernelEntry kKernels[] = {
    Entry<k2D, kOutput>("Conv2D"),
    Entry<k2D, kInput, kAsSizes>("Conv2DBackpropInput"),
    Entry<k2D, kInput>("Conv2DBackpropInputV2"),
    Entry<k2D, kFilter, kAsSizes>("Conv2DBackpropFilter"),
    Entry<k2D, kFilter>("Conv2DBackpropFilterV2"),
    Entry<k3D, kOutput>("Conv3D"),
    Entry<k3D, kInput>("Conv3DBackpropInput"),
    Entry<k3D, kInput, kAsSizes>("Conv3DBackpropInputV2"),
    Entry<k3D, kFilter>("Conv3DBackpropFilter"),
    Entry<k3D, kFilter, kAsSizes>("Conv3DBackpropFilterV2"),
    Entry<kDepthwise, kOutput>("DepthwiseConv2dNative"),
    Entry<kDepthwise, kInput, kAsSizes>("DepthwiseConv2dNativeBackpropInput"),
    Entry<kDepthwise, kFilter, kAsSizes>("DepthwiseConv2dNativeBackpropFilter"),
    Entry<kAnyRank, kOutput>("Conv"),
};
RN_REGISTER_DEVICE_KERNELS(kKernels);

}  // namespace
}  // namespace runnel::gpu
