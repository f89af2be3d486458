// The two 16-bit floating-point types. They are for storage: arithmetic happens in float.
#pragma once

#include <bit>
#include <cstdint>

namespace runnel {

// IEEE 754 binary16. Conversion rounds to nearest, ties to even, and keeps denormals.
struct Half {
  Half() = default;
  constexpr explicit Half(float value) : bits(FromFloat(value)) {}

  constexpr operator float() const {
    const uint32_t sign = (bits & 0x8000U) << 16;
    const uint32_t magnitude = bits & 0x7fffU;
    uint32_t wide = (magnitude << 13) + kBiasGap;
    if (magnitude >= 0x7c00U) wide += kBiasGap;  // Infinity or NaN.
    if (magnitude < 0x400U)
      wide = std::bit_cast<uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
    return std::bit_cast<float>(sign | wide);
  }

  uint16_t bits;

 private:
  static constexpr uint32_t kBiasGap = (127 - 15) << 23;

  static constexpr uint16_t FromFloat(float value) {
    const uint32_t sign = (std::bit_cast<uint32_t>(value) >> 16) & 0x8000U;
    const uint32_t magnitude = std::bit_cast<uint32_t>(value) & 0x7fffffffU;
    uint32_t narrow = (magnitude - kBiasGap + 0xfffU + ((magnitude >> 13) & 1)) >> 13;
    if (magnitude >= 0x47800000U) narrow = magnitude > 0x7f800000U ? 0x7e00U : 0x7c00U;
    if (magnitude < 0x38800000U) {
      // Next to 0.5, float's spacing is that of half's denormals, so the addition does the
      // rounding.
      narrow = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3f000000U;
    }
    return static_cast<uint16_t>(sign | narrow);
  }
};

// The upper half of a float, rounded to nearest, ties to even.
struct BFloat16 {
  BFloat16() = default;
  constexpr explicit BFloat16(float value) : bits(FromFloat(std::bit_cast<uint32_t>(value))) {}

  constexpr operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

  uint16_t bits;

 private:
  static constexpr uint16_t FromFloat(uint32_t wide) {
    const bool is_nan = (wide & 0x7fffffffU) > 0x7f800000U;
    return static_cast<uint16_t>(
        (is_nan ? wide | 0x400000U : wide + 0x7fffU + ((wide >> 16) & 1)) >> 16);
  }
};

}  // namespace runnel
