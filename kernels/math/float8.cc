// Encodes and decodes 8-bit floats, by way of double.
#include "kernels/math/float8.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace runnel::math {
namespace {

constexpr int kSignBit = 0x80;

// Codes are without their sign bit.
struct Float8Format {
  int fraction_bits;
  int min_exponent;   // Of the smallest normal number.
  int overflow_code;  // The first that is not finite.
  int nan_code;
};

Float8Format FormatOf(DType type) {
  if (type == DType::kFloat8E5M2) {
    return {.fraction_bits = 2, .min_exponent = -14, .overflow_code = 0x7c, .nan_code = 0x7e};
  }
  return {.fraction_bits = 3, .min_exponent = -6, .overflow_code = 0x7f, .nan_code = 0x7f};
}

// Codes count up by one for each step between neighbouring values, so a carry needs no care.
int EncodeMagnitude(double magnitude, const Float8Format& format) {
  if (std::isnan(magnitude)) return format.nan_code;
  if (std::isinf(magnitude)) return format.overflow_code;
  const int exponent = std::max(std::ilogb(magnitude), format.min_exponent);
  const double steps = std::nearbyint(std::ldexp(magnitude, format.fraction_bits - exponent));
  const int code =
      ((exponent - format.min_exponent) << format.fraction_bits) + static_cast<int>(steps);
  return std::min(code, format.overflow_code);
}

double DecodeMagnitude(int code, const Float8Format& format) {
  if (code > format.overflow_code || code == format.nan_code) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  if (code == format.overflow_code) return std::numeric_limits<double>::infinity();
  const int doublings = std::max((code >> format.fraction_bits) - 1, 0);
  const int steps = code - (doublings << format.fraction_bits);
  return std::ldexp(steps, format.min_exponent + doublings - format.fraction_bits);
}

Tensor Decoded(const Tensor& codes) {
  const Float8Format format = FormatOf(codes.dtype());
  Tensor numbers(DType::kDouble, codes.shape());
  std::ranges::transform(codes.flat<uint8_t>(), numbers.data<double>(), [&](uint8_t code) {
    return std::copysign(DecodeMagnitude(code % kSignBit, format), code >= kSignBit ? -1.0 : 1.0);
  });
  return numbers;
}

Tensor Encoded(const Tensor& numbers, DType type) {
  const Float8Format format = FormatOf(type);
  Tensor codes(type, numbers.shape());
  std::ranges::transform(numbers.flat<double>(), codes.data<uint8_t>(), [&](double number) {
    return EncodeMagnitude(std::abs(number), format) + (std::signbit(number) ? kSignBit : 0);
  });
  return codes;
}

}  // namespace

Tensor ConvertedWithFloat8(const Tensor& tensor, DType type) {
  const Tensor numbers = kFloat8Types.contains(tensor.dtype()) ? Decoded(tensor) : tensor;
  if (!kFloat8Types.contains(type)) return Converted(numbers, type);
  return Encoded(Converted(numbers, DType::kDouble), type);
}

}  // namespace runnel::math
