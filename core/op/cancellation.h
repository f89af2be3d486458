// Tells a run when to stop.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "core/base/status.h"

namespace runnel {

class Cancellation {
 public:
  Cancellation() = default;
  // Stops the run once `*flag` is set (if not null), or after `timeout_ms` (if positive).
  Cancellation(const std::atomic<bool>* flag, int64_t timeout_ms) : flag_(flag) {
    constexpr int64_t kCenturyMs = int64_t{100} * 365 * 24 * 3600 * 1000;
    if (timeout_ms > 0 && timeout_ms < kCenturyMs) {
      deadline_ = Clock::now() + std::chrono::milliseconds(timeout_ms);
    }
  }

  bool ShouldStop() const { return IsCancelled() || IsLate(); }

  Status Check() const {
    if (IsCancelled()) return Cancelled("the run was cancelled");
    if (IsLate()) return DeadlineExceeded("the run passed its time limit");
    return OkStatus();
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool IsCancelled() const { return flag_ != nullptr && flag_->load(std::memory_order_relaxed); }
  bool IsLate() const { return deadline_ != Clock::time_point::max() && Clock::now() >= deadline_; }

  const std::atomic<bool>* flag_ = nullptr;
  Clock::time_point deadline_ = Clock::time_point::max();
};

}  // namespace runnel
