// Marks for code that nvcc compiles for a GPU, and any other compiler for the host.
#pragma once

#ifdef __CUDACC__
// For functions that the CPU's kernels or the launching code call too.
#define RN_HOST_DEVICE __host__ __device__
// For functions that only functors call.
#define RN_DEVICE __device__
// Before a loop of a fixed length, so that the arrays which it indexes stay in registers.
#define RN_UNROLL _Pragma("unroll")
// Before a loop of any length that waits for memory, so that several loads are in flight.
#define RN_UNROLL_FOR_LOADS _Pragma("unroll 4")
#else
#define RN_HOST_DEVICE
#define RN_DEVICE
#define RN_UNROLL
#define RN_UNROLL_FOR_LOADS
#endif
