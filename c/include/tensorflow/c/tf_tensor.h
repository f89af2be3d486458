// TF_Tensor: a dense, row-major array in host memory.
//
// Any number of threads may read or feed a tensor at once, as long as none writes to it.

#ifndef TENSORFLOW_C_TF_TENSOR_H_
#define TENSORFLOW_C_TF_TENSOR_H_

#include <stdbool.h>
#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

// Where a plug-in kernel wants its memory. Set `struct_size` to the macro below.
typedef struct TF_AllocatorAttributes {
  size_t struct_size;
  TF_Bool on_host;
} TF_AllocatorAttributes;

#define TF_ALLOCATOR_ATTRIBUTES_STRUCT_SIZE TF_OFFSET_OF_END(TF_AllocatorAttributes, on_host)

typedef struct TF_Tensor TF_Tensor;

// A tensor over the caller's `len` bytes at `data`.
//
// Strings, and memory aligned to TF_TensorDefaultAlignment(), are used in place, and `deallocator`
// runs when the last user lets go, on that user's thread. Other memory is copied, and `deallocator`
// runs before this call returns. It runs exactly once in every case, failure included, unless it is
// NULL. The strings in a string tensor stay the caller's to release.
//
// Returns NULL for an invalid shape or type (resources and variants come only from runs), or if
// `len` is less than the shape needs.
TF_CAPI_EXPORT extern TF_Tensor* TF_NewTensor(
    TF_DataType dtype, const int64_t* dims, int num_dims, void* data, size_t len,
    void (*deallocator)(void* data, size_t len, void* arg), void* deallocator_arg);

// The alignment, in bytes, that spares TF_NewTensor a copy.
TF_CAPI_EXPORT extern size_t TF_TensorDefaultAlignment(void);

// A tensor with `len` bytes of its own. Numbers are uninitialized. Strings are empty, and what the
// caller puts in them is the caller's to release with TF_StringDealloc. Returns NULL where
// TF_NewTensor would, and when memory runs out.
TF_CAPI_EXPORT extern TF_Tensor* TF_AllocateTensor(TF_DataType dtype, const int64_t* dims,
                                                   int num_dims, size_t len);

// Returns `tensor` if the library allocated its memory and nothing else shares it, so that the
// caller may reuse it. Otherwise returns NULL. The caller owns `tensor` either way.
TF_CAPI_EXPORT extern TF_Tensor* TF_TensorMaybeMove(TF_Tensor* tensor);

TF_CAPI_EXPORT extern void TF_DeleteTensor(TF_Tensor* tensor);

TF_CAPI_EXPORT extern TF_DataType TF_TensorType(const TF_Tensor* tensor);

// Gives the same memory another shape. Ignored if the shape is invalid or needs more memory.
TF_CAPI_EXPORT extern void TF_SetShape(TF_Tensor* tensor, const int64_t* dims, int num_dims);

TF_CAPI_EXPORT extern int TF_NumDims(const TF_Tensor* tensor);

// The length of one dimension, or -1 if there is no such dimension.
TF_CAPI_EXPORT extern int64_t TF_Dim(const TF_Tensor* tensor, int dim_index);

// The size of the memory at TF_TensorData.
TF_CAPI_EXPORT extern size_t TF_TensorByteSize(const TF_Tensor* tensor);

// The elements, which the caller may write to. Valid until the tensor is deleted.
TF_CAPI_EXPORT extern void* TF_TensorData(const TF_Tensor* tensor);

TF_CAPI_EXPORT extern int64_t TF_TensorElementCount(const TF_Tensor* tensor);

// Makes `to` share the memory of `from`, read as `type` with the given shape. Both must have
// fixed-size elements and the same number of bytes. On failure `to` is unchanged.
TF_CAPI_EXPORT extern void TF_TensorBitcastFrom(const TF_Tensor* from, TF_DataType type,
                                                TF_Tensor* to, const int64_t* new_dims,
                                                int num_new_dims, TF_Status* status);

// Whether the data has the default alignment.
TF_CAPI_EXPORT extern bool TF_TensorIsAligned(const TF_Tensor* tensor);

#ifdef __cplusplus
}
#endif

#endif  // TENSORFLOW_C_TF_TENSOR_H_
