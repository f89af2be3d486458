// Times work with events, and looks at what becomes of a NaN.
#include "kernels/cuda/trials.h"

#include <algorithm>
#include <array>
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

// A filter or one image, which is made of equal runs for the groups in turn.
struct GroupedValues {
  int64_t size;
  int64_t run;

  int64_t ParityAt(int64_t index, int64_t groups) const { return index / run % groups % 2; }
};

// Runs the problem on zeros, with NaN in every other group of the first image that it reads.
StatusOr<bool> NanStaysInGroups(CudaDevice& device, gpu::ConvolutionProblem problem, int parity,
                                FunctionRef<Status(const gpu::ConvolutionProblem&)> run) {
  using enum gpu::ConvolutionProblem::Result;
  const auto image = [&](int64_t pixels, int64_t channels) {
    return GroupedValues{pixels * channels,
                         (problem.channels_first ? pixels : 1) * channels / problem.groups};
  };
  const GroupedValues input = image(Pixels(problem, &gpu::Slide::input), problem.inputs);
  const GroupedValues output = image(Pixels(problem, &gpu::Slide::output), problem.outputs);
  const int64_t filter_size =
      Pixels(problem, &gpu::Slide::filter) * problem.inputs / problem.groups * problem.outputs;
  const GroupedValues filter = {filter_size, filter_size / problem.groups};

  const GroupedValues& read = problem.result == kInput ? output : input;
  Tensor pattern(DType::kFloat, {read.size});
  for (int64_t i = 0; i < read.size; ++i)
    pattern.data<float>()[i] = read.ParityAt(i, problem.groups) == parity ? NAN : 0;
  const int64_t largest = std::max(problem.batch * std::max(input.size, output.size), filter.size);
  Tensor zeros = Tensor::ZerosIn(&device, problem.type, {largest});
  Tensor tainted = zeros.Clone();
  TransferElements(Converted(pattern, problem.type), 0, tainted, 0, read.size);
  if (problem.result != kInput) problem.input = tainted.bytes();
  if (problem.result != kFilter) problem.filter = zeros.bytes();
  if (problem.result != kOutput)
    problem.output = (problem.result == kInput ? tainted : zeros).bytes();
  for (const void** term : {&problem.epilogue.bias, &problem.epilogue.residual}) {
    if (*term != nullptr) *term = zeros.bytes();
  }
  RN_RETURN_IF_ERROR(run(problem));

  const auto which = static_cast<int>(problem.result);
  const void* results[] = {problem.input, problem.filter, problem.output};
  const GroupedValues written = std::array{input, filter, output}[which];
  RN_ASSIGN_OR_RETURN(const Tensor result,
                      DownloadAsFloats(device, problem.type, results[which], written.size));
  for (int64_t i = 0; i < written.size; ++i) {
    if (std::isnan(result.data<float>()[i]) && written.ParityAt(i, problem.groups) != parity)
      return false;
  }
  return true;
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
  // An engine may read on into the next group, or back into the one before.
  RN_ASSIGN_OR_RETURN(const bool spares_odd, NanStaysInGroups(device, problem, 0, run));
  return spares_odd ? NanStaysInGroups(device, problem, 1, run) : false;
}

}  // namespace runnel::cuda
