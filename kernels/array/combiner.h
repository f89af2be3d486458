// The ways to merge one number into another.
#pragma once

#include <cstdint>

namespace runnel {

// How an update meets the value that is there. Adding booleans is a logical or, and adding strings
// joins them.
enum class Combiner : uint8_t { kAssign, kAdd, kSub, kMul, kDiv, kMin, kMax };

}  // namespace runnel
