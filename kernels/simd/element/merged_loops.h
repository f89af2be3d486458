// Vector loops that take two steps of arithmetic in one pass.
#pragma once

#include "kernels/simd/element/loops.h"

namespace runnel::simd {

struct MergedLoops {
  // The loop of second(first(x, y), z), which rounds after each step as they do. Null unless both
  // are for float or for double, `first` adds, subtracts or multiplies, and `second` adds or
  // multiplies.
  ElementLoop (*of)(ElementLoop first, ElementLoop second);
};

}  // namespace runnel::simd
