// Exchanges tensors with other libraries through DLPack. Each void* is a DLManagedTensor*.

#ifndef TENSORFLOW_C_EAGER_DLPACK_H_
#define TENSORFLOW_C_EAGER_DLPACK_H_

#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// Shares the memory of a tensor of numbers or bools, which the receiver must not write to. The
// result outlives `h`, until its deleter is called. A tensor on a device is copied to the host.
TF_CAPI_EXPORT extern void* TFE_HandleToDLPack(TFE_TensorHandle* h, TF_Status* status);

// Takes a dense, row-major tensor in the CPU's memory, and calls its deleter once it is no longer
// needed. The memory is shared if it is aligned to 64 bytes. On failure `dlm` stays the caller's.
TF_CAPI_EXPORT extern TFE_TensorHandle* TFE_HandleFromDLPack(void* dlm, TF_Status* status,
                                                             TFE_Context* ctx);

TF_CAPI_EXPORT extern void TFE_CallDLManagedTensorDeleter(void* dlm);

#ifdef __cplusplus
}  // extern "C"

// TensorFlow declares these for C++ only, in its namespace.
namespace tensorflow {
const char* const kDlTensorCapsuleName = "dltensor";
using ::TFE_CallDLManagedTensorDeleter;
using ::TFE_HandleFromDLPack;
using ::TFE_HandleToDLPack;
}  // namespace tensorflow
#endif

#endif  // TENSORFLOW_C_EAGER_DLPACK_H_
