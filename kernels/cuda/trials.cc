// Times work with events, and looks at what becomes of a NaN.
#include "kernels/cuda/trials.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/cuda/runtime_status.h"
#include "kernels/cuda/shared_library.h"

namespace runnel::cuda {
namespace {

StatusOr<Owned<cudaEvent_t>> MarkStream(cudaStream_t stream) {
  cudaEvent_t event = nullptr;
  RN_CUDA(cudaEventCreateWithFlags, &event, cudaEventDefault);
  Owned<cudaEvent_t> owned(event, cudaEventDestroy);
  RN_CUDA(cudaEventRecord, event, stream);
  return owned;
}

Tensor Nans(DType type, int64_t count) {
  Tensor nans(DType::kFloat, {count});
  std::ranges::fill(nans.flat<float>(), std::numeric_limits<float>::quiet_NaN());
  return Converted(nans, type);
}

StatusOr<Tensor> DownloadAsFloats(CudaDevice& device, DType type, const void* data, int64_t count) {
  Tensor stored(type, {count});
  RN_RETURN_IF_ERROR(device.CopyToHost(data, stored.bytes(), stored.byte_size()));
  return Converted(stored, DType::kFloat);
}

}  // namespace

StatusOr<float> TimeOf(CudaDevice& device, FunctionRef<Status()> enqueue) {
  constexpr int kRuns = 3;
  RN_RETURN_IF_ERROR(device.Synchronize());
  RN_ASSIGN_OR_RETURN(cudaStream_t stream, device.CurrentStream());
  RN_ASSIGN_OR_RETURN(const Owned<cudaEvent_t> start, MarkStream(stream));
  for (int i = 0; i < kRuns; ++i) RN_RETURN_IF_ERROR(enqueue());
  RN_ASSIGN_OR_RETURN(const Owned<cudaEvent_t> end, MarkStream(stream));
  RN_CUDA(cudaEventSynchronize, end.get());
  float milliseconds = 0;
  RN_CUDA(cudaEventElapsedTime, &milliseconds, start.get(), end.get());
  return milliseconds / kRuns;
}

StatusOr<bool> KeepsNan(CudaDevice& device, DType type, int64_t columns, const void* output,
                        FunctionRef<Status(const void* bias)> run) {
  const Tensor bias = Nans(type, columns).MovedTo(&device);
  RN_RETURN_IF_ERROR(run(bias.bytes()));
  RN_ASSIGN_OR_RETURN(const Tensor row, DownloadAsFloats(device, type, output, columns));
  return std::ranges::all_of(row.flat<float>(), [](float x) { return std::isnan(x); });
}

StatusOr<bool> KeepsGroupsApart(CudaDevice& device, gpu::ConvolutionProblem problem,
                                FunctionRef<Status(const gpu::ConvolutionProblem&)> run) {
  using enum gpu::ConvolutionProblem::Result;
  const int64_t input_size = Pixels(problem, &gpu::Slide::input) * problem.inputs;
  const int64_t output_size = Pixels(problem, &gpu::Slide::output) * problem.outputs;
  const int64_t filter_size =
      Pixels(problem, &gpu::Slide::filter) * problem.inputs / problem.groups * problem.outputs;
  // The operands are zeros, but for the first element of the images that are read first.
  const int64_t largest = std::max(problem.batch * std::max(input_size, output_size), filter_size);
  Tensor zeros = Tensor::ZerosIn(&device, problem.type, {largest});
  Tensor tainted = zeros.Clone();
  TransferElements(Nans(problem.type, 1), 0, tainted, 0, 1);
  if (problem.result != kInput) problem.input = tainted.bytes();
  if (problem.result != kFilter) problem.filter = zeros.bytes();
  if (problem.result != kOutput)
    problem.output = (problem.result == kInput ? tainted : zeros).bytes();
  for (const void** term : {&problem.epilogue.bias, &problem.epilogue.residual}) {
    if (*term != nullptr) *term = zeros.bytes();
  }
  RN_RETURN_IF_ERROR(run(problem));

  // Each of these is made of equal runs for the groups in turn.
  const void* results[] = {problem.input, problem.filter, problem.output};
  const int64_t sizes[] = {input_size, filter_size, output_size};
  const int64_t pixel_sizes[] = {problem.inputs, filter_size, problem.outputs};
  const auto which = static_cast<int>(problem.result);
  const int64_t period = (problem.channels_first ? sizes : pixel_sizes)[which];
  RN_ASSIGN_OR_RETURN(const Tensor result,
                      DownloadAsFloats(device, problem.type, results[which], sizes[which]));
  for (int64_t i = 0; i < result.num_elements(); ++i) {
    if (std::isnan(result.data<float>()[i]) && i % period >= period / problem.groups) return false;
  }
  return true;
}

}  // namespace runnel::cuda
