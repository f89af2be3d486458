// Refuses large tensors to code that is run only on speculation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace runnel {

// While this lives, a tensor on this thread that needs more than `bytes` of new memory in the host
// finds none, as if memory had run out.
class ScopedAllocationLimit {
 public:
  explicit ScopedAllocationLimit(size_t bytes) : outer_(std::exchange(current, bytes)) {}
  ~ScopedAllocationLimit() { current = outer_; }
  ScopedAllocationLimit(const ScopedAllocationLimit&) = delete;
  ScopedAllocationLimit& operator=(const ScopedAllocationLimit&) = delete;

  static bool Allows(size_t bytes) { return bytes <= current; }

 private:
  static inline constinit thread_local size_t current = SIZE_MAX;

  const size_t outer_;
};

}  // namespace runnel
