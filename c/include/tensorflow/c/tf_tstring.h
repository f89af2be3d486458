// Exported functions on TF_TString, the element of a string tensor, for languages that cannot use
// the inline ones. A string holds arbitrary bytes.

#ifndef TENSORFLOW_C_TF_TSTRING_H_
#define TENSORFLOW_C_TF_TSTRING_H_

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_tensor.h"
#include "tensorflow/core/platform/ctstring.h"

#ifdef __cplusplus
extern "C" {
#endif

// Makes raw memory an empty string. Every other function needs an initialized string.
TF_CAPI_EXPORT extern void TF_StringInit(TF_TString* t);

// Makes `dst` own a copy of the bytes. If memory runs out, `dst` is unchanged.
TF_CAPI_EXPORT extern void TF_StringCopy(TF_TString* dst, const char* src, size_t size);

// Makes `dst` refer to the bytes, which must outlive it.
TF_CAPI_EXPORT extern void TF_StringAssignView(TF_TString* dst, const char* src, size_t size);

// Valid until the string is changed or moved. A view need not end in a NUL.
TF_CAPI_EXPORT extern const char* TF_StringGetDataPointer(const TF_TString* tstr);

TF_CAPI_EXPORT extern TF_TString_Type TF_StringGetType(const TF_TString* str);
TF_CAPI_EXPORT extern size_t TF_StringGetSize(const TF_TString* tstr);

// How many bytes fit without allocating; zero if the string does not own its bytes.
TF_CAPI_EXPORT extern size_t TF_StringGetCapacity(const TF_TString* str);

// Frees the string's heap block, if it has one, which leaves it empty.
TF_CAPI_EXPORT extern void TF_StringDealloc(TF_TString* tstr);

#ifdef __cplusplus
}
#endif

#endif  // TENSORFLOW_C_TF_TSTRING_H_
