// Runs a library's algorithm to learn what its documentation does not promise. The functions wait
// for the device, so they fail while this thread records.
#pragma once

#include <cstdint>

#include "core/base/function_ref.h"
#include "kernels/cuda/device.h"
#include "kernels/gpu/library/problems.h"

namespace runnel::cuda {

// How many milliseconds the device takes for what `enqueue` puts into its stream. The work should
// have run before, so that its code is loaded.
StatusOr<float> TimeOf(CudaDevice& device, FunctionRef<Status()> enqueue);

// Whether a fused Relu passes NaN on. Many turn it into 0, which would hide diverging training.
// `run` writes rows of `columns` elements to `output`, with the bias that it is given.
StatusOr<bool> KeepsNan(CudaDevice& device, DType type, int64_t columns, const void* output,
                        FunctionRef<Status(const void* bias)> run);

// Whether a NaN in one group of channels stays out of the others. Some engines join small groups
// into one, with zeros between them in the filter. `run` solves the problem that it is given.
StatusOr<bool> KeepsGroupsApart(CudaDevice& device, gpu::ConvolutionProblem problem,
                                FunctionRef<Status(const gpu::ConvolutionProblem&)> run);

}  // namespace runnel::cuda
