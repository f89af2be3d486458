// Whether a session is open and how many runs it has, as closing, resetting and forking change it.
#pragma once

#include <atomic>
#include <functional>

#include "core/base/os/fork_delay.h"

namespace runnel {

// The process keeps a list of all of these. Thread-safe.
class SessionLife {
 public:
  // A reset calls `free_state` once the session is closed and its runs have ended.
  explicit SessionLife(std::function<void()> free_state);
  ~SessionLife();
  SessionLife(const SessionLife&) = delete;
  SessionLife& operator=(const SessionLife&) = delete;

  // A run is under way while the result lives. It then asks is_closed(), and touches nothing of a
  // session that is closed.
  [[nodiscard]] ForkDelay BeginRun() { return ForkDelay(runs_); }
  const std::atomic<bool>& is_closed() const { return is_closed_; }

  // Returns when the runs under way have ended.
  void Close();
  // Closes every session, and frees its state.
  static void ResetAll();

 private:
  // Returns whether no session is left that a reset still waits for.
  static bool FreeIdleSessions();
  static bool AnyRunDelaysFork();
  static void ForgetRunsOfParent();

  const std::function<void()> free_state_;
  std::atomic<bool> is_closed_ = false;
  ForkDelay::Count runs_;

  // The list's mutex guards these.
  bool awaits_reset_ = false;
  bool is_damaged_ = false;  // A fork() copied it within a step, so its locks may be held.
  SessionLife* newer_ = nullptr;
  SessionLife* older_ = nullptr;
};

}  // namespace runnel
