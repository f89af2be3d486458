// The threads that share the work of one op.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>

#include "core/base/function_ref.h"

namespace runnel {

// Workers start on first need, survive fork() and end with the pool. The caller works too, so a
// pool of one thread starts none. Thread-safe.
class ThreadPool {
 public:
  using RangeBody = FunctionRef<void(int64_t begin, int64_t end)>;
  using TaskBody = FunctionRef<void(int64_t task, int thread)>;

  // `num_threads` counts the caller. Zero or less means AvailableCpus().
  explicit ThreadPool(int num_threads);
  ~ThreadPool();

  // The pool of this size that the process's sessions share.
  static std::shared_ptr<ThreadPool> Shared(int num_threads);

  int num_threads() const { return num_threads_; }

  // Whether `count` items of `cost` are worth more than one thread. A unit of cost is about one
  // CPU cycle.
  bool WorthSharing(int64_t count, double cost) const {
    return num_threads_ > 1 && count > 1 && static_cast<double>(count) * cost >= kMinSharedCost;
  }

  // Covers [0, count) with disjoint ranges and returns when all are done. `cost` is that of one
  // item; cheap jobs are one call on the calling thread.
  template <typename Body>
  void ParallelFor(int64_t count, double cost, const Body& body) {
    if (WorthSharing(count, cost)) {
      ShareRanges(count, cost, body);
    } else if (count > 0) {
      body(int64_t{0}, count);
    }
  }

  // Runs tasks 0 to count - 1, in no set order. `thread` is below num_threads() and differs between
  // tasks that run at the same time, so it can pick scratch memory. In a nested call, or if no
  // worker is free, the caller does all tasks. A task's exception is rethrown here. `cost` is
  // that of all tasks: a short job that follows no other does not wake sleeping workers.
  void RunTasks(int64_t count, TaskBody body, double cost = std::numeric_limits<double>::max());

 private:
  class Workers;
  static constexpr double kMinSharedCost = 30'000;

  void ShareRanges(int64_t count, double cost, RangeBody body);

  int num_threads_;
  std::unique_ptr<Workers> workers_;
};

// How many CPUs this process may use, given its affinity mask and its cgroup's quota.
int AvailableCpus();

}  // namespace runnel
