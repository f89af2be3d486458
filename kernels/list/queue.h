// Queues, through which runs on different threads hand tensors to each other.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "core/op/kernel.h"
#include "kernels/random/philox.h"

namespace runnel {

// A queue of tuples of tensors. A call that waits gives up when its run is cancelled. Thread-safe.
class Queue final : public Object {
 public:
  static constexpr std::string_view kKind = "queue";
  using Tuple = std::vector<Tensor>;

  struct Options {
    std::vector<DType> types;
    std::vector<PartialShape> shapes;  // One for each type, or none.
    int64_t capacity = -1;             // Negative for no limit.
    // Until it is closed, the queue holds back this many tuples, so that they mix.
    int64_t min_after_dequeue = 0;
    // The first component is then an int64 scalar, and the tuple with the least leaves first.
    bool has_priorities = false;

    bool operator==(const Options&) const = default;
  };

  // With a `shuffler`, tuples leave in a random order.
  Queue(Options options, const std::optional<Philox>& shuffler)
      : options_(std::move(options)), shuffler_(shuffler) {}

  std::string_view kind() const override { return kKind; }
  void DropHandles() override;
  const Options& options() const { return options_; }
  int64_t size() const;
  bool is_closed() const;

  // Waits for room for each tuple in turn. CANCELLED if the queue is closed.
  Status Enqueue(std::vector<Tuple> tuples, const KernelContext& context);
  // Waits for `count` tuples. If the queue is closed first, gives fewer, but at least `min_count`;
  // otherwise OUT_OF_RANGE. After a failure the tuples are still in the queue.
  StatusOr<std::vector<Tuple>> Dequeue(int64_t count, int64_t min_count,
                                       const KernelContext& context);
  // Enqueues that are already waiting go on, unless they are cancelled.
  void Close(bool cancel_enqueues);

 private:
  // Waits for a change, or long enough to look at the run again.
  Status Wait(std::unique_lock<std::mutex>& lock, const KernelContext& context);
  bool IsFinished() const { return closed_ && (num_enqueuers_ == 0 || enqueues_cancelled_); }
  Tuple Take();

  const Options options_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<PhiloxWords> shuffler_;
  std::deque<Tuple> tuples_;  // A heap, if there are priorities.
  int num_enqueuers_ = 0;
  bool is_dequeuing_ = false;  // One call at a time gathers its batch.
  bool closed_ = false;
  bool enqueues_cancelled_ = false;
};

}  // namespace runnel
