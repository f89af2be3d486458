#include "core/tensor/tstring.h"

#include <algorithm>
#include <cstdlib>
#include <new>

#include "core/tensor/short_copy.h"

namespace runnel {

[[gnu::flatten]] TString& TString::operator=(std::string_view text) {
  if (const auto offset =
          reinterpret_cast<uintptr_t>(text.data()) - reinterpret_cast<uintptr_t>(this);
      form() == kSmall && offset >= sizeof(TString)) {
    CopyShort(text, ResizeUninitialized(text.size()));
    return *this;
  }
  // Built aside, because `text` may point into this string.
  TString fresh;
  std::ranges::copy(text, fresh.ResizeUninitialized(text.size()));
  std::swap(bytes_, fresh.bytes_);
  return *this;
}

char* TString::ResizeUninitialized(size_t size) {
  Release();
  std::memset(bytes_, 0, sizeof(bytes_));
  if (size <= kMaxSmallSize) {
    bytes_[0] = static_cast<char>(size << 2);
    return bytes_ + 1;
  }
  // Callers' inline code frees and reallocates this, so it has to come from malloc.
  auto* heap = size < SIZE_MAX / 4 ? static_cast<char*>(std::malloc(size + 1)) : nullptr;
  if (heap == nullptr) throw std::bad_alloc();
  heap[size] = '\0';
  Store<size_t>(0, size << 2 | kHeap);
  Store<size_t>(8, size);
  Store<char*>(16, heap);
  return heap;
}

void TString::Release() {
  if (form() == kHeap) std::free(Load<char*>(16));
}

}  // namespace runnel
