// Convolution through cuDNN's graph API.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "kernels/cuda/cudnn_api.h"
#include "kernels/cuda/plan_cache.h"
#include "kernels/gpu/library/problems.h"

namespace runnel::cuda {

class CudaDevice;

// One device's handle and plans. Thread-safe.
class Cudnn {
 public:
  explicit Cudnn(CudaDevice& device) : device_(device) {}

  // See kernels/gpu/library/backend.h. It takes every epilogue, in the engine or in a later pass.
  StatusOr<bool> Try(const gpu::ConvolutionProblem& problem);

 private:
  // One engine of cuDNN's, ready for one problem; or without one, RunAsProduct.
  struct Plan {
    std::optional<Descriptor> execution;
    size_t workspace_bytes;
    bool holds_epilogue;
  };
  using Plans = std::vector<std::shared_ptr<const Plan>>;

  // Adds plans for the `most` likeliest engines that may and can solve the problem, with its
  // epilogue if it has one. Each has been run once.
  Status AddPlans(const gpu::ConvolutionProblem& problem, size_t most, Plans& plans) const;
  // Null if the engine has no plan for the problem, or TryPlan gives none.
  StatusOr<std::shared_ptr<const Plan>> TryEngine(const gpu::ConvolutionProblem& problem,
                                                  const Descriptor& configuration) const;
  // Null if no engine takes the problem.
  StatusOr<std::shared_ptr<const Plan>> Choose(const gpu::ConvolutionProblem& problem);
  Status Run(const gpu::ConvolutionProblem& problem, const Plan& plan) const;
  // Unrolls the windows for cuBLASLt. In float, or for few pixels, that often beats every engine.
  Status RunAsProduct(const gpu::ConvolutionProblem& problem, void* workspace) const;
  // Null if the plan turns out to be of no use.
  StatusOr<std::shared_ptr<const Plan>> TryPlan(const gpu::ConvolutionProblem& problem,
                                                const Plan& plan) const;

  CudaDevice& device_;
  std::mutex mutex_;
  cudnnHandle_t handle_ = nullptr;
  PlanCache<std::shared_ptr<const Plan>> plans_;
  int tuned_problems_ = 0;
};

}  // namespace runnel::cuda
