// Convolution, pooling and batch norm through cuDNN.
#pragma once

#include <cudnn.h>

#include <cstddef>
#include <mutex>
#include <vector>

#include "kernels/cuda/plan_cache.h"
#include "kernels/cuda/shared_library.h"
#include "kernels/gpu/library/problems.h"

namespace runnel::cuda {

class CudaDevice;

// One device's handle and plans. Thread-safe.
class Cudnn {
 public:
  explicit Cudnn(CudaDevice& device) : device_(device) {}

  // See kernels/gpu/library/backend.h.
  StatusOr<bool> Try(const gpu::ConvolutionProblem& problem);
  StatusOr<bool> Try(const gpu::PoolingProblem& problem);
  StatusOr<bool> Try(const gpu::BatchNormForward& problem);
  StatusOr<bool> Try(const gpu::BatchNormBackward& problem);

 private:
  struct Algorithm {
    int number;
    size_t workspace_bytes;
  };

  struct ConvolutionPlan {
    Owned<cudnnTensorDescriptor_t> input;
    Owned<cudnnFilterDescriptor_t> filter;
    Owned<cudnnTensorDescriptor_t> output;
    Owned<cudnnConvolutionDescriptor_t> convolution;
    // These two only with an epilogue.
    Owned<cudnnTensorDescriptor_t> bias;
    Owned<cudnnActivationDescriptor_t> activation;
    // The best first. One that turns out not to be supported is dropped.
    std::vector<Algorithm> algorithms;
  };

  struct PoolingPlan {
    Owned<cudnnTensorDescriptor_t> input;
    Owned<cudnnTensorDescriptor_t> output;
    Owned<cudnnPoolingDescriptor_t> pooling;
  };

  struct BatchNormPlan {
    Owned<cudnnTensorDescriptor_t> images;
    Owned<cudnnTensorDescriptor_t> vector;
  };

  // Locks the handle, which is made if need be, and points it at this thread's stream.
  StatusOr<std::unique_lock<std::mutex>> Lock();

  Status Describe(const gpu::ConvolutionProblem& problem, ConvolutionPlan& plan) const;
  Status RankAlgorithms(const gpu::ConvolutionProblem& problem, ConvolutionPlan& plan) const;
  StatusOr<bool> Run(const gpu::ConvolutionProblem& problem, const ConvolutionPlan& plan,
                     const Algorithm& algorithm) const;

  // `call` takes the plan and returns StatusOr<bool>.
  template <typename Call>
  StatusOr<bool> WithBatchNormPlan(const gpu::BatchNormProblem& problem, const Call& call);

  CudaDevice& device_;
  std::mutex mutex_;
  cudnnHandle_t handle_ = nullptr;
  PlanCache<ConvolutionPlan> convolutions_;
  PlanCache<PoolingPlan> poolings_;
  PlanCache<BatchNormPlan> batch_norms_;
};

}  // namespace runnel::cuda
