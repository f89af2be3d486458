// Vector loops that repeat and pick plain elements.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/simd/dispatch.h"

namespace runnel::simd {

struct MovementLoops {
  static constexpr int kMaxStride = 4;

  // Writes each of `count` elements `times` times. Loop i is for elements of 2^i bytes.
  void (*repeat[5])(const void* from, int64_t count, int64_t times, void* to);
  // to[j][i] = from[i * stride + j] for elements of 4 bytes, and at most `stride` rows. Loop n is
  // for a stride of n + 2.
  void (*pick_words[kMaxStride - 1])(const void* from, int64_t count, std::span<void* const> to);
};

}  // namespace runnel::simd
