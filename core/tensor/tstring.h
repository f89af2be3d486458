// The element of a string tensor.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace runnel {

// Has the layout of TF_TString, so callers read and write these in place. It reads all four forms
// (small, heap, offset, view); a copy always owns its bytes. All-zero bytes are the empty string.
class TString {
 public:
  TString() = default;
  explicit TString(std::string_view text) { *this = text; }
  TString(const TString& other) : TString(other.view()) {}
  ~TString() { Release(); }

  TString& operator=(std::string_view text);
  TString& operator=(const TString& other) {
    *this = other.view();
    return *this;
  }

  // Makes room for exactly `size` bytes, which the caller then fills.
  char* ResizeUninitialized(size_t size);

  std::string_view view() const {
    switch (form()) {
      case kSmall:
        return {bytes_ + 1, static_cast<size_t>(static_cast<uint8_t>(bytes_[0]) >> 2)};
      case kHeap:
        return {Load<const char*>(16), Load<size_t>(0) >> 2};
      case kOffset:
        return {bytes_ + Load<uint32_t>(4), Load<uint32_t>(0) >> 2};
      default:
        return {Load<const char*>(8), Load<size_t>(0) >> 2};
    }
  }
  operator std::string_view() const { return view(); }
  const char* data() const { return view().data(); }
  size_t size() const { return view().size(); }
  bool empty() const { return view().empty(); }

  friend bool operator==(const TString& a, const TString& b) { return a.view() == b.view(); }
  friend auto operator<=>(const TString& a, const TString& b) { return a.view() <=> b.view(); }

 private:
  enum Form : uint8_t { kSmall = 0, kHeap = 1, kOffset = 2, kView = 3 };
  static constexpr size_t kMaxSmallSize = 22;

  Form form() const { return static_cast<Form>(bytes_[0] & 3); }
  void Release();

  template <typename T>
  T Load(size_t offset) const {
    T value;
    std::memcpy(static_cast<void*>(&value), bytes_ + offset, sizeof(T));
    return value;
  }
  template <typename T>
  void Store(size_t offset, T value) {
    std::memcpy(bytes_ + offset, static_cast<const void*>(&value), sizeof(T));
  }

  alignas(8) char bytes_[24] = {};
};

}  // namespace runnel
