// The guard that every C function runs under, and the checks of its pointer arguments.
#include "c/boundary.h"

#include <cstdlib>
#include <memory>
#include <new>

namespace runnel::c {
namespace {

void FreeData(void* data, size_t /*length*/) { std::free(data); }

}  // namespace

void ThrowNull(const char* name) { throw StatusException(InvalidArgument(name, " is NULL")); }

void ThrowNegative(const char* name, int count) {
  throw StatusException(InvalidArgument(name, " has the negative length ", count));
}

std::vector<std::string> Texts(const char* const* texts, int count, const char* name) {
  std::vector<std::string> copies;
  for (const char* text : Array(texts, count, name)) copies.emplace_back(Text(text, name));
  return copies;
}

// A buffer that an earlier call filled with no bytes is empty too.
TF_Buffer& EmptyBuffer(TF_Buffer* buffer, const char* name) {
  if (Required(buffer, name).length == 0 && buffer->data_deallocator == FreeData) {
    FreeData(const_cast<void*>(std::exchange(*buffer, {}).data), 0);
  } else if (buffer->data != nullptr) {
    throw StatusException(InvalidArgument(name, " must be an empty TF_Buffer, but holds data"));
  }
  return *buffer;
}

char* MallocCopy(std::string_view bytes) {
  auto* copy =
      static_cast<char*>(bytes.size() < bytes.max_size() ? std::malloc(bytes.size() + 1) : nullptr);
  if (copy == nullptr) throw std::bad_alloc();
  copy[bytes.copy(copy, bytes.size())] = '\0';
  return copy;
}

void Fill(TF_Buffer& buffer, std::string_view bytes) {
  buffer = {MallocCopy(bytes), bytes.size(), FreeData};
}

TF_Buffer* NewBuffer(std::string_view bytes) {
  auto buffer = std::make_unique<TF_Buffer>();
  Fill(*buffer, bytes);
  return buffer.release();
}

}  // namespace runnel::c
