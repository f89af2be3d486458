// Puts a problem into a device's stream by way of its tuned library. A binary links one backend:
// kernels/cuda's, or the simulated device's.
#pragma once

#include "core/op/device.h"
#include "kernels/gpu/library/problems.h"

namespace runnel::gpu::backend {

// False if the library does not take the problem as it stands, and then nothing has been written.
// The functors of direct.h take every problem.
StatusOr<bool> Try(Device& device, const ProductProblem& problem);
StatusOr<bool> Try(Device& device, const ConvolutionProblem& problem);

}  // namespace runnel::gpu::backend
