// Turns the errors of CUDA's runtime into statuses.
#pragma once

#include <cuda_runtime_api.h>

#include "core/base/status.h"

namespace runnel::cuda {

inline Status RuntimeStatus(cudaError_t error, const char* call) {
  if (error == cudaSuccess) return OkStatus();
  const ErrorMaker make = error == cudaErrorMemoryAllocation ? ResourceExhausted : Internal;
  return make(call, " failed with ", cudaGetErrorName(error), ": ", cudaGetErrorString(error));
}

}  // namespace runnel::cuda

// RN_CUDA(cudaFree, data) makes the call and returns from the caller if it fails.
#define RN_CUDA(function, ...) \
  RN_RETURN_IF_ERROR(::runnel::cuda::RuntimeStatus(function(__VA_ARGS__), #function))
