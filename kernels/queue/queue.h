// Queues, through which runs, and the parts of one run, hand tensors to each other.
#pragma once

#include <cstdint>
#include <deque>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "core/op/resource.h"
#include "core/op/waiting.h"
#include "kernels/common/random/philox.h"

namespace runnel {

// A queue of tuples of tensors. No call waits: an enqueue or dequeue that cannot be completed is
// kept, and later calls complete it, in the order of arrival. Thread-safe.
class Queue final : public Destructible {
 public:
  static constexpr std::string_view kKind = "queue";
  using Tuple = std::vector<Tensor>;
  struct Options;
  // Makes a kernel's outputs from the tuples that it has dequeued.
  using Delivery = Status (*)(KernelContext& context, const Options& options,
                              const std::vector<Tuple>& tuples);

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

  // The results of these two must not outlive the queue.
  // Adds each tuple in turn, as there is room. CANCELLED if the queue is closed.
  std::unique_ptr<PendingWork> Enqueue(std::vector<Tuple> tuples);
  // Takes `count` tuples. If the queue is closed first, gives fewer, but at least `min_count`;
  // otherwise OUT_OF_RANGE. Tuples that are not delivered go back into the queue.
  std::unique_ptr<PendingWork> Dequeue(int64_t count, int64_t min_count, Delivery deliver);
  // Enqueues that are already waiting go on, unless they are cancelled.
  void Close(bool cancel_enqueues);

 private:
  class Request;
  using Requests = std::list<Request*>;

  void FreeContents() override;
  // Takes the mutex, and in the child of a fork() drops the requests of the parent's threads.
  std::unique_lock<std::mutex> Lock();
  std::unique_ptr<PendingWork> Submit(std::unique_ptr<Request> request);

  // These need the mutex.
  void ServeRequests();
  // Each does what it can, and returns whether the request is complete.
  StatusOr<bool> ServeEnqueue(Request& request);
  StatusOr<bool> ServeDequeue(Request& request);
  Tuple Take();
  // Takes the request off its list, and puts back the tuples that it has dequeued.
  void Drop(Request& request);

  const Options options_;
  mutable std::mutex mutex_;
  std::optional<PhiloxWords> shuffler_;
  std::deque<Tuple> tuples_;  // A heap, if there are priorities.
  Requests enqueues_;
  Requests dequeues_;
  int fork_generation_ = 0;  // That in which the requests were made.
  bool closed_ = false;
  bool enqueues_cancelled_ = false;
};

}  // namespace runnel
