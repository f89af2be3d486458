// Makes the machine's GPUs the library's devices of type "GPU".
#include "kernels/cuda/device.h"

namespace runnel::cuda {
namespace {

std::vector<Device*> FindDevices() {
  std::vector<Device*> devices;
  for (const GpuSettings& gpu : FindGpus(RUNNEL_CUDA_CAPABILITIES)) {
    devices.push_back(new CudaDevice(gpu));
  }
  return devices;
}

constexpr DevicePlatform kPlatforms[] = {{"GPU", FindDevices}};
RN_REGISTER_DEVICE_PLATFORMS(kPlatforms);

}  // namespace
}  // namespace runnel::cuda
