// The real CUDA device on the fake runtime, with the host's build of the functors.
#pragma once

#include "kernels/cuda/device.h"
#include "kernels/cuda/testing/fake_runtime.h"

namespace runnel::cuda::fake {

class FakeDevice final : public CudaDevice {
 public:
  using CudaDevice::CudaDevice;

  Status Enqueue(std::function<void()> work) override {
    RN_ASSIGN_OR_RETURN(cudaStream_t stream, CurrentStream());
    fake::Enqueue(stream, std::move(work));
    return OkStatus();
  }
};

}  // namespace runnel::cuda::fake
