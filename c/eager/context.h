// What a TFE_Context is, with its options, executors and cancellation.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "c/eager/handle.h"
#include "c/session.h"
#include "core/base/os/fork_delay.h"
#include "core/eager/context.h"

namespace runnel::c {

// Holds a mutex that a forked child may need too.
class ForkSafeLock {
 public:
  explicit ForkSafeLock(std::mutex& mutex) : lock_(mutex) {}

 private:
  ForkDelay delay_;
  std::lock_guard<std::mutex> lock_;
};

// Ops always run on the caller's thread. What an asynchronous executor defers is their errors: it
// keeps the first, and refuses ops until that is cleared.
class Executor {
 public:
  explicit Executor(bool is_async) : is_async_(is_async) {}

  bool is_async() const { return is_async_; }
  Status error() const {
    const ForkSafeLock lock(mutex_);
    return error_;
  }
  void Fail(const Status& error) {
    const ForkSafeLock lock(mutex_);
    error_.Update(error);
  }
  Status TakeError() {
    const ForkSafeLock lock(mutex_);
    return std::exchange(error_, OkStatus());
  }

 private:
  const bool is_async_;
  mutable std::mutex mutex_;
  Status error_;
};

}  // namespace runnel::c

struct TFE_ContextOptions {
  TF_SessionOptions session;
  bool is_async = false;
  TFE_ContextDevicePlacementPolicy policy = TFE_DEVICE_PLACEMENT_SILENT;
};

struct TFE_Context {
  struct ThreadSettings {
    uint64_t thread_number = 0;  // Unlike its id, this never passes to a later thread.
    std::optional<TFE_ContextDevicePlacementPolicy> policy;
    std::shared_ptr<runnel::c::Executor> executor;
  };

  TFE_Context(const TFE_ContextOptions& given, const runnel::SessionOptions& session);

  // The calling thread's settings, or null if it has made none. Hold `mutex` for these two.
  const ThreadSettings* FindThreadSettings() const;
  ThreadSettings& MutableThreadSettings();
  // The executor of the calling thread.
  std::shared_ptr<runnel::c::Executor> CurrentExecutor();
  // The first device that fits a whole or partial name. INVALID_ARGUMENT if there is none.
  runnel::StatusOr<runnel::c::DeviceRef> FindDevice(std::string_view name);

  const TFE_ContextDevicePlacementPolicy policy;
  const std::shared_ptr<runnel::eager::Context> runtime;
  const std::vector<runnel::c::DeviceRef> accelerators;
  const std::shared_ptr<runnel::eager::Recorder> recorder;
  const std::shared_ptr<runnel::c::Executor> default_executor;
  const uint64_t id;

  std::atomic<bool> allows_soft_placement;
  std::atomic<bool> logs_placement;
  std::atomic<bool> collects_metadata = false;
  std::atomic<bool> may_be_async;  // False until some executor is.

  std::mutex mutex;  // Guards the rest.
  runnel::ConfigProto config;
  std::map<std::thread::id, ThreadSettings> threads;
  std::map<std::string, runnel::c::DeviceRef, std::less<>> custom_devices;
  runnel::RunMetadata metadata;
};

struct TFE_CancellationManager {
  std::atomic<bool> should_stop = false;  // From the start of cancelling on.
  std::atomic<TFE_CancellationToken> next_token = 0;

  std::mutex mutex;  // Guards the rest.
  std::condition_variable callbacks_done;
  bool is_cancelled = false;  // Once the callbacks have returned.
  std::map<TFE_CancellationToken, TFE_CancelCallback> callbacks;
};
