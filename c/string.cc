// The exported forms of TF_TString's inline functions.
#include "tensorflow/c/tf_tstring.h"

void TF_StringInit(TF_TString* t) {
  if (t != nullptr) TF_TString_Init(t);
}

void TF_StringCopy(TF_TString* dst, const char* src, size_t size) {
  if (dst != nullptr && (src != nullptr || size == 0)) TF_TString_Copy(dst, src, size);
}

void TF_StringAssignView(TF_TString* dst, const char* src, size_t size) {
  if (dst != nullptr && (src != nullptr || size == 0)) TF_TString_AssignView(dst, src, size);
}

const char* TF_StringGetDataPointer(const TF_TString* tstr) {
  return tstr != nullptr ? TF_TString_GetDataPointer(tstr) : "";
}

TF_TString_Type TF_StringGetType(const TF_TString* str) {
  return str != nullptr ? TF_TString_GetType(str) : TF_TSTR_SMALL;
}

size_t TF_StringGetSize(const TF_TString* tstr) {
  return tstr != nullptr ? TF_TString_GetSize(tstr) : 0;
}

size_t TF_StringGetCapacity(const TF_TString* str) {
  return str != nullptr ? TF_TString_GetCapacity(str) : 0;
}

void TF_StringDealloc(TF_TString* tstr) {
  if (tstr != nullptr) TF_TString_Dealloc(tstr);
}
