// Runs one case in every mode and judges it.

#pragma once

#include <optional>
#include <string>

#include "kernels/testing/syntax.h"

namespace runnel::optest {

// Whether the library under test is TensorFlow itself.
#ifdef RUNNEL_TESTING_REFERENCE
inline constexpr bool kOnReference = true;
#else
inline constexpr bool kOnReference = false;
#endif

struct Failure {
  int line;
  std::string message;
};

// The first thing that goes wrong, if anything does.
std::optional<Failure> RunCase(const Case& test_case);

}  // namespace runnel::optest
