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
  Tensor nans(DType::kFloat, {columns});
  std::ranges::fill(nans.flat<float>(), std::numeric_limits<float>::quiet_NaN());
  const Tensor bias = Converted(nans, type).MovedTo(&device);
  RN_RETURN_IF_ERROR(run(bias.bytes()));
  Tensor row(type, {columns});
  RN_RETURN_IF_ERROR(device.CopyToHost(output, row.bytes(), row.byte_size()));
  const Tensor results = Converted(row, DType::kFloat);
  return std::ranges::all_of(results.flat<float>(), [](float x) { return std::isnan(x); });
}

}  // namespace runnel::cuda
