// TF_Buffer: bytes, usually a serialized protocol buffer, with the way to free them.

#ifndef TENSORFLOW_C_TF_BUFFER_H_
#define TENSORFLOW_C_TF_BUFFER_H_

#include <stddef.h>

#include "tensorflow/c/c_api_macros.h"

#ifdef __cplusplus
extern "C" {
#endif

// Callers may read and set the fields. A function that writes into a buffer needs an empty one
// (`data` is NULL) and fails with TF_INVALID_ARGUMENT otherwise.
typedef struct TF_Buffer {
  const void* data;
  size_t length;
  // TF_DeleteBuffer calls this unless it is NULL.
  void (*data_deallocator)(void* data, size_t length);
} TF_Buffer;

// A buffer that owns a copy of the given bytes.
TF_CAPI_EXPORT extern TF_Buffer* TF_NewBufferFromString(const void* proto, size_t proto_len);

// An empty buffer.
TF_CAPI_EXPORT extern TF_Buffer* TF_NewBuffer(void);

TF_CAPI_EXPORT extern void TF_DeleteBuffer(TF_Buffer* buffer);

// The fields of `buffer`, for languages that cannot dereference it. Ownership does not move.
TF_CAPI_EXPORT extern TF_Buffer TF_GetBuffer(TF_Buffer* buffer);

#ifdef __cplusplus
}
#endif

#endif  // TENSORFLOW_C_TF_BUFFER_H_
