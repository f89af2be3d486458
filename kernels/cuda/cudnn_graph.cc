// Puts a convolution into cuDNN's terms.
#include "kernels/cuda/cudnn_graph.h"

#include <algorithm>

#include "core/base/arithmetic.h"
#include "kernels/gpu/library/even_padding.h"

namespace runnel::cuda {
namespace {

using gpu::Slide;
using Ints = std::vector<int64_t>;
using Result = gpu::ConvolutionProblem::Result;

constexpr int64_t kAlignment = 16;

// What a graph calls its tensors. Those that never reach memory count on from kFirstVirtual.
enum TensorId : uint8_t { kInput = 1, kFilter, kOutput, kResidual, kBias, kFirstVirtual };

// The attributes of an operation that computes one tensor of a convolution.
struct OperationNames {
  cudnnBackendDescriptorType_t kind;
  cudnnBackendAttributeName_t input, filter, output, convolution, alpha, beta;
};

// By Result.
constexpr OperationNames kOperations[] = {
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA},
};

cudnnDataType_t CudnnType(DType type) {
  if (type == DType::kFloat) return CUDNN_DATA_FLOAT;
  return type == DType::kHalf ? CUDNN_DATA_HALF : CUDNN_DATA_BFLOAT16;
}

// A number of each axis that cuDNN is told of: the last two, or all three.
Ints OfEachAxis(const gpu::ConvolutionProblem& problem, int64_t Slide::* number) {
  const Slide& depth = problem.axes[0];
  const bool is_flat =
      depth.input == 1 && depth.output == 1 && depth.filter == 1 && depth.padding == 0;
  Ints values;
  for (const Slide& axis : std::span(problem.axes).subspan(is_flat ? 1 : 0)) {
    values.push_back(gpu::WithFittingStride(axis).*number);
  }
  return values;
}

// In cuDNN's order, which has the channels second whatever the layout.
Ints DimsOf(const gpu::ConvolutionProblem& problem, TensorId id) {
  const auto dims = [&](int64_t count, int64_t channels, int64_t Slide::* length) {
    Ints all = OfEachAxis(problem, length);
    all.insert(all.begin(), {count, channels});
    return all;
  };
  if (id == kInput) return dims(problem.batch, problem.inputs, &Slide::input);
  if (id == kFilter) return dims(problem.outputs, problem.inputs / problem.groups, &Slide::filter);
  Ints output = dims(problem.batch, problem.outputs, &Slide::output);
  if (id == kBias) {
    std::ranges::fill(output, 1);
    output[1] = problem.outputs;
  }
  return output;
}

Descriptor DescribeTensor(const gpu::ConvolutionProblem& problem, TensorId id) {
  const Ints dims = DimsOf(problem, id);
  Ints strides(dims.size());
  int64_t stride = 1;
  const auto place = [&](size_t axis) {
    strides[axis] = stride;
    stride *= dims[axis];
  };
  if (!problem.channels_first) place(1);
  for (size_t axis = dims.size() - 1; axis > 1; --axis) place(axis);
  if (problem.channels_first) place(1);
  place(0);
  const bool is_virtual = id >= kFirstVirtual;
  return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .Set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE,
           is_virtual ? CUDNN_DATA_FLOAT : CudnnType(problem.type))
      .Set(CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, dims)
      .Set(CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, strides)
      .Set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, int64_t{id})
      .Set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, kAlignment)
      .Set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, is_virtual)
      .Finalize();
}

Descriptor Convolve(const gpu::ConvolutionProblem& problem, const Descriptor& output) {
  const Ints padding = OfEachAxis(problem, &Slide::padding);
  const Descriptor convolution =
      Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
          .Set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
          .Set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE,
               CUDNN_CROSS_CORRELATION)
          .Set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64, int64_t{std::ssize(padding)})
          .Set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, CUDNN_TYPE_INT64, padding)
          .Set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, CUDNN_TYPE_INT64, padding)
          .Set(CUDNN_ATTR_CONVOLUTION_DILATIONS, CUDNN_TYPE_INT64,
               OfEachAxis(problem, &Slide::dilation))
          .Set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, CUDNN_TYPE_INT64,
               OfEachAxis(problem, &Slide::stride))
          .Finalize();
  const OperationNames& names = kOperations[static_cast<int>(problem.result)];
  return Descriptor(names.kind)
      .Set(names.input, {DescribeTensor(problem, kInput)})
      .Set(names.filter, {DescribeTensor(problem, kFilter)})
      .Set(names.output, {output})
      .Set(names.convolution, {convolution})
      .Set(names.alpha, CUDNN_TYPE_FLOAT, 1.0F)
      .Set(names.beta, CUDNN_TYPE_FLOAT, 0.0F)
      .Finalize();
}

// An operation of the epilogue, without its input and its output.
Descriptor Pointwise(cudnnPointwiseMode_t mode) {
  Descriptor function(CUDNN_BACKEND_POINTWISE_DESCRIPTOR);
  function.Set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, mode)
      .Set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT);
  if (mode == CUDNN_POINTWISE_RELU_FWD) {
    function.Set(CUDNN_ATTR_POINTWISE_NAN_PROPAGATION, CUDNN_TYPE_NAN_PROPOGATION,
                 CUDNN_PROPAGATE_NAN);
  }
  return Descriptor(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR)
      .Set(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, {function.Finalize()});
}

}  // namespace

bool FitsCudnn(const gpu::ConvolutionProblem& problem) {
  const auto is_supported = [](const Slide& axis) {
    return gpu::PadsEvenly(axis) && axis.padding < gpu::Reach(axis) &&
           std::max(axis.input + 2 * axis.padding, gpu::WithFittingStride(axis).stride) <=
               INT32_MAX;
  };
  const auto is_small = [&](TensorId id) {
    int64_t elements = 1;
    for (const int64_t dim : DimsOf(problem, id)) elements = SaturatingMul(elements, dim);
    return elements <= INT32_MAX;
  };
  return std::ranges::all_of(problem.axes, is_supported) && is_small(kInput) && is_small(kFilter) &&
         is_small(kOutput);
}

bool GraphCanHoldEpilogue(const gpu::ConvolutionProblem& problem) {
  const gpu::Epilogue& epilogue = problem.epilogue;
  const uintptr_t addresses =
      reinterpret_cast<uintptr_t>(epilogue.bias) | reinterpret_cast<uintptr_t>(epilogue.residual);
  return epilogue.bias != nullptr && addresses % kAlignment == 0 &&
         (epilogue.activation == gpu::Activation::kNone || gpu::IsRelu(epilogue));
}

Descriptor OperationGraph(cudnnHandle_t handle, const gpu::ConvolutionProblem& problem) {
  // In the order that cuDNN's precompiled engines know.
  std::vector<Descriptor> steps;
  const auto add = [&](TensorId term) {
    steps.push_back(
        Pointwise(CUDNN_POINTWISE_ADD)
            .Set(CUDNN_ATTR_OPERATION_POINTWISE_BDESC, {DescribeTensor(problem, term)}));
  };
  if (problem.epilogue.residual != nullptr) add(kResidual);
  if (problem.epilogue.bias != nullptr) add(kBias);
  if (gpu::IsRelu(problem.epilogue)) steps.push_back(Pointwise(CUDNN_POINTWISE_RELU_FWD));

  const auto result_after = [&](size_t done) {
    return DescribeTensor(problem, done == steps.size() ? kOutput : TensorId(kFirstVirtual + done));
  };
  Descriptor latest = result_after(0);
  std::vector<Descriptor> operations = {Convolve(problem, latest)};
  for (Descriptor& step : steps) {
    step.Set(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, {latest});
    latest = result_after(operations.size());
    operations.push_back(step.Set(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, {latest}).Finalize());
  }
  return Descriptor(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
      .Set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operations)
      .Set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, handle)
      .Finalize();
}

Descriptor VariantPack(const gpu::ConvolutionProblem& problem, void* workspace) {
  const std::pair<TensorId, const void*> tensors[] = {{kInput, problem.input},
                                                      {kFilter, problem.filter},
                                                      {kOutput, problem.output},
                                                      {kResidual, problem.epilogue.residual},
                                                      {kBias, problem.epilogue.bias}};
  Ints ids;
  std::vector<const void*> addresses;
  for (const auto& [id, address] : tensors) {
    if (address == nullptr) continue;
    ids.push_back(id);
    addresses.push_back(address);
  }
  return Descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
      .Set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, ids)
      .Set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, addresses)
      .Set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace)
      .Finalize();
}

}  // namespace runnel::cuda
