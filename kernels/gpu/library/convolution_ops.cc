// Convolutions, depthwise ones included, and their gradients on a GPU.
#include <algorithm>

#include "core/op/rewrite.h"
#include "kernels/common/movement/strided_copy.h"
#include "kernels/gpu/library/solve.h"
#include "kernels/product/convolution_kernel.h"

namespace runnel::gpu {
namespace {

using enum ConvolutionKind;
using enum ConvolutionKernel::Role;
using enum ConvolutionKernel::Given;

// An op's filter is [taps, inputs, outputs]. This permutation gives the library's order.
Shape LibraryOrder(bool channels_first) { return channels_first ? Shape{2, 1, 0} : Shape{2, 0, 1}; }

class ConvolutionOnDevice final : public ConvolutionKernel {
 public:
  // With `is_reordered`, the filter has its usual shape, but its elements are in LibraryOrder.
  ConvolutionOnDevice(ConvolutionKind kind, Role result, Given given, bool is_reordered = false)
      : ConvolutionKernel(kind, result, given), is_reordered_(is_reordered) {}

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
    const Matrices filter = {.data = Address(tensors.filter),
                             .row_stride = is_reordered_ ? 1 : outputs,
                             .column_stride = is_reordered_ ? inputs : 1};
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

  Status Convolve(KernelContext& context, const Convolution& convolution,
                  ConvolutionTensors& tensors) const {
    const bool channels_first = spec().channels_first();
    const int64_t taps = convolution.taps();
    const int64_t inputs = convolution.group_inputs();
    const int64_t outputs = convolution.outputs;
    Tensor& filter = tensors.filter;
    const bool keeps_order = IsDepthwise(convolution);
    RN_REQUIRE(!keeps_order || !is_reordered_, "a depthwise filter must not be reordered");
    if (result() != kFilter && !is_reordered_ && !keeps_order) {
      filter = Transposed(filter.Reshaped({taps, inputs, outputs}), LibraryOrder(channels_first),
                          context.threads());
    }
    using Result = ConvolutionProblem::Result;
    constexpr Result kResults[] = {Result::kInput, Result::kFilter, Result::kOutput};
    RN_RETURN_IF_ERROR(Solve(context.device(), convolution, kResults[result()], channels_first, {},
                             tensors, context.threads()));
    if (result() != kFilter || keeps_order) return OkStatus();
    filter.Reshape(channels_first ? Shape{outputs, inputs, taps} : Shape{outputs, taps, inputs});
    filter =
        Transposed(filter, channels_first ? Shape{2, 1, 0} : Shape{1, 2, 0}, context.threads());
    return OkStatus();
  }

  const bool is_reordered_;
};

// An op whose filter can be reordered beforehand.
struct FilterReader {
  std::string_view op;
  ConvolutionKind kind;
  ConvolutionKernel::Role result;
};

constexpr FilterReader kFilterReaders[] = {
    {"Conv2D", k2D, kOutput},    {"Conv2DBackpropInput", k2D, kInput},
    {"Conv3D", k3D, kOutput},    {"Conv3DBackpropInputV2", k3D, kInput},
    {"Conv", kAnyRank, kOutput},
};

const FilterReader* FindFilterReader(std::string_view op) {
  const auto* reader = std::ranges::find(kFilterReaders, op, &FilterReader::op);
  return reader != std::end(kFilterReaders) ? reader : nullptr;
}

// Runs the op that the attr "op" describes, with a filter that has been reordered.
class WithReorderedFilter final : public Kernel {
 public:
  Status Init(const KernelSetup& setup) override {
    const FunctionValue& op = setup.attrs["op"].AsFunction();
    const FilterReader* reader = FindFilterReader(op.name);
    RN_REQUIRE(reader != nullptr && (reader->result == kInput) == setup.attrs.Has("Tsizes"),
               "cannot run ", op.name, " with a reordered filter");
    kernel_ = std::make_unique<ConvolutionOnDevice>(
        reader->kind, reader->result, reader->result == kInput ? kAsSizes : kByExample, true);
    return kernel_->Init({op.attrs, setup.node_name, setup.node_path, setup.resources});
  }

  Status Run(KernelContext& context) const override { return kernel_->Run(context); }

 private:
  std::unique_ptr<Kernel> kernel_;
};

// Makes the reordering of an invariant filter a step of its own, which is hoisted.
void ReorderFilterOnce(Rewriter& rewriter, const MatchedOp& root) {
  const FilterReader& reader = *FindFilterReader(root.op);
  std::vector<Value> inputs = root.inputs;
  Value& filter = inputs[kFilter];
  const auto spec = ConvolutionSpec::Read(*root.attrs, reader.kind);
  if (!spec.ok() || !rewriter.IsInvariant(filter) || filter.shape().rank() < 3 ||
      filter.shape().num_elements() <= 0 ||
      rewriter.IsInvariant(inputs[reader.result == kInput ? kOutput : kInput])) {
    return;
  }
  const Shape dims = filter.shape().dims();
  const int64_t taps = dims.Product(0, dims.rank() - 2);
  const int64_t group_inputs = dims[dims.rank() - 2];
  if (group_inputs == 1) return;  // The convolution may be depthwise.
  const auto ints = [&](const Shape& values) { return rewriter.Ints(values, DType::kInt64); };
  filter = Apply("Reshape", {filter, ints({taps, group_inputs, -1})});
  filter = Apply("Transpose", {filter, ints(LibraryOrder(spec->channels_first()))});
  filter = Apply("Reshape", {filter, ints(dims)});
  rewriter.Replace(root.outputs[0],
                   Apply(reader.result == kInput ? "_ReorderedConvolutionBackpropInput"
                                                 : "_ReorderedConvolution",
                         inputs, {{"op", FunctionValue{std::string(root.op), *root.attrs}}}));
}

constexpr OpEntry kOps[] = {
    {.name = "_ReorderedConvolution",
     .inputs = "input: T; filter: T",
     .outputs = "output: T",
     .attrs = "T: type; op: func"},
    {.name = "_ReorderedConvolutionBackpropInput",
     .inputs = "input_sizes: Tsizes; filter: T; out_backprop: T",
     .outputs = "output: T",
     .attrs = "T: type; Tsizes: {int32, int64}; op: func"},
};
RN_REGISTER_OPS(kOps);

constexpr RewriteEntry kRewrites[] = {
    {"reorder_filter_once", RewritePhase::kLower,
     "Conv Conv2D Conv2DBackpropInput Conv3D Conv3DBackpropInputV2", ReorderFilterOnce, "GPU"},
};
RN_REGISTER_REWRITES(kRewrites);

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
    {.ops = "_ReorderedConvolution _ReorderedConvolutionBackpropInput",
     .dtypes = kLibraryTypes,
     .host_memory = "input_sizes",
     .kernel = KernelOf<WithReorderedFilter>},
};
RN_REGISTER_DEVICE_KERNELS(kKernels);

}  // namespace
}  // namespace runnel::gpu
