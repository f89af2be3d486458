// Threads whose start can fail without an exception, and whose stacks and signals can be chosen.
#pragma once

#include <pthread.h>

#include <cstddef>
#include <optional>
#include <string_view>

namespace runnel {

// Names a running thread, which one call of Join must end. Destroying the name does nothing, so a
// forked child can drop the names of its parent's threads.
class OsThread {
 public:
  struct Options {
    size_t stack_size = 0;  // In bytes. Zero leaves the system's default, here and below.
    size_t guard_size = 0;
    bool blocks_signals = false;
  };

  // Calls body(argument) on a new thread. None if the system refuses one.
  static std::optional<OsThread> Start(void* (*body)(void*), void* argument,
                                       const Options& options);

  // For debuggers. The system keeps the first 15 bytes.
  void SetName(std::string_view name) const;
  void Join() const;

 private:
  OsThread() = default;

  pthread_t id_{};
};

}  // namespace runnel
