// All that the files of functors see of a device. It keeps statuses and tensors away from nvcc.
#pragma once

#include <functional>

namespace runnel {

class Device;

namespace gpu {

// The cudaStream_t of a CUDA device, which becomes this thread's current one.
void* NativeStream(Device& device);
// Appends `work` to the stream of a simulated device.
void EnqueueOnHost(Device& device, std::function<void()> work);
// Throws a StatusException, which fails the run.
[[noreturn]] void ThrowLaunchFailure(const char* reason);

}  // namespace gpu
}  // namespace runnel
