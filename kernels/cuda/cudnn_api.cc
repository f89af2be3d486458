// Opens cuDNN, and puts sizes into its terms.
#include "kernels/cuda/cudnn_api.h"

#include <algorithm>

#include "core/base/arithmetic.h"
#include "kernels/gpu/library/even_padding.h"

namespace runnel::cuda {

using gpu::Slide;

const CudnnFunctions& CudnnApi() {
  static const auto* const functions = new CudnnFunctions;
  return *functions;
}

Status CudnnStatus(cudnnStatus_t status, const char* call) {
  if (status == CUDNN_STATUS_SUCCESS) return OkStatus();
  const bool lacks_memory = status == CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED ||
                            status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED;
  return (lacks_memory ? ResourceExhausted : Internal)(call, " failed with ",
                                                       CudnnApi().cudnnGetErrorString(status));
}

StatusOr<bool> CudnnSupport(cudnnStatus_t status, const char* call) {
  if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED) return false;
  RN_RETURN_IF_ERROR(CudnnStatus(status, call));
  return true;
}

cudnnDataType_t CudnnType(DType type) {
  return type == DType::kHalf ? CUDNN_DATA_HALF : CUDNN_DATA_FLOAT;
}

cudnnTensorFormat_t CudnnFormat(bool channels_first) {
  return channels_first ? CUDNN_TENSOR_NCHW : CUDNN_TENSOR_NHWC;
}

CudnnAxes::CudnnAxes(std::span<const Slide, gpu::kImageAxes> axes) {
  std::ranges::transform(axes, axes_, gpu::WithFittingStride);
  const Slide& depth = axes[0];
  first_ = depth.input == 1 && depth.output == 1 && depth.filter == 1 && depth.padding == 0 ? 1 : 0;
}

bool CudnnAxes::AreSupported() const {
  return std::ranges::all_of(axes_, [](const Slide& axis) {
    return gpu::PadsEvenly(axis) && axis.padding < gpu::Reach(axis) &&
           std::max(axis.input + 2 * axis.padding, axis.stride) <= INT32_MAX;
  });
}

bool CudnnAxes::Fits(int64_t count, int64_t channels, Length length) const {
  int64_t elements = SaturatingMul(count, channels);
  for (const Slide& axis : axes_) elements = SaturatingMul(elements, axis.*length);
  return elements <= INT32_MAX;
}

std::vector<int> CudnnAxes::Each(Length length) const {
  std::vector<int> values;
  for (int i = first_; i < gpu::kImageAxes; ++i)
    values.push_back(static_cast<int>(axes_[i].*length));
  return values;
}

std::vector<int> CudnnAxes::Dims(int64_t count, int64_t channels, Length length) const {
  std::vector<int> dims = Each(length);
  dims.insert(dims.begin(), {static_cast<int>(count), static_cast<int>(channels)});
  return dims;
}

PlanKey CudnnAxes::Extend(PlanKey key) const {
  auto next = key.rbegin();
  for (const auto& [input, output, filter, stride, dilation, padding] : axes_) {
    for (const int64_t value : {input, output, filter, stride, dilation, padding}) *next++ = value;
  }
  return key;
}

Status DescribeTensor(DType type, bool channels_first, const std::vector<int>& dims,
                      Owned<cudnnTensorDescriptor_t>& tensor) {
  RN_CUDNN_CREATE(Tensor, tensor);
  RN_CUDNN(cudnnSetTensorNdDescriptorEx, tensor.get(), CudnnFormat(channels_first), CudnnType(type),
           static_cast<int>(dims.size()), dims.data());
  return OkStatus();
}

}  // namespace runnel::cuda
