// Ops on the bits of integers.
#include <algorithm>
#include <bit>
#include <functional>

#include "kernels/common/iteration/combiners.h"
#include "kernels/common/iteration/elementwise.h"

namespace runnel::math {
namespace {

template <typename Operator>
struct Bitwise {
  static constexpr DTypeSet kTypes = kIntegerTypes;
  template <typename T>
  T operator()(T x, T y) const {
    return static_cast<T>(Operator()(x, y));
  }
};

struct Invert {
  static constexpr DTypeSet kTypes = kIntegerTypes;
  template <typename T>
  T operator()(T x) const {
    return static_cast<T>(~x);
  }
};

// A shift is by at least nothing, and by less than the width of the type.
template <typename T>
T ShiftDistance(T y) {
  return std::clamp<T>(y, 0, 8 * sizeof(T) - 1);
}

struct LeftShift {
  static constexpr DTypeSet kTypes = kIntegerTypes;
  template <typename T>
  T operator()(T x, T y) const {
    return static_cast<T>(Wrapping(x) << ShiftDistance(y));
  }
};

struct RightShift {
  static constexpr DTypeSet kTypes = kIntegerTypes;
  template <typename T>
  T operator()(T x, T y) const {
    return static_cast<T>(x >> ShiftDistance(y));
  }
};

struct PopulationCount {
  static constexpr DTypeSet kTypes = kIntegerTypes;
  template <typename T>
  uint8_t operator()(T x) const {
    return static_cast<uint8_t>(std::popcount(static_cast<std::make_unsigned_t<T>>(x)));
  }
};

constexpr std::string_view kIntegerAttr =
    "T: {int8, int16, int32, int64, uint8, uint16, uint32, uint64}";

constexpr OpEntry kOps[] = {
    Binary<Bitwise<std::bit_and<>>>("BitwiseAnd", kIntegerAttr, kCommutative),
    Binary<Bitwise<std::bit_or<>>>("BitwiseOr", kIntegerAttr, kCommutative),
    Binary<Bitwise<std::bit_xor<>>>("BitwiseXor", kIntegerAttr, kCommutative),
    Unary<Invert>("Invert", kIntegerAttr),
    Binary<LeftShift>("LeftShift", kIntegerAttr),
    Binary<RightShift>("RightShift", kIntegerAttr),
    Elementwise<PopulationCount>({.name = "PopulationCount",
                                  .inputs = "x: T",
                                  .outputs = "y: uint8",
                                  .attrs = kIntegerAttr}),
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel::math
