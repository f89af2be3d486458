// Gives a problem to the device's library, or to the direct functors if that declines it.
#pragma once

#include "core/op/device_kernel.h"
#include "kernels/common/product/convolution.h"
#include "kernels/gpu/library/problems.h"

namespace runnel::gpu {

inline constexpr DTypeSet kLibraryTypes = {DType::kFloat, DType::kHalf, DType::kBFloat16};

Status Solve(Device& device, const ProductProblem& problem);

// Whether the convolution runs on Runnel's own kernels, whose filter is in the op's order.
inline bool IsDepthwise(const Convolution& convolution) {
  return convolution.groups > 1 && convolution.group_inputs() == 1 && convolution.is_flat();
}

// A convolution's tensors, laid out as ConvolutionProblem says unless it IsDepthwise. The result is
// newly allocated.
struct ConvolutionTensors {
  Tensor input;
  Tensor filter;
  Tensor output;
};

// Also adds padding that is uneven, and aligns the operands, as cuDNN needs.
Status Solve(Device& device, const Convolution& convolution, ConvolutionProblem::Result result,
             bool channels_first, const Epilogue& epilogue, ConvolutionTensors& tensors,
             ThreadPool& threads, bool allows_tf32 = false);

// The tensor, or a copy if it is a view that starts where vector loads cannot.
Tensor Aligned(const Tensor& tensor);

// Problems have one pointer type for what they read and what they write.
inline void* Address(const Tensor& tensor, int64_t offset = 0) {
  return const_cast<char*>(tensor.bytes()) + offset * ElementSize(tensor.dtype());
}

}  // namespace runnel::gpu
