// For plain loops that the compiler vectorizes.
#pragma once

// Tells the compiler that a loop may be vectorized although its output can be one of its inputs.
#ifdef __clang__
#define RUNNEL_VECTORIZE _Pragma("clang loop vectorize(assume_safety)")
#else
#define RUNNEL_VECTORIZE _Pragma("GCC ivdep")
#endif
