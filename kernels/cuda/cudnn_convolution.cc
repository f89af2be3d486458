// cuDNN's convolutions: their descriptors, the choice of an algorithm, and the calls.
#include <algorithm>

#include "kernels/cuda/cudnn.h"
#include "kernels/cuda/cudnn_api.h"
#include "kernels/cuda/device.h"

namespace runnel::cuda {
namespace {

using gpu::Slide;
using enum gpu::ConvolutionProblem::Result;

// Whether cudnnConvolutionBiasActivationForward computes this epilogue. With groups, it would be
// slower than the depthwise kernels and a pass of our own.
bool CanFuse(const gpu::ConvolutionProblem& problem) {
  const gpu::Epilogue& epilogue = problem.epilogue;
  const uintptr_t addresses =
      reinterpret_cast<uintptr_t>(epilogue.bias) | reinterpret_cast<uintptr_t>(epilogue.residual);
  return problem.groups == 1 && epilogue.bias != nullptr && addresses % 16 == 0 &&
         (epilogue.activation == gpu::Activation::kNone || gpu::IsRelu(epilogue));
}

// These spread rounding errors and NaNs over whole images.
bool IsFourier(cudnnConvolutionFwdAlgo_t algorithm) {
  return algorithm == CUDNN_CONVOLUTION_FWD_ALGO_FFT ||
         algorithm == CUDNN_CONVOLUTION_FWD_ALGO_FFT_TILING;
}
bool IsFourier(cudnnConvolutionBwdDataAlgo_t algorithm) {
  return algorithm == CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT ||
         algorithm == CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT_TILING;
}
bool IsFourier(cudnnConvolutionBwdFilterAlgo_t algorithm) {
  return algorithm == CUDNN_CONVOLUTION_BWD_FILTER_ALGO_FFT ||
         algorithm == CUDNN_CONVOLUTION_BWD_FILTER_ALGO_FFT_TILING;
}

}  // namespace

Status Cudnn::Describe(const gpu::ConvolutionProblem& problem, ConvolutionPlan& plan) const {
  const CudnnAxes axes(problem.axes);
  const auto describe = [&](const std::vector<int>& dims, Owned<cudnnTensorDescriptor_t>& tensor) {
    return DescribeTensor(problem.type, problem.channels_first, dims, tensor);
  };
  RN_RETURN_IF_ERROR(describe(axes.Dims(problem.batch, problem.inputs, &Slide::input), plan.input));
  RN_RETURN_IF_ERROR(
      describe(axes.Dims(problem.batch, problem.outputs, &Slide::output), plan.output));
  RN_CUDNN_CREATE(Filter, plan.filter);
  RN_CUDNN(cudnnSetFilterNdDescriptor, plan.filter.get(), CudnnType(problem.type),
           CudnnFormat(problem.channels_first), axes.rank() + 2,
           axes.Dims(problem.outputs, problem.inputs / problem.groups, &Slide::filter).data());

  RN_CUDNN_CREATE(Convolution, plan.convolution);
  RN_CUDNN(cudnnSetConvolutionNdDescriptor, plan.convolution.get(), axes.rank(),
           axes.Each(&Slide::padding).data(), axes.Each(&Slide::stride).data(),
           axes.Each(&Slide::dilation).data(), CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT);
  RN_CUDNN(cudnnSetConvolutionGroupCount, plan.convolution.get(), static_cast<int>(problem.groups));
  // The default would allow TF32.
  const bool uses_tensor_cores = problem.type == DType::kHalf || device_.settings().allows_tf32;
  RN_CUDNN(cudnnSetConvolutionMathType, plan.convolution.get(),
           uses_tensor_cores ? CUDNN_TENSOR_OP_MATH : CUDNN_FMA_MATH);
  if (gpu::DoesNothing(problem.epilogue)) return OkStatus();

  std::vector<int> row(axes.rank() + 2, 1);
  row[1] = static_cast<int>(problem.outputs);
  RN_RETURN_IF_ERROR(describe(row, plan.bias));
  RN_CUDNN_CREATE(Activation, plan.activation);
  RN_CUDNN(cudnnSetActivationDescriptor, plan.activation.get(),
           gpu::IsRelu(problem.epilogue) ? CUDNN_ACTIVATION_RELU : CUDNN_ACTIVATION_IDENTITY,
           CUDNN_PROPAGATE_NAN, 0.0);
  return OkStatus();
}

Status Cudnn::RankAlgorithms(const gpu::ConvolutionProblem& problem, ConvolutionPlan& plan) const {
  // The three kinds of call differ only in their types, and in the order of their tensors. The
  // heuristic may suggest another kind of math, so each workspace is asked for again with ours.
  const auto rank = [&]<typename Ranked>(auto suggest, auto measure, auto* a, auto* b,
                                         auto* result) {
    constexpr int kMostAlgorithms = 8;
    Ranked ranked[kMostAlgorithms] = {};
    int count = 0;
    auto* convolution = plan.convolution.get();
    RN_ASSIGN_OR_RETURN(const bool any, CudnnSupport(suggest(handle_, a, b, convolution, result,
                                                             kMostAlgorithms, &count, ranked),
                                                     "ranking cuDNN's algorithms"));
    for (const Ranked& candidate : std::span(ranked, any ? count : 0)) {
      if (candidate.status != CUDNN_STATUS_SUCCESS || IsFourier(candidate.algo)) continue;
      size_t bytes = 0;
      RN_ASSIGN_OR_RETURN(const bool works, CudnnSupport(measure(handle_, a, b, convolution, result,
                                                                 candidate.algo, &bytes),
                                                         "sizing cuDNN's workspace"));
      if (works && bytes <= static_cast<size_t>(device_.workspace_bytes())) {
        plan.algorithms.push_back({candidate.algo, bytes});
      }
    }
    return OkStatus();
  };
  const CudnnFunctions& api = CudnnApi();
  auto* x = plan.input.get();
  auto* w = plan.filter.get();
  auto* y = plan.output.get();
  if (problem.result == kInput) {
    return rank.operator()<cudnnConvolutionBwdDataAlgoPerf_t>(
        api.cudnnGetConvolutionBackwardDataAlgorithm_v7,
        api.cudnnGetConvolutionBackwardDataWorkspaceSize, w, y, x);
  }
  if (problem.result == kFilter) {
    return rank.operator()<cudnnConvolutionBwdFilterAlgoPerf_t>(
        api.cudnnGetConvolutionBackwardFilterAlgorithm_v7,
        api.cudnnGetConvolutionBackwardFilterWorkspaceSize, x, y, w);
  }
  RN_RETURN_IF_ERROR(rank.operator()<cudnnConvolutionFwdAlgoPerf_t>(
      api.cudnnGetConvolutionForwardAlgorithm_v7, api.cudnnGetConvolutionForwardWorkspaceSize, x, w,
      y));
  if (plan.activation == nullptr || plan.algorithms.empty()) return OkStatus();
  // An epilogue is not worth a slower algorithm. Without an activation, only one takes it.
  const bool fuses = gpu::IsRelu(problem.epilogue) ||
                     plan.algorithms[0].number == CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM;
  plan.algorithms.resize(fuses ? 1 : 0);
  return OkStatus();
}

StatusOr<bool> Cudnn::Run(const gpu::ConvolutionProblem& problem, const ConvolutionPlan& plan,
                          const Algorithm& algorithm) const {
  const size_t bytes = algorithm.workspace_bytes;
  Tensor scratch = device_.Scratch(bytes);
  void* workspace = scratch.bytes();
  auto* x = plan.input.get();
  auto* w = plan.filter.get();
  auto* y = plan.output.get();
  auto* convolution = plan.convolution.get();
  if (problem.result == kInput) {
    return RN_CUDNN_TRY(cudnnConvolutionBackwardData, handle_, &kOne, w, problem.filter, y,
                        problem.output, convolution,
                        static_cast<cudnnConvolutionBwdDataAlgo_t>(algorithm.number), workspace,
                        bytes, &kZero, x, problem.input);
  }
  if (problem.result == kFilter) {
    return RN_CUDNN_TRY(cudnnConvolutionBackwardFilter, handle_, &kOne, x, problem.input, y,
                        problem.output, convolution,
                        static_cast<cudnnConvolutionBwdFilterAlgo_t>(algorithm.number), workspace,
                        bytes, &kZero, w, problem.filter);
  }
  const auto forward = static_cast<cudnnConvolutionFwdAlgo_t>(algorithm.number);
  if (plan.activation == nullptr) {
    return RN_CUDNN_TRY(cudnnConvolutionForward, handle_, &kOne, x, problem.input, w,
                        problem.filter, convolution, forward, workspace, bytes, &kZero, y,
                        problem.output);
  }
  // There must be a residual, but with a factor of 0 it is not read.
  const float* residual = problem.epilogue.residual;
  return RN_CUDNN_TRY(cudnnConvolutionBiasActivationForward, handle_, &kOne, x, problem.input, w,
                      problem.filter, convolution, forward, workspace, bytes,
                      residual != nullptr ? &kOne : &kZero, y,
                      residual != nullptr ? residual : problem.output, plan.bias.get(),
                      problem.epilogue.bias, plan.activation.get(), y, problem.output);
}

StatusOr<bool> Cudnn::Try(const gpu::ConvolutionProblem& problem) {
  const bool fuses = !gpu::DoesNothing(problem.epilogue);
  const CudnnAxes axes(problem.axes);
  if ((fuses && !CanFuse(problem)) || !axes.AreSupported() ||
      !axes.Fits(problem.batch, problem.inputs, &Slide::input) ||
      !axes.Fits(problem.batch, problem.outputs, &Slide::output) ||
      !axes.Fits(problem.outputs, problem.inputs / problem.groups, &Slide::filter)) {
    return false;
  }
  const PlanKey key = {static_cast<int64_t>(problem.type),
                       static_cast<int64_t>(problem.result),
                       problem.channels_first,
                       problem.batch,
                       problem.inputs,
                       problem.outputs,
                       problem.groups,
                       fuses,
                       gpu::IsRelu(problem.epilogue)};
  const auto make = [&](ConvolutionPlan& made) {
    RN_RETURN_IF_ERROR(Describe(problem, made));
    return RankAlgorithms(problem, made);
  };
  RN_ASSIGN_OR_RETURN(const auto lock, Lock());
  RN_ASSIGN_OR_RETURN(ConvolutionPlan * plan, convolutions_.Get(axes.Extend(key), make));
  for (auto& algorithms = plan->algorithms; !algorithms.empty();
       algorithms.erase(algorithms.begin())) {
    RN_ASSIGN_OR_RETURN(const bool ran, Run(problem, *plan, algorithms.front()));
    if (ran) return true;
  }
  return false;
}

}  // namespace runnel::cuda
