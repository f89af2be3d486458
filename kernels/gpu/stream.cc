// Passes the functors' launches on to their device.
#include "kernels/gpu/stream.h"

#include <utility>

#include "core/op/device.h"

namespace runnel::gpu {

void* NativeStream(Device& device) { return device.stream(); }

void EnqueueOnHost(Device& device, std::function<void()> work) {
  if (Status status = device.Enqueue(std::move(work)); !status.ok()) {
    throw StatusException(std::move(status));
  }
}

void ThrowLaunchFailure(const char* reason) {
  throw StatusException(Internal("could not launch a kernel on the GPU: ", reason));
}

}  // namespace runnel::gpu
