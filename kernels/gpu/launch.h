// Runs a functor once for each index, on a device's stream. Only files of functors include this:
//
//   struct Scale {
//     float* x;
//     float factor;
//     RN_DEVICE void operator()(int64_t i) const { x[i] *= factor; }
//   };
//   Launch(device, count, Scale{x, 2});
//
// The calls happen later, at once and in no order. Neighbouring indices should touch neighbouring
// memory. Under nvcc the device is a CUDA device; otherwise it is the simulated one.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "core/base/arithmetic.h"
#include "kernels/common/device/portable.h"
#include "kernels/gpu/stream.h"

#ifdef __CUDACC__
#include <cuda_runtime.h>
#endif

namespace runnel::gpu {

// A functor travels as a kernel's parameter.
template <typename F>
concept Functor = std::is_trivially_copyable_v<F> && sizeof(F) <= 4000;

inline constexpr int kBlockThreads = 256;

#ifdef __CUDACC__

// Starts kernel(count, functor). The kernel must stride over the grid, which may be too small.
template <typename F>
void StartKernel(Device& device, void (*kernel)(int64_t, F), int64_t blocks, int64_t count,
                 F functor, int threads = kBlockThreads) {
  const dim3 grid(static_cast<unsigned>(std::min<int64_t>(blocks, INT32_MAX)));
  void* arguments[] = {&count, &functor};
  const cudaError_t error = cudaLaunchKernel(kernel, grid, dim3(threads), arguments, 0,
                                             static_cast<cudaStream_t>(NativeStream(device)));
  if (error != cudaSuccess) ThrowLaunchFailure(cudaGetErrorString(error));
}

// As a grid constant, a functor's arrays can be indexed without a copy for each thread.
template <typename F>
__global__ void __launch_bounds__(kBlockThreads)
    IndexKernel(int64_t count, const __grid_constant__ F functor) {
  const int64_t step = int64_t{gridDim.x} * kBlockThreads;
#pragma unroll 1
  for (int64_t i = int64_t{blockIdx.x} * kBlockThreads + threadIdx.x; i < count; i += step) {
    functor(i);
  }
}

#endif

// Has functor(i) called for each i in [0, count). Throws StatusException if the launch fails.
template <Functor F>
void Launch(Device& device, int64_t count, const F& functor) {
  if (count <= 0) return;
#ifdef __CUDACC__
  StartKernel<F>(device, IndexKernel<F>, CeilDiv(count, kBlockThreads), count, functor);
#else
  EnqueueOnHost(device, [count, functor] {
    for (int64_t i = 0; i < count; ++i) functor(i);
  });
#endif
}

}  // namespace runnel::gpu
