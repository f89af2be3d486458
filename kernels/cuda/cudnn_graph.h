// A convolution and its epilogue as one of cuDNN's graphs of operations.
#pragma once

#include "kernels/cuda/cudnn_api.h"
#include "kernels/gpu/library/problems.h"

namespace runnel::cuda {

// Whether cuDNN can be told of the convolution: its padding is even, no window lies wholly in the
// padding, and every size and offset fits 32 bits.
bool FitsCudnn(const gpu::ConvolutionProblem& problem);

// Whether the graph can hold the epilogue too.
bool GraphCanHoldEpilogue(const gpu::ConvolutionProblem& problem);

// It does not depend on the problem's addresses, which must be aligned to 16 bytes.
Descriptor OperationGraph(cudnnHandle_t handle, const gpu::ConvolutionProblem& problem);

// The addresses for one run of such a graph.
Descriptor VariantPack(const gpu::ConvolutionProblem& problem, void* workspace);

}  // namespace runnel::cuda
