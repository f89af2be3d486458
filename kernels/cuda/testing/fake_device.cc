// Makes the fake GPU the library's device of type "GPU".
#include "kernels/cuda/testing/fake_device.h"

namespace runnel::cuda::fake {
namespace {

std::vector<Device*> FindDevices() { return {new FakeDevice(FindGpus("sm_80").at(0))}; }

constexpr DevicePlatform kPlatforms[] = {{"GPU", FindDevices}};
RN_REGISTER_DEVICE_PLATFORMS(kPlatforms);

}  // namespace
}  // namespace runnel::cuda::fake
