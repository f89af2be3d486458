// Division by a number that is fixed for a launch. A GPU has no instruction that divides integers.
#pragma once

#include <bit>
#include <cstdint>

#include "kernels/common/device/portable.h"

namespace runnel::gpu {

// Multiplies by a rounded reciprocal, after Granlund and Montgomery, "Division by invariant
// integers using multiplication". Exact for every int64_t that is not negative.
class Divisor {
 public:
  Divisor() = default;
  // A divisor of zero belongs to an empty launch, and counts as one.
  explicit Divisor(int64_t value) : value_(value > 0 ? value : 1) {
    const auto divisor = static_cast<uint64_t>(value_);
    shift_ = static_cast<int>(std::bit_width(divisor - 1));
    const __uint128_t excess = (uint64_t{1} << shift_) - divisor;
    multiplier_ = static_cast<uint64_t>((excess << 64) / divisor) + 1;
  }

  RN_HOST_DEVICE int64_t value() const { return value_; }

  RN_DEVICE int64_t Quotient(int64_t dividend) const {
    const auto n = static_cast<uint64_t>(dividend);
#ifdef __CUDACC__
    const uint64_t high = __umul64hi(n, multiplier_);
#else
    const auto high = static_cast<uint64_t>((__uint128_t{n} * multiplier_) >> 64);
#endif
    return static_cast<int64_t>((high + n) >> shift_);
  }

  // Takes the innermost coordinate off a flat index: returns the remainder and leaves the quotient.
  RN_DEVICE int64_t Peel(int64_t& index) const {
    const int64_t whole = index;
    index = Quotient(whole);
    return whole - index * value_;
  }

 private:
  int64_t value_ = 1;
  uint64_t multiplier_ = 1;
  int shift_ = 0;
};

}  // namespace runnel::gpu
