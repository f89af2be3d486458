// Seeded choices that favour the values at which code goes wrong.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <limits>

namespace runnel::fuzz {

class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  // In [0, limit), or 0 if that is empty.
  int64_t Below(uint64_t limit) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<int64_t>((state_ >> 32) * limit >> 32);
  }
  bool OneIn(int chances) { return Below(chances) == 0; }

  // `items` must not be empty.
  template <typename Range>
  decltype(auto) Pick(Range& items) {
    return items[Below(std::size(items))];
  }
  template <typename T>
  T OneOf(std::initializer_list<T> items) {
    return items.begin()[Below(items.size())];
  }

  // Near a power of two at which some type or product overflows.
  int64_t Huge() {
    const uint64_t power = uint64_t{1} << OneOf({16, 30, 31, 31, 32, 33, 40, 61, 62, 63, 63});
    return static_cast<int64_t>(power - (power >> 63 != 0 ? 1 : Below(2)));
  }

  int64_t Integer() {
    if (OneIn(4)) return OneIn(3) ? ~Huge() : Huge();
    if (OneIn(8)) return OneOf({15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 255, 256, -128});
    return Below(10) - 2;
  }

  double Real() {
    using Limits = std::numeric_limits<float>;
    if (OneIn(3)) return static_cast<double>(Integer());
    if (OneIn(2)) return static_cast<double>(Below(33) - 16) / 8;
    const auto extreme = OneOf<double>(
        {0, 1e-30, 1e-4, 1e30, Limits::max(), Limits::infinity(), Limits::quiet_NaN()});
    return OneIn(3) ? -extreme : extreme;
  }

 private:
  uint64_t state_;
};

}  // namespace runnel::fuzz
