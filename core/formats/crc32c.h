// CRC-32C (Castagnoli), the checksum of checkpoints.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

namespace runnel {

// The checksum of `bytes`, appended to data whose checksum is `crc`.
uint32_t Crc32c(std::string_view bytes, uint32_t crc = 0);

// The same without special instructions.
uint32_t PortableCrc32c(std::string_view bytes, uint32_t crc = 0);

// The form in which files store a checksum.
inline uint32_t MaskCrc32c(uint32_t crc) { return std::rotr(crc, 15) + 0xa282ead8U; }

}  // namespace runnel
