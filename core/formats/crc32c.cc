// CRC-32C by table, and by SSE4.2's instruction where the processor has it.
#include "core/formats/crc32c.h"

#include <array>
#include <cstddef>
#include <cstring>

#ifdef __x86_64__
#include <nmmintrin.h>
#endif

namespace runnel {
namespace {

// Polynomials are bit-reversed: the top bit is the constant term.
constexpr uint32_t kPolynomial = 0x82f63b78;

constexpr uint32_t TimesX(uint32_t value, size_t times = 1) {
  for (size_t i = 0; i < times; ++i) value = (value >> 1) ^ (kPolynomial * (value & 1));
  return value;
}

constexpr std::array<uint32_t, 256> kByteTable = [] {
  std::array<uint32_t, 256> table{};
  for (uint32_t byte = 0; byte < table.size(); ++byte) table[byte] = TimesX(byte, 8);
  return table;
}();

#ifdef __x86_64__

// The instruction takes three cycles but can start in each, so three lanes run side by side.
constexpr size_t kLaneBytes = 8192;

// The state that `state` becomes after a lane of zeros.
uint64_t SkipLane(uint64_t state) {
  constexpr uint32_t kLaneShift = TimesX(0x80000000, 8 * kLaneBytes);
  uint32_t product = 0;
  for (int bit = 0; bit < 32; ++bit) product = TimesX(product) ^ (kLaneShift * (state >> bit & 1));
  return product;
}

uint64_t LoadWord(const char* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof(word));
  return word;
}

__attribute__((target("sse4.2"))) uint32_t Sse42Crc32c(std::string_view bytes, uint32_t crc) {
  uint64_t state = ~crc;
  for (; bytes.size() >= 3 * kLaneBytes; bytes.remove_prefix(3 * kLaneBytes)) {
    uint64_t second = 0;
    uint64_t third = 0;
    for (size_t i = 0; i < kLaneBytes; i += 8) {
      state = _mm_crc32_u64(state, LoadWord(&bytes[i]));
      second = _mm_crc32_u64(second, LoadWord(&bytes[i + kLaneBytes]));
      third = _mm_crc32_u64(third, LoadWord(&bytes[i + 2 * kLaneBytes]));
    }
    state = SkipLane(SkipLane(state) ^ second) ^ third;
  }
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    state = _mm_crc32_u64(state, LoadWord(&bytes.front()));
  }
  return PortableCrc32c(bytes, ~static_cast<uint32_t>(state));
}

#endif

}  // namespace

uint32_t PortableCrc32c(std::string_view bytes, uint32_t crc) {
  uint32_t state = ~crc;
  for (const char byte : bytes) {
    state = kByteTable[(state ^ static_cast<uint8_t>(byte)) & 0xff] ^ (state >> 8);
  }
  return ~state;
}

uint32_t Crc32c(std::string_view bytes, uint32_t crc) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("sse4.2")) return Sse42Crc32c(bytes, crc);
#endif
  return PortableCrc32c(bytes, crc);
}

}  // namespace runnel
