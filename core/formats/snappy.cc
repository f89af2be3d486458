// A Snappy stream is its uncompressed size, then literals and copies of earlier output.
#include "core/formats/snappy.h"

#include <cstdint>
#include <cstring>

#include "core/formats/wire.h"

namespace runnel {
namespace {

enum ElementKind : uint8_t { kLiteral, kCopyWithShortOffset, kCopyWithOffset16, kCopyWithOffset32 };

// The densest element is a copy of 64 bytes, written in 3.
constexpr uint64_t kMaxExpansion = 22;

bool ReadLittleEndian(std::string_view& input, size_t width, uint64_t& value) {
  std::string_view bytes;
  if (!wire::ReadBytes(input, width, bytes)) return false;
  value = 0;
  std::memcpy(&value, bytes.data(), bytes.size());
  return true;
}

bool AppendElement(std::string_view& input, std::string& output) {
  uint8_t tag = 0;
  if (!wire::ReadFixed(input, tag)) return false;
  const int kind = tag & 3;
  uint64_t length = tag >> 2;
  if (kind == kLiteral) {
    // Lengths from 60 up say in how many bytes the real length follows.
    if (length >= 60 && !ReadLittleEndian(input, length - 59, length)) return false;
    std::string_view literal;
    if (!wire::ReadBytes(input, length + 1, literal)) return false;
    output.append(literal);
    return true;
  }
  uint64_t offset = 0;
  if (!ReadLittleEndian(input, size_t{1} << (kind - 1), offset)) return false;
  if (kind == kCopyWithShortOffset) {
    offset |= (length >> 3) << 8;
    length = (length & 7) + 4;
  } else {
    length += 1;
  }
  if (offset == 0 || offset > output.size()) return false;
  // Byte by byte, since a copy may overlap its own result.
  for (uint64_t i = 0; i < length; ++i) output.push_back(output[output.size() - offset]);
  return true;
}

}  // namespace

std::optional<std::string> SnappyUncompress(std::string_view input) {
  uint64_t size = 0;
  if (!wire::ReadVarint(input, size) || size > input.size() * kMaxExpansion) return std::nullopt;
  std::string output;
  output.reserve(size);
  while (!input.empty()) {
    if (!AppendElement(input, output)) return std::nullopt;
  }
  if (output.size() != size) return std::nullopt;
  return output;
}

}  // namespace runnel
