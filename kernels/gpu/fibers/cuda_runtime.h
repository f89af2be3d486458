// Enough of CUDA C++ for GCC to compile the code that is otherwise only nvcc's. Each thread of a
// block is a fiber, and the fibers are resumed in a random order, so a missing barrier shows.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "kernels/gpu/fibers/block.h"
#include "kernels/gpu/stream.h"

// NOLINTBEGIN: these are CUDA's names.
#define __CUDACC__
#define __host__
#define __device__
#define __global__
#define __grid_constant__
#define __launch_bounds__(threads)
#define __shared__ static  // Blocks run one after another.
#define threadIdx (dim3(::runnel::gpu::fibers::ThreadRank()))

struct dim3 {
  explicit dim3(unsigned size = 1) : x(size) {}
  unsigned x;
};
inline dim3 gridDim;
inline dim3 blockIdx;

struct alignas(8) uint2 {
  unsigned x, y;
};
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

inline void __syncthreads() { runnel::gpu::fibers::WaitForBlock(); }
inline void __syncwarp() { runnel::gpu::fibers::WaitForWarp(); }
inline uint32_t __shfl_sync(unsigned /*all_lanes*/, uint32_t word, int lane) {
  return runnel::gpu::fibers::ExchangeInWarp(word, lane);
}
inline uint64_t __umul64hi(uint64_t a, uint64_t b) { return __uint128_t{a} * b >> 64; }

// As on a GPU, it fails at an address that is not aligned.
template <typename T>
void __stwb(T* to, T value) {
  if (reinterpret_cast<uintptr_t>(to) % sizeof(T) != 0)
    runnel::gpu::fibers::Fault("misaligned store");
  *to = value;
}

// Other threads may get their turn before either of these.
inline void atomicAdd(float* to, float value) {
  runnel::gpu::fibers::Yield();
  *to += value;
}
template <typename T>
T atomicCAS(T* to, T expected, T wanted) {
  runnel::gpu::fibers::Yield();
  std::atomic_ref(*to).compare_exchange_strong(expected, wanted);
  return expected;
}

using cudaStream_t = runnel::Device*;  // The simulated device is its own stream.
enum cudaError_t { cudaSuccess };
inline const char* cudaGetErrorString(cudaError_t) { return ""; }

template <typename F>
cudaError_t cudaLaunchKernel(void (*kernel)(int64_t, F), dim3 grid, dim3 block, void** arguments,
                             int /*shared_bytes*/, cudaStream_t stream) {
  const auto thread =
      std::bind(kernel, *static_cast<int64_t*>(arguments[0]), *static_cast<F*>(arguments[1]));
  runnel::gpu::EnqueueOnHost(*stream, [=] {
    // A small grid, so that kernels have to stride over it.
    gridDim.x = grid.x < 3 ? grid.x : 3;
    for (blockIdx.x = gridDim.x; blockIdx.x-- > 0;) runnel::gpu::fibers::RunBlock(block.x, thread);
  });
  return cudaSuccess;
}
// NOLINTEND
