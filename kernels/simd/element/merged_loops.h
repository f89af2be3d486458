// Vector loops that take several steps of arithmetic in one pass.
#pragma once

#include <cstdint>

#include "kernels/simd/element/loops.h"

namespace runnel::simd {

// The operand of a second step that is not the first step's result.
enum class OtherOperand : uint8_t {
  kOnTheLeft,
  kOnTheRight,
  kSharedY,  // It is also the first step's y, and on either side.
};

struct MergedStep {
  ElementLoop loop = nullptr;
  bool takes_other = true;  // As z. Otherwise, the loop's operands are those of the first step.
};

struct MergedLoops {
  // The loop of a step that reads the result of another, which rounds after each as they do. Null
  // unless both are for float or for double, and are one of these:
  //  - a sum, difference or product, and then a sum or product;
  //  - a minimum and a maximum in either order, with the other operand on the right;
  //  - the merged loop of (x - y) * z, and then a sum with y.
  MergedStep (*of)(ElementLoop first, ElementLoop second, OtherOperand other);

  // Adds `num_terms` arrays in order, from element `begin` to `end`. `out` may be one of them.
  void (*sum_floats)(const void* const* terms, int num_terms, int64_t begin, int64_t end,
                     void* out);
  void (*sum_doubles)(const void* const* terms, int num_terms, int64_t begin, int64_t end,
                      void* out);
};

}  // namespace runnel::simd
