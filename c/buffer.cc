// TF_Buffer.
#include <new>

#include "c/boundary.h"

namespace runnel::c {
extern "C" {

TF_Buffer* TF_NewBuffer() { return new (std::nothrow) TF_Buffer(); }

TF_Buffer* TF_NewBufferFromString(const void* proto, size_t proto_len) {
  return GuardOrNull<TF_Buffer>(nullptr,
                                [&] { return NewBuffer(Bytes(proto, proto_len, "proto")); });
}

void TF_DeleteBuffer(TF_Buffer* buffer) {
  if (buffer != nullptr && buffer->data_deallocator != nullptr) {
    buffer->data_deallocator(const_cast<void*>(buffer->data), buffer->length);
  }
  delete buffer;
}

TF_Buffer TF_GetBuffer(TF_Buffer* buffer) { return buffer != nullptr ? *buffer : TF_Buffer(); }

}  // extern "C"
}  // namespace runnel::c
