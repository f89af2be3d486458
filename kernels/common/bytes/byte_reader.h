// Reads the little-endian fields of a media file.
#pragma once

#include <cstdint>
#include <string_view>

namespace runnel {

// Reading past the end gives zeros or fewer bytes, and is remembered; so a parser checks once.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : unread_(bytes) {}

  std::string_view Bytes(size_t count) {
    ran_out_ = ran_out_ || count > unread_.size();
    const std::string_view bytes = unread_.substr(0, count);
    unread_.remove_prefix(bytes.size());
    return bytes;
  }

  // A number of up to four bytes.
  uint32_t Unsigned(size_t count) {
    const std::string_view bytes = Bytes(count);
    uint32_t value = 0;
    for (size_t i = 0; i < bytes.size(); ++i)
      value |= uint32_t{static_cast<uint8_t>(bytes[i])} << 8 * i;
    return value;
  }

  size_t remaining() const { return unread_.size(); }
  bool ran_out() const { return ran_out_; }

 private:
  std::string_view unread_;
  bool ran_out_ = false;
};

}  // namespace runnel
