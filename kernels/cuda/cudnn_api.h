// cuDNN's functions, its errors as statuses, and the descriptors that all of its calls take.
#pragma once

#include <cudnn.h>

#include <span>
#include <vector>

#include "kernels/cuda/plan_cache.h"
#include "kernels/cuda/shared_library.h"
#include "kernels/gpu/library/problems.h"

#define RN_CUDNN_FUNCTIONS(X)                       \
  X(cudnnBatchNormalizationBackward)                \
  X(cudnnBatchNormalizationForwardInference)        \
  X(cudnnBatchNormalizationForwardTraining)         \
  X(cudnnConvolutionBackwardData)                   \
  X(cudnnConvolutionBackwardFilter)                 \
  X(cudnnConvolutionBiasActivationForward)          \
  X(cudnnConvolutionForward)                        \
  X(cudnnCreate)                                    \
  X(cudnnCreateActivationDescriptor)                \
  X(cudnnCreateConvolutionDescriptor)               \
  X(cudnnCreateFilterDescriptor)                    \
  X(cudnnCreatePoolingDescriptor)                   \
  X(cudnnCreateTensorDescriptor)                    \
  X(cudnnDeriveBNTensorDescriptor)                  \
  X(cudnnDestroyActivationDescriptor)               \
  X(cudnnDestroyConvolutionDescriptor)              \
  X(cudnnDestroyFilterDescriptor)                   \
  X(cudnnDestroyPoolingDescriptor)                  \
  X(cudnnDestroyTensorDescriptor)                   \
  X(cudnnGetConvolutionBackwardDataAlgorithm_v7)    \
  X(cudnnGetConvolutionBackwardDataWorkspaceSize)   \
  X(cudnnGetConvolutionBackwardFilterAlgorithm_v7)  \
  X(cudnnGetConvolutionBackwardFilterWorkspaceSize) \
  X(cudnnGetConvolutionForwardAlgorithm_v7)         \
  X(cudnnGetConvolutionForwardWorkspaceSize)        \
  X(cudnnGetErrorString)                            \
  X(cudnnPoolingBackward)                           \
  X(cudnnPoolingForward)                            \
  X(cudnnSetActivationDescriptor)                   \
  X(cudnnSetConvolutionGroupCount)                  \
  X(cudnnSetConvolutionMathType)                    \
  X(cudnnSetConvolutionNdDescriptor)                \
  X(cudnnSetFilterNdDescriptor)                     \
  X(cudnnSetPoolingNdDescriptor)                    \
  X(cudnnSetStream)                                 \
  X(cudnnSetTensorNdDescriptorEx)

namespace runnel::cuda {

struct CudnnFunctions {
  CudnnFunctions() { RN_CUDNN_FUNCTIONS(RN_FIND_FUNCTION); }

  SharedLibrary library{StrCat("libcudnn.so.", CUDNN_MAJOR)};
  RN_CUDNN_FUNCTIONS(RN_DECLARE_FUNCTION)
};

// The functions may be called only if the library's status is OK.
const CudnnFunctions& CudnnApi();

Status CudnnStatus(cudnnStatus_t status, const char* call);
// The same, but false if cuDNN does not support what was asked.
StatusOr<bool> CudnnSupport(cudnnStatus_t status, const char* call);

// The blending factors that overwrite a result. They are float for half too.
inline constexpr float kOne = 1;
inline constexpr float kZero = 0;

cudnnDataType_t CudnnType(DType type);
cudnnTensorFormat_t CudnnFormat(bool channels_first);

// The axes of a problem as cuDNN takes them: the last two or all three, in ints.
class CudnnAxes {
 public:
  using Length = int64_t gpu::Slide::*;

  explicit CudnnAxes(std::span<const gpu::Slide, gpu::kImageAxes> axes);

  // Whether the padding is even, no window lies wholly in it, and every number fits an int.
  bool AreSupported() const;
  // Whether such a tensor has few enough elements for cuDNN's 32-bit offsets.
  bool Fits(int64_t count, int64_t channels, Length length) const;

  int rank() const { return gpu::kImageAxes - first_; }
  std::vector<int> Each(Length length) const;
  // In cuDNN's order, which has the channels second whatever the layout.
  std::vector<int> Dims(int64_t count, int64_t channels, Length length) const;
  // Fills the end of a key. At most its first ten numbers may be in use.
  PlanKey Extend(PlanKey key) const;

 private:
  gpu::Slide axes_[gpu::kImageAxes];
  int first_;
};

Status DescribeTensor(DType type, bool channels_first, const std::vector<int>& dims,
                      Owned<cudnnTensorDescriptor_t>& tensor);

}  // namespace runnel::cuda

// Makes the call, and returns from the caller if it fails.
#define RN_CUDNN(function, ...) \
  RN_RETURN_IF_ERROR(CudnnStatus(CudnnApi().function(__VA_ARGS__), #function))
// Makes the call, and gives CudnnSupport of it.
#define RN_CUDNN_TRY(function, ...) CudnnSupport(CudnnApi().function(__VA_ARGS__), #function)
// Gives `owner` a new descriptor of a kind such as Tensor.
#define RN_CUDNN_CREATE(Kind, owner)                                   \
  do {                                                                 \
    cudnn##Kind##Descriptor_t rn_made = nullptr;                       \
    RN_CUDNN(cudnnCreate##Kind##Descriptor, &rn_made);                 \
    (owner).reset(rn_made, CudnnApi().cudnnDestroy##Kind##Descriptor); \
  } while (false)
