// Hands the problems of the GPU's ops to cuBLASLt and cuDNN.
#include "kernels/gpu/library/backend.h"

#include "kernels/cuda/cublas.h"
#include "kernels/cuda/cudnn.h"
#include "kernels/cuda/device.h"

namespace runnel::gpu::backend {
namespace {

// The library's GPU kernels run on no other kind of device.
cuda::CudaDevice& AsCuda(Device& device) { return static_cast<cuda::CudaDevice&>(device); }

}  // namespace

StatusOr<bool> Try(Device& device, const ProductProblem& problem) {
  return AsCuda(device).cublas().Try(problem);
}

StatusOr<bool> Try(Device& device, const ConvolutionProblem& problem) {
  return AsCuda(device).cudnn().Try(problem);
}

}  // namespace runnel::gpu::backend
