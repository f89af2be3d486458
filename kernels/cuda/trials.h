// Runs a library's algorithm to learn what its documentation does not promise. Both functions wait
// for the device, so they fail while this thread records.
#pragma once

#include <cstdint>

#include "core/base/function_ref.h"
#include "kernels/cuda/device.h"

namespace runnel::cuda {

// How many milliseconds the device takes for what `enqueue` puts into its stream. The work should
// have run before, so that its code is loaded.
StatusOr<float> TimeOf(CudaDevice& device, FunctionRef<Status()> enqueue);

// Whether a fused Relu passes NaN on. Many turn it into 0, which would hide diverging training.
// `run` writes rows of `columns` elements to `output`, with the bias that it is given.
StatusOr<bool> KeepsNan(CudaDevice& device, DType type, int64_t columns, const void* output,
                        FunctionRef<Status(const void* bias)> run);

}  // namespace runnel::cuda
