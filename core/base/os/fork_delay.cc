#include "core/base/os/fork_delay.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <thread>
#include <utility>

#include "core/base/os/futex.h"

namespace runnel {

struct ForkDelay::Thread {
  const ForkDelay* innermost = nullptr;
  Count* shared_count = nullptr;
  bool is_forking = false;  // The host's own fork handlers may call the library.
};

constinit thread_local ForkDelay::Thread ForkDelay::this_thread;

namespace {

// Threads are spread over several counts, so that they seldom write to the same cache line.
struct alignas(64) SpacedCount : ForkDelay::Count {};

constinit std::array<SpacedCount, 64> shared_counts;
constinit std::atomic<uint32_t> next_shared_count{0};
constinit std::atomic<bool (*)()> other_counts_delay_fork{nullptr};
constinit std::atomic<uint32_t> waiting_forks{0};
constinit std::atomic<int> generation{0};
constinit std::atomic<bool> interrupted_work{false};

bool IsForkDelayed() {
  const auto others = other_counts_delay_fork.load();
  return std::ranges::any_of(shared_counts, &SpacedCount::delays_fork) ||
         (others != nullptr && others());
}

}  // namespace

struct ForkHandlers {
  static void Register() {
    static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, [] { pthread_atfork(Before, AfterInParent, AfterInChild); });
  }

  static void Before() {
    ForkDelay::this_thread.is_forking = true;
    ForkDelay::AddToCounts(ForkDelay::Count::kAside);
    ++waiting_forks;
    const auto deadline = std::chrono::steady_clock::now() + ForkDelay::kLongest;
    bool is_delayed = IsForkDelayed();
    while (is_delayed && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
      is_delayed = IsForkDelayed();
    }
    interrupted_work = is_delayed;
  }

  static void AfterInParent() {
    ForkDelay::this_thread.is_forking = false;
    ForkDelay::AddToCounts(-ForkDelay::Count::kAside);
    --waiting_forks;
    WakeSleepers(waiting_forks);
  }

  static void AfterInChild() {
    ForkDelay::this_thread.is_forking = false;
    waiting_forks = 0;
    ++generation;
    for (SpacedCount& count : shared_counts) count.ForgetOtherThreads();
  }
};

bool ForkDelay::Count::delays_fork() const {
  const int64_t word = word_;
  return word % kAside != word / kAside;
}

int ForkDelay::Count::of_this_thread() const {
  int own = 0;
  for (const ForkDelay* delay = this_thread.innermost; delay != nullptr; delay = delay->outer_) {
    if (&delay->count_ == this) ++own;
  }
  return own;
}

void ForkDelay::Count::ForgetOtherThreads() { word_ = of_this_thread(); }

ForkDelay::ForkDelay() : ForkDelay(SharedCount()) {}

ForkDelay::ForkDelay(Count& count)
    : count_(count), thread_(this_thread), outer_(std::exchange(thread_.innermost, this)) {
  ++count_.word_;
  if (waiting_forks != 0 && outer_ == nullptr) [[unlikely]]
    StandAside();
}

ForkDelay::~ForkDelay() {
  thread_.innermost = outer_;
  --count_.word_;
}

void ForkDelay::LetForkPass() {
  if (waiting_forks != 0) [[unlikely]]
    StandAside();
}

void ForkDelay::WatchCounts(bool (*any_delays_fork)()) {
  ForkHandlers::Register();
  other_counts_delay_fork = any_delays_fork;
}

ForkDelay::Count& ForkDelay::SharedCount() {
  Count*& count = this_thread.shared_count;
  if (count == nullptr) [[unlikely]] {
    ForkHandlers::Register();
    count = &shared_counts[next_shared_count++ % shared_counts.size()];
  }
  return *count;
}

void ForkDelay::AddToCounts(int64_t amount) {
  for (const ForkDelay* delay = this_thread.innermost; delay != nullptr; delay = delay->outer_)
    delay->count_.word_ += amount;
}

[[gnu::noinline]] void ForkDelay::StandAside() {
  while (!this_thread.is_forking && waiting_forks != 0) {
    AddToCounts(Count::kAside);
    while (const uint32_t forks = waiting_forks) SleepWhileEqual(waiting_forks, forks);
    AddToCounts(-Count::kAside);
  }
}

int ForkGeneration() {
  ForkHandlers::Register();
  return generation;
}

bool ForkInterruptedWork() { return interrupted_work; }

}  // namespace runnel
