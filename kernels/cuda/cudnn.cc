// cuDNN's handle, and its pooling and batch norm.
#include "kernels/cuda/cudnn.h"

#include "kernels/cuda/cudnn_api.h"
#include "kernels/cuda/device.h"

namespace runnel::cuda {

using gpu::Slide;

StatusOr<std::unique_lock<std::mutex>> Cudnn::Lock() {
  RN_ASSIGN_OR_RETURN(cudaStream_t stream, device_.CurrentStream());
  RN_RETURN_IF_ERROR(CudnnApi().library.status());
  std::unique_lock lock(mutex_);
  if (handle_ == nullptr) {
    cudnnHandle_t handle = nullptr;
    RN_CUDNN(cudnnCreate, &handle);
    handle_ = handle;
  }
  RN_CUDNN(cudnnSetStream, handle_, stream);
  return lock;
}

StatusOr<bool> Cudnn::Try(const gpu::PoolingProblem& problem) {
  const bool is_max = problem.kind == gpu::PoolingProblem::Kind::kMax;
  const CudnnAxes axes(problem.axes);
  // cuDNN's maximum leaves the padding out.
  if ((is_max && problem.pads_with_zeros) || !axes.AreSupported() ||
      !axes.Fits(problem.batch, problem.channels, &Slide::input) ||
      !axes.Fits(problem.batch, problem.channels, &Slide::output)) {
    return false;
  }
  const cudnnPoolingMode_t mode = is_max ? CUDNN_POOLING_MAX_DETERMINISTIC
                                  : problem.pads_with_zeros
                                      ? CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING
                                      : CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING;
  const auto make = [&](PoolingPlan& plan) {
    // Images of one channel, which is how channels-first tensors come, are the planes of one image.
    const bool planar = problem.channels == 1;
    const int64_t count = planar ? 1 : problem.batch;
    const int64_t channels = planar ? problem.batch : problem.channels;
    RN_RETURN_IF_ERROR(DescribeTensor(problem.type, planar,
                                      axes.Dims(count, channels, &Slide::input), plan.input));
    RN_RETURN_IF_ERROR(DescribeTensor(problem.type, planar,
                                      axes.Dims(count, channels, &Slide::output), plan.output));
    RN_CUDNN_CREATE(Pooling, plan.pooling);
    RN_CUDNN(cudnnSetPoolingNdDescriptor, plan.pooling.get(), mode, CUDNN_NOT_PROPAGATE_NAN,
             axes.rank(), axes.Each(&Slide::filter).data(), axes.Each(&Slide::padding).data(),
             axes.Each(&Slide::stride).data());
    return OkStatus();
  };
  RN_ASSIGN_OR_RETURN(const auto lock, Lock());
  const PlanKey key = {static_cast<int64_t>(problem.type), mode, problem.batch, problem.channels};
  RN_ASSIGN_OR_RETURN(const PoolingPlan* plan, poolings_.Get(axes.Extend(key), make));
  const auto pool_into = [&](void* output) {
    return RN_CUDNN_TRY(cudnnPoolingForward, handle_, plan->pooling.get(), &kOne, plan->input.get(),
                        problem.input, &kZero, plan->output.get(), output);
  };
  if (problem.input_gradient == nullptr) return pool_into(problem.output);

  // cuDNN finds the maxima by comparing with them. They are computed again because the op, like the
  // CPU's, does not trust those that it is given. For an average it reads neither tensor, and any
  // memory of their sizes will do.
  Tensor maxima;
  if (is_max) {
    const auto& [depth, height, width] = problem.axes;
    maxima =
        Tensor::In(&device_, problem.type,
                   {problem.batch, depth.output, height.output, width.output, problem.channels});
    RN_ASSIGN_OR_RETURN(const bool pooled, pool_into(maxima.bytes()));
    if (!pooled) return false;
  }
  return RN_CUDNN_TRY(cudnnPoolingBackward, handle_, plan->pooling.get(), &kOne, plan->output.get(),
                      is_max ? maxima.bytes() : problem.output, plan->output.get(), problem.output,
                      plan->input.get(), is_max ? problem.input : problem.input_gradient, &kZero,
                      plan->input.get(), problem.input_gradient);
}

template <typename Call>
StatusOr<bool> Cudnn::WithBatchNormPlan(const gpu::BatchNormProblem& problem, const Call& call) {
  constexpr int64_t kMaxBatch = 65535;  // cuDNN's kernels have a row of blocks for each image.
  const int64_t samples = problem.batch * problem.pixels;
  if (samples < 2 || problem.batch > kMaxBatch || samples * problem.channels > INT32_MAX ||
      !(problem.epsilon >= CUDNN_BN_MIN_EPSILON)) {
    return false;
  }
  const auto make = [&](BatchNormPlan& plan) {
    const std::vector<int> dims = {static_cast<int>(problem.batch),
                                   static_cast<int>(problem.channels),
                                   static_cast<int>(problem.pixels), 1};
    RN_RETURN_IF_ERROR(DescribeTensor(problem.type, problem.channels_first, dims, plan.images));
    RN_CUDNN_CREATE(Tensor, plan.vector);
    RN_CUDNN(cudnnDeriveBNTensorDescriptor, plan.vector.get(), plan.images.get(),
             CUDNN_BATCHNORM_SPATIAL);
    return OkStatus();
  };
  RN_ASSIGN_OR_RETURN(const auto lock, Lock());
  const PlanKey key = {static_cast<int64_t>(problem.type), problem.channels_first, problem.batch,
                       problem.pixels, problem.channels};
  RN_ASSIGN_OR_RETURN(const BatchNormPlan* plan, batch_norms_.Get(key, make));
  return call(*plan);
}

StatusOr<bool> Cudnn::Try(const gpu::BatchNormForward& problem) {
  return WithBatchNormPlan(problem, [&](const BatchNormPlan& plan) {
    auto* images = plan.images.get();
    if (!problem.measures) {
      return RN_CUDNN_TRY(cudnnBatchNormalizationForwardInference, handle_, CUDNN_BATCHNORM_SPATIAL,
                          &kOne, &kZero, images, problem.x, images, problem.y, plan.vector.get(),
                          problem.scale, problem.offset, problem.mean, problem.variance,
                          problem.epsilon);
    }
    // With a factor of 1, the running averages become this batch's statistics.
    return RN_CUDNN_TRY(cudnnBatchNormalizationForwardTraining, handle_, CUDNN_BATCHNORM_SPATIAL,
                        &kOne, &kZero, images, problem.x, images, problem.y, plan.vector.get(),
                        problem.scale, problem.offset, 1.0, problem.mean, problem.variance,
                        problem.epsilon, nullptr, nullptr);
  });
}

StatusOr<bool> Cudnn::Try(const gpu::BatchNormBackward& problem) {
  return WithBatchNormPlan(problem, [&](const BatchNormPlan& plan) {
    auto* images = plan.images.get();
    return RN_CUDNN_TRY(cudnnBatchNormalizationBackward, handle_, CUDNN_BATCHNORM_SPATIAL, &kOne,
                        &kZero, &kOne, &kZero, images, problem.x, images, problem.y_gradient,
                        images, problem.x_gradient, plan.vector.get(), problem.scale,
                        problem.scale_gradient, problem.offset_gradient, problem.epsilon,
                        problem.mean, problem.inverse_deviation);
  });
}

}  // namespace runnel::cuda
