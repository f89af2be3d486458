// Asks the driver which GPUs there are, and leaves out those that this build has no code for.
#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <ranges>

#include "core/base/log.h"
#include "kernels/cuda/device.h"
#include "kernels/cuda/runtime_status.h"

namespace runnel::cuda {
namespace {

bool Equals(const char* variable, std::string_view text) {
  const char* value = std::getenv(variable);
  return value != nullptr && value == text;
}

// Machine code runs on later GPUs of its own major version, and PTX on all later ones.
bool Runs(std::string_view capabilities, const cudaDeviceProp& gpu) {
  return std::ranges::any_of(std::views::split(capabilities, ','), [&](const auto& item) {
    const std::string_view name(item.begin(), item.end());
    int number = 0;
    std::from_chars(name.data() + name.find('_') + 1, name.data() + name.size(), number);
    return number <= 10 * gpu.major + gpu.minor &&
           (name.starts_with("compute_") || number / 10 == gpu.major);
  });
}

}  // namespace

std::vector<GpuSettings> FindGpus(std::string_view capabilities) {
  int count = 0;
  if (const cudaError_t error = cudaGetDeviceCount(&count); error != cudaSuccess) {
    int driver = 0;  // Stays 0 where there is none.
    cudaDriverGetVersion(&driver);
    if (driver != 0 && error != cudaErrorNoDevice && error != cudaErrorStubLibrary) {
      Log(LogLevel::kWarning, "No GPU is used: ", RuntimeStatus(error, "starting CUDA").message());
    }
    return {};
  }
  std::vector<GpuSettings> gpus;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cudaDeviceProp gpu = {};
    const auto skip = [&](const auto&... reason) {
      Log(LogLevel::kWarning, "CUDA device ", ordinal, " is not used: ", reason...);
    };
    if (const cudaError_t error = cudaGetDeviceProperties(&gpu, ordinal); error != cudaSuccess) {
      skip(RuntimeStatus(error, "cudaGetDeviceProperties").message());
    } else if (!Runs(capabilities, gpu)) {
      skip("it has compute capability ", gpu.major, ".", gpu.minor,
           ", and the library was built for ", capabilities);
    } else if (gpu.memoryPoolsSupported == 0) {
      skip("it has no stream-ordered allocator");
    } else {
      gpus.push_back({.ordinal = ordinal,
                      .total_bytes = static_cast<int64_t>(gpu.totalGlobalMem),
                      .allows_tf32 = Equals("RUNNEL_TF32", "1"),
                      .replays_programs = !Equals("RUNNEL_CUDA_GRAPHS", "0"),
                      .tunes = !Equals("TF_CUDNN_USE_AUTOTUNE", "0"),
                      .is_strict = Equals("RUNNEL_GPU_STRICT", "1")});
    }
  }
  return gpus;
}

}  // namespace runnel::cuda
