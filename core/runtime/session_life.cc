#include "core/runtime/session_life.h"

#include <chrono>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "core/base/os/process.h"

namespace runnel {
namespace {

constexpr std::chrono::microseconds kPollInterval(100);

constinit std::mutex list_mutex;
constinit SessionLife* newest = nullptr;

struct ListLock {
  ForkDelay delay;
  std::scoped_lock<std::mutex> lock{list_mutex};
};

}  // namespace

SessionLife::SessionLife(std::function<void()> free_state) : free_state_(std::move(free_state)) {
  const ListLock lock;
  [[maybe_unused]] static const bool is_registered = [] {
    ForkDelay::WatchCounts(AnyRunDelaysFork);
    CallInForkedChildren(ForgetRunsOfParent);
    return true;
  }();
  older_ = std::exchange(newest, this);
  if (older_ != nullptr) older_->newer_ = this;
}

SessionLife::~SessionLife() {
  const ListLock lock;
  (newer_ != nullptr ? newer_->older_ : newest) = older_;
  if (older_ != nullptr) older_->newer_ = newer_;
}

void SessionLife::Close() {
  is_closed_ = true;
  while (!runs_.is_zero()) std::this_thread::sleep_for(kPollInterval);
}

// The list is not locked while runs end, so that other threads can make and delete sessions.
void SessionLife::ResetAll() {
  {
    const ListLock lock;
    for (SessionLife* life = newest; life != nullptr; life = life->older_) {
      life->is_closed_ = true;
      // A plug-in's kernel or a callback may call this from within a run, which cannot end first.
      life->awaits_reset_ = !life->is_damaged_ && life->runs_.of_this_thread() == 0;
    }
  }
  while (!FreeIdleSessions()) std::this_thread::sleep_for(kPollInterval);
}

bool SessionLife::FreeIdleSessions() {
  const ListLock lock;
  bool is_done = true;
  for (SessionLife* life = newest; life != nullptr; life = life->older_) {
    if (!life->awaits_reset_) continue;
    if (!life->runs_.is_zero()) {
      is_done = false;
    } else {
      life->free_state_();
      life->awaits_reset_ = false;
    }
  }
  return is_done;
}

bool SessionLife::AnyRunDelaysFork() {
  const std::unique_lock lock(list_mutex, std::try_to_lock);
  if (!lock.owns_lock()) return true;
  for (const SessionLife* life = newest; life != nullptr; life = life->older_) {
    if (life->runs_.delays_fork()) return true;
  }
  return false;
}

// Runs in a child, which has one thread. The runs of the parent's other threads will never end.
void SessionLife::ForgetRunsOfParent() {
  // A second thread that was forking may have held the mutex, though only to read the list.
  if (!ForkInterruptedWork()) std::construct_at(&list_mutex);
  for (SessionLife* life = newest; life != nullptr; life = life->older_) {
    if (ForkInterruptedWork() && life->runs_.delays_fork())
      life->is_closed_ = life->is_damaged_ = true;
    life->runs_.ForgetOtherThreads();
  }
}

}  // namespace runnel
