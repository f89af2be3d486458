// The integer encodings and field framing of Protocol Buffers, which checkpoint tables share.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace runnel::wire {

static_assert(std::endian::native == std::endian::little, "files are read without byte swapping");

enum class Type : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

// Each Read function consumes a value from the front of `input`. It returns false if none is
// there, and then leaves `input` anywhere within its former bounds.

inline bool ReadVarint(std::string_view& input, uint64_t& value) {
  value = 0;
  for (int shift = 0; shift < 64 && !input.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(input.front());
    input.remove_prefix(1);
    value |= static_cast<uint64_t>(byte & 0x7f) << shift;
    if (byte < 0x80) return true;
  }
  return false;
}

inline bool ReadBytes(std::string_view& input, uint64_t size, std::string_view& bytes) {
  if (size > input.size()) return false;
  bytes = std::string_view(input.data(), size);
  input.remove_prefix(size);
  return true;
}

template <typename T>
bool ReadFixed(std::string_view& input, T& value) {
  if (input.size() < sizeof(T)) return false;
  std::memcpy(&value, input.data(), sizeof(T));
  input.remove_prefix(sizeof(T));
  return true;
}

struct Field {
  uint64_t number = 0;
  Type type = Type::kVarint;
  std::string_view bytes;  // The encoded value, without tag or length.
};

// Groups, which none of TensorFlow's messages has, count as malformed.
inline bool ReadField(std::string_view& input, Field& field) {
  uint64_t tag = 0;
  uint64_t value = 0;
  if (!ReadVarint(input, tag) || tag < 8) return false;
  field.number = tag >> 3;
  field.type = static_cast<Type>(tag & 7);
  switch (field.type) {
    case Type::kVarint:
      field.bytes = input;
      if (!ReadVarint(input, value)) return false;
      field.bytes.remove_suffix(input.size());
      return true;
    case Type::kFixed64:
      return ReadBytes(input, 8, field.bytes);
    case Type::kDelimited:
      return ReadVarint(input, value) && ReadBytes(input, value, field.bytes);
    case Type::kFixed32:
      return ReadBytes(input, 4, field.bytes);
  }
  return false;
}

inline void AppendVarint(std::string& output, uint64_t value) {
  for (; value >= 0x80; value >>= 7) output.push_back(static_cast<char>(value | 0x80));
  output.push_back(static_cast<char>(value));
}

template <typename T>
void AppendFixed(std::string& output, T value) {
  output.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

inline void AppendTag(std::string& output, uint32_t number, Type type) {
  AppendVarint(output, uint64_t{number} << 3 | static_cast<uint64_t>(type));
}

inline void AppendDelimitedField(std::string& output, uint32_t number, std::string_view bytes) {
  AppendTag(output, number, Type::kDelimited);
  AppendVarint(output, bytes.size());
  output.append(bytes);
}

}  // namespace runnel::wire
