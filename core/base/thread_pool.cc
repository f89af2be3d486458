#include "core/base/thread_pool.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <exception>
#include <mutex>
#include <utility>
#include <vector>

#include "core/base/file_confinement.h"
#include "core/base/float_mode.h"
#include "core/base/os/cpu_limits.h"
#include "core/base/os/fork_delay.h"
#include "core/base/os/futex.h"

namespace runnel {
namespace {

constexpr int kMaxThreads = 1024;
// Long enough to bridge the gap between two ops of a model, short enough to idle between runs.
constexpr auto kSpinTime = std::chrono::microseconds(200);
// In cycles. Waking a worker and filling its caches takes about half as long.
constexpr double kMinWakingCost = 600'000;

void Pause() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

// Returns whether `done` came true within kSpinTime.
template <typename Predicate>
bool SpinUntil(Predicate done) {
  if (done()) return true;
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int i = 0; i < 64; ++i) {
      if (done()) return true;
      Pause();
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

}  // namespace

// Serves one job at a time. Each thread has its own share of the tasks, so that successive ops
// touch the same part of a tensor on the same core, and takes from the others' when it runs out.
// A job wakes no more workers than it has tasks and CPUs for, and no more spin than the CPUs allow.
class ThreadPool::Workers {
 public:
  explicit Workers(int num_threads)
      : shares_(num_threads), quota_(CgroupCpuQuota().value_or(kMaxThreads)) {
    threads_.reserve(num_threads);
  }

  ~Workers() {
    if (generation_ != ForkGeneration()) return;
    stopping_ = true;
    Announce(kMaxThreads);
    for (pthread_t thread : threads_) pthread_join(thread, nullptr);
  }

  // Whether to leave the workers asleep. Jobs in quick succession will keep them busy, though.
  bool AreBetterLeftAsleep(int64_t count, double cost) const {
    const int64_t wanted = std::min<int64_t>(count - 1, std::max(1, max_spinning_.load()));
    return cost < kMinWakingCost && NumAwake() < wanted &&
           std::chrono::steady_clock::now() - last_lone_job_.load() > kSpinTime;
  }
  void NoteLoneJob() { last_lone_job_ = std::chrono::steady_clock::now(); }

  // Returns false, having run nothing, if another job is under way.
  bool TryRun(int64_t count, TaskBody body) {
    const int generation = ForkGeneration();
    if (owner_generation_.exchange(generation) == generation) return false;
    if (generation_ != generation) Start(generation);

    const auto num_shares = static_cast<int64_t>(shares_.size());
    for (int64_t i = 0; i < num_shares; ++i) {
      shares_[i].next.store(count * i / num_shares, std::memory_order_relaxed);
      shares_[i].end = count * (i + 1) / num_shares;
    }
    confinement_ = ScopedFileConfinement::Current();
    job_ = &body;
    Announce(static_cast<int>(std::min<int64_t>(count, cpus_)) - 1);
    Work(body, 0);
    job_ = nullptr;
    while (!SpinUntil([&] { return busy_workers_ == 0; })) sched_yield();

    const std::exception_ptr error = std::exchange(error_, nullptr);
    failed_.store(false, std::memory_order_relaxed);
    owner_generation_.store(kNoOwner, std::memory_order_release);
    if (error) std::rethrow_exception(error);
    return true;
  }

 private:
  static constexpr int kNoOwner = -1;

  struct alignas(64) Share {
    std::atomic<int64_t> next{0};
    int64_t end = 0;
  };

  // A thread that cannot be started only leaves its share to the others.
  void Start(int generation) {
    generation_ = generation;
    threads_.clear();
    busy_workers_ = sleepers_ = next_thread_ = 0;
    cpus_ = std::min(AllowedCpus(), static_cast<int>(shares_.size()));
    max_spinning_ = std::min(cpus_, quota_) - 1;
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);  // The host's signals are not ours to receive.
    const auto serve = [](void* self) -> void* {
      static_cast<Workers*>(self)->Serve();
      return nullptr;
    };
    for (size_t i = 1; i < shares_.size(); ++i) {
      if (pthread_t thread; pthread_create(&thread, nullptr, serve, this) == 0) {
        threads_.push_back(thread);
      }
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  }

  int NumAwake() const { return next_thread_ - sleepers_; }

  void Announce(int workers_wanted) {
    ++announcements_;
    if (sleepers_ == 0) return;
    if (const int missing = workers_wanted - NumAwake(); missing > 0)
      WakeSleepers(announcements_, missing);
  }

  void Serve() {
    const ScopedFlushDenormals flush;
    const int thread = ++next_thread_;
    for (uint32_t seen = announcements_; !stopping_; seen = AwaitAnnouncementAfter(seen)) {
      ++busy_workers_;
      if (const TaskBody* job = job_) {
        const ScopedFileConfinement confinement(confinement_);
        Work(*job, thread);
      }
      --busy_workers_;
    }
  }

  uint32_t AwaitAnnouncementAfter(uint32_t seen) {
    if (NumAwake() > max_spinning_ || !SpinUntil([&] { return announcements_ != seen; })) {
      ++sleepers_;
      while (announcements_ == seen) SleepWhileEqual(announcements_, seen);
      --sleepers_;
    }
    return announcements_;
  }

  void Work(TaskBody body, int thread) {
    try {
      for (size_t i = 0; i < shares_.size(); ++i) {
        Share& share = shares_[(thread + i) % shares_.size()];
        for (int64_t task = share.next++; task < share.end; task = share.next++) body(task, thread);
      }
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  std::vector<Share> shares_;
  const int quota_;  // The cgroup's, in CPUs.
  int cpus_ = 1;     // How many of the threads can run at once, the caller included.
  std::atomic<int> max_spinning_{0};
  std::vector<pthread_t> threads_;
  int generation_ = kNoOwner;  // The fork generation in which threads_ were started.
  // The generation of the running job's caller; one from before a fork owns nothing.
  std::atomic<int> owner_generation_{kNoOwner};
  std::atomic<const TaskBody*> job_{nullptr};
  const FileConfinement* confinement_ = nullptr;  // That of the job's caller.
  std::atomic<uint32_t> announcements_{0};
  std::atomic<int> busy_workers_{0};
  std::atomic<int> sleepers_{0};
  std::atomic<int> next_thread_{0};
  std::atomic<bool> stopping_{false};
  std::atomic<bool> failed_{false};
  std::exception_ptr error_;
  // When the last job ended for which the workers were left asleep.
  std::atomic<std::chrono::steady_clock::time_point> last_lone_job_{};
};

int AvailableCpus() {
  return std::min({AllowedCpus(), CgroupCpuQuota().value_or(kMaxThreads), kMaxThreads});
}

ThreadPool::ThreadPool(int num_threads)
    : num_threads_(num_threads > 0 ? std::min(num_threads, kMaxThreads) : AvailableCpus()),
      workers_(num_threads_ > 1 ? std::make_unique<Workers>(num_threads_) : nullptr) {}

ThreadPool::~ThreadPool() = default;

std::shared_ptr<ThreadPool> ThreadPool::Shared(int num_threads) {
  auto fresh = std::make_shared<ThreadPool>(num_threads);
  if (fresh->num_threads() == 1) return fresh;

  const ForkDelay delay;
  static std::mutex mutex;
  static auto& pools = *new std::vector<std::weak_ptr<ThreadPool>>;
  const std::scoped_lock lock(mutex);
  std::erase_if(pools, [](const auto& pool) { return pool.expired(); });
  for (const auto& candidate : pools) {
    auto pool = candidate.lock();
    if (pool && pool->num_threads() == fresh->num_threads()) return pool;
  }
  pools.emplace_back(fresh);
  return fresh;
}

void ThreadPool::RunTasks(int64_t count, TaskBody body, double cost) {
  const bool can_share = count > 1 && workers_;
  const bool is_lone = can_share && workers_->AreBetterLeftAsleep(count, cost);
  if (can_share && !is_lone && workers_->TryRun(count, body)) return;
  for (int64_t task = 0; task < count; ++task) body(task, 0);
  if (is_lone) workers_->NoteLoneJob();
}

void ThreadPool::ShareRanges(int64_t count, double cost, RangeBody body) {
  // A few ranges for each thread even out the load; fewer keep small jobs' overhead low.
  const double affordable = 2 * static_cast<double>(count) * cost / kMinSharedCost;
  const auto per_thread = static_cast<int64_t>(std::clamp(affordable / num_threads_, 1.0, 4.0));
  const int64_t tasks = std::min(count, per_thread * num_threads_);
  const auto start = [&](int64_t task) {
    return count / tasks * task + count % tasks * task / tasks;
  };
  RunTasks(
      tasks, [&](int64_t task, int /*thread*/) { body(start(task), start(task + 1)); },
      static_cast<double>(count) * cost);
}

}  // namespace runnel
