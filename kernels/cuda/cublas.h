// Matrix products through cuBLASLt.
#pragma once

#include <cublasLt.h>

#include <mutex>

#include "kernels/cuda/plan_cache.h"
#include "kernels/cuda/shared_library.h"
#include "kernels/gpu/library/problems.h"

namespace runnel::cuda {

class CudaDevice;

// One device's handle and plans. Thread-safe.
class Cublas {
 public:
  explicit Cublas(CudaDevice& device) : device_(device) {}

  // See kernels/gpu/library/backend.h.
  StatusOr<bool> Try(const gpu::ProductProblem& problem);

 private:
  struct Call;

  struct Plan {
    Owned<cublasLtMatmulDesc_t> operation;
    Owned<cublasLtMatrixLayout_t> a;
    Owned<cublasLtMatrixLayout_t> b;
    Owned<cublasLtMatrixLayout_t> d;  // And c.
    bool is_supported = false;
    cublasLtMatmulHeuristicResult_t choice = {};
  };

  Status MakePlan(const gpu::ProductProblem& problem, const Call& call, Plan& plan) const;
  // Marks the plan as not supported if its Relu turns NaN into a number.
  Status CheckRelu(gpu::ProductProblem problem, Plan& plan) const;
  // False if the algorithm turns out not to be supported.
  StatusOr<bool> Run(const gpu::ProductProblem& problem, const Plan& plan) const;

  CudaDevice& device_;
  std::mutex mutex_;
  cublasLtHandle_t handle_ = nullptr;
  PlanCache<Plan> plans_;
};

}  // namespace runnel::cuda
