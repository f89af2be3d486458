// cuDNN's functions, its errors as statuses, and the descriptors of its graph API.
#pragma once

#include <cudnn.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "kernels/cuda/shared_library.h"

#define RN_CUDNN_FUNCTIONS(X)      \
  X(cudnnBackendCreateDescriptor)  \
  X(cudnnBackendDestroyDescriptor) \
  X(cudnnBackendExecute)           \
  X(cudnnBackendFinalize)          \
  X(cudnnBackendGetAttribute)      \
  X(cudnnBackendSetAttribute)      \
  X(cudnnCreate)                   \
  X(cudnnGetErrorString)           \
  X(cudnnGetLastErrorString)       \
  X(cudnnSetStream)

namespace runnel::cuda {

struct CudnnFunctions {
  CudnnFunctions() { RN_CUDNN_FUNCTIONS(RN_FIND_FUNCTION); }

  SharedLibrary library{StrCat("libcudnn.so.", CUDNN_MAJOR)};
  RN_CUDNN_FUNCTIONS(RN_DECLARE_FUNCTION)
};

// The functions may be called only if the library's status is OK.
const CudnnFunctions& CudnnApi();

// The message holds cuDNN's own account of this thread's last error. What cuDNN does not support or
// calls a bad parameter is UNIMPLEMENTED, because its engines refuse problems in both ways.
Status CudnnStatus(cudnnStatus_t status, const char* call);

// A descriptor of any kind. Copies share it, and it keeps alive the descriptors that it names.
// Errors are sticky: after the first, calls do nothing, and status() has it. A descriptor also
// takes on the error of one that it is given. So a graph is built without checks, and checked at
// the end.
class Descriptor {
 public:
  explicit Descriptor(cudnnBackendDescriptorType_t kind);

  // The values must have the C type that belongs to `type`.
  template <typename T>
  Descriptor& Set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                  const std::vector<T>& values) {
    return SetArray(name, type, std::ssize(values), values.data());
  }
  template <typename T>
  Descriptor& Set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                  const T& value) {
    return SetArray(name, type, 1, &value);
  }
  Descriptor& Set(cudnnBackendAttributeName_t name, const std::vector<Descriptor>& parts);
  Descriptor& Finalize();

  // Up to `most` values of an attribute. None after an error.
  template <typename T>
  std::vector<T> Get(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                     int64_t most) {
    std::vector<T> values(most);
    values.resize(GetArray(name, type, most, values.data()));
    return values;
  }
  // The same for an attribute that holds descriptors of this kind.
  std::vector<Descriptor> GetParts(cudnnBackendAttributeName_t name,
                                   cudnnBackendDescriptorType_t kind, int64_t most);
  // How many values an attribute has.
  int64_t Count(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type);

  const Status& status() const;
  cudnnBackendDescriptor_t handle() const;

 private:
  struct State;

  Descriptor& SetArray(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                       int64_t count, const void* values);
  int64_t GetArray(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, int64_t most,
                   void* values);

  std::shared_ptr<State> state_;
};

}  // namespace runnel::cuda

// Makes the call, and gives its status.
#define RN_CUDNN(function, ...) CudnnStatus(CudnnApi().function(__VA_ARGS__), #function)
