// A clock that is cheap enough to read between any two steps.
#pragma once

#include <chrono>
#include <ctime>

namespace runnel {

// The time of std::chrono::steady_clock, or up to a few milliseconds earlier.
inline std::chrono::steady_clock::time_point CoarseNow() {
#ifdef CLOCK_MONOTONIC_COARSE
  if (timespec now; clock_gettime(CLOCK_MONOTONIC_COARSE, &now) == 0) {
    return std::chrono::steady_clock::time_point(std::chrono::seconds(now.tv_sec) +
                                                 std::chrono::nanoseconds(now.tv_nsec));
  }
#endif
  return std::chrono::steady_clock::now();
}

}  // namespace runnel
