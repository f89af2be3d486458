// Opens cuDNN, and makes the calls on its descriptors.
#include "kernels/cuda/cudnn_api.h"

#include <algorithm>

namespace runnel::cuda {

const CudnnFunctions& CudnnApi() {
  static const auto* const functions = new CudnnFunctions;
  return *functions;
}

Status CudnnStatus(cudnnStatus_t status, const char* call) {
  if (status == CUDNN_STATUS_SUCCESS) return OkStatus();
  ErrorMaker make = Internal;
  if (status == CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED ||
      status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED) {
    make = ResourceExhausted;
  } else if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED ||
             CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_BAD_PARAM) {
    make = Unimplemented;
  }
  char account[512] = "";
  CudnnApi().cudnnGetLastErrorString(account, sizeof account);
  return make(call, " failed with ", CudnnApi().cudnnGetErrorString(status),
              account[0] != '\0' ? ": " : "", static_cast<const char*>(account));
}

struct Descriptor::State {
  ~State() {
    if (handle != nullptr) CudnnApi().cudnnBackendDestroyDescriptor(handle);
  }

  cudnnBackendDescriptor_t handle = nullptr;
  Status status;
  std::vector<Descriptor> needed;
};

Descriptor::Descriptor(cudnnBackendDescriptorType_t kind) : state_(std::make_shared<State>()) {
  state_->status = RN_CUDNN(cudnnBackendCreateDescriptor, kind, &state_->handle);
}

const Status& Descriptor::status() const { return state_->status; }
cudnnBackendDescriptor_t Descriptor::handle() const { return state_->handle; }

Descriptor& Descriptor::SetArray(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                                 int64_t count, const void* values) {
  if (!status().ok()) return *this;
  state_->status = RN_CUDNN(cudnnBackendSetAttribute, handle(), name, type, count, values);
  return *this;
}

Descriptor& Descriptor::Set(cudnnBackendAttributeName_t name,
                            const std::vector<Descriptor>& parts) {
  std::vector<cudnnBackendDescriptor_t> handles;
  for (const Descriptor& part : parts) {
    state_->status.Update(part.status());
    state_->needed.push_back(part);
    handles.push_back(part.handle());
  }
  return Set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, handles);
}

Descriptor& Descriptor::Finalize() {
  if (status().ok()) state_->status = RN_CUDNN(cudnnBackendFinalize, handle());
  return *this;
}

int64_t Descriptor::GetArray(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                             int64_t most, void* values) {
  int64_t count = 0;
  if (!status().ok()) return 0;
  state_->status = RN_CUDNN(cudnnBackendGetAttribute, handle(), name, type, most, &count, values);
  if (!status().ok()) return 0;
  return values != nullptr ? std::min(count, most) : count;
}

int64_t Descriptor::Count(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type) {
  return GetArray(name, type, 0, nullptr);
}

std::vector<Descriptor> Descriptor::GetParts(cudnnBackendAttributeName_t name,
                                             cudnnBackendDescriptorType_t kind, int64_t most) {
  std::vector<Descriptor> parts;
  std::vector<cudnnBackendDescriptor_t> handles;
  for (int64_t i = 0; i < most; ++i) {
    const Descriptor& part = parts.emplace_back(kind);
    state_->status.Update(part.status());
    part.state_->needed.push_back(*this);
    handles.push_back(part.handle());
  }
  if (most == 0) return parts;
  const int64_t count = GetArray(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, most, handles.data());
  parts.erase(parts.begin() + count, parts.end());
  return parts;
}

}  // namespace runnel::cuda
