// Vector loops that convert between float and narrower types, with the results of Converted.
#pragma once

#include "kernels/simd/dispatch.h"
#include "kernels/simd/element/loops.h"

namespace runnel::simd {

// For half or for bfloat16. Each loop takes one operand.
struct NarrowFloatLoops {
  ElementLoop to_float;
  ElementLoop from_float;
  ElementLoop round;  // From float to the nearest float that the type can hold.
};

struct ConversionLoops {
  NarrowFloatLoops half;
  NarrowFloatLoops bfloat16;
  ElementLoop int8_to_float;
  ElementLoop float_to_int8;
};

}  // namespace runnel::simd
