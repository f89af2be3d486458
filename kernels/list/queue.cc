// How queues wait and wake.
#include "kernels/list/queue.h"

#include <algorithm>
#include <chrono>
#include <iterator>

#include "absl/cleanup/cleanup.h"

namespace runnel {
namespace {

bool LeavesLater(const Queue::Tuple& a, const Queue::Tuple& b) {
  return a[0].scalar<int64_t>() > b[0].scalar<int64_t>();
}

}  // namespace

int64_t Queue::size() const {
  const std::scoped_lock lock(mutex_);
  return std::ssize(tuples_);
}

bool Queue::is_closed() const {
  const std::scoped_lock lock(mutex_);
  return closed_;
}

Status Queue::Wait(std::unique_lock<std::mutex>& lock, const KernelContext& context) {
  constexpr std::chrono::milliseconds kPollInterval(10);
  changed_.wait_for(lock, kPollInterval);
  return context.CheckCancelled();
}

Status Queue::Enqueue(std::vector<Tuple> tuples, const KernelContext& context) {
  std::unique_lock lock(mutex_);
  if (closed_) return Cancelled("the queue is closed");
  ++num_enqueuers_;
  const absl::Cleanup leave = [&] { --num_enqueuers_; };
  for (Tuple& tuple : tuples) {
    while (options_.capacity >= 0 && std::ssize(tuples_) >= options_.capacity) {
      RN_RETURN_IF_ERROR(Wait(lock, context));
      if (enqueues_cancelled_) return Cancelled("the queue was closed while this waited for room");
    }
    tuples_.push_back(std::move(tuple));
    if (options_.has_priorities) std::ranges::push_heap(tuples_, LeavesLater);
    changed_.notify_all();
  }
  return OkStatus();
}

Queue::Tuple Queue::Take() {
  if (shuffler_) std::swap(tuples_[shuffler_->Next() % tuples_.size()], tuples_.back());
  if (options_.has_priorities) std::ranges::pop_heap(tuples_, LeavesLater);
  const bool is_at_back = shuffler_ || options_.has_priorities;
  Tuple tuple = std::move(is_at_back ? tuples_.back() : tuples_.front());
  is_at_back ? tuples_.pop_back() : tuples_.pop_front();
  changed_.notify_all();
  return tuple;
}

StatusOr<std::vector<Queue::Tuple>> Queue::Dequeue(int64_t count, int64_t min_count,
                                                   const KernelContext& context) {
  std::unique_lock lock(mutex_);
  while (is_dequeuing_) RN_RETURN_IF_ERROR(Wait(lock, context));
  is_dequeuing_ = true;
  const absl::Cleanup leave = [&] {
    is_dequeuing_ = false;
    changed_.notify_all();
  };

  std::vector<Tuple> batch;
  Status status;
  while (std::ssize(batch) < count && status.ok()) {
    if (std::ssize(tuples_) > (closed_ ? 0 : options_.min_after_dequeue)) {
      batch.push_back(Take());
    } else if (!IsFinished()) {
      status = Wait(lock, context);
    } else if (std::ssize(batch) >= min_count) {
      break;
    } else {
      status = OutOfRange("the queue is closed and has insufficient elements: ", batch.size(),
                          " of the ", count, " requested");
    }
  }
  if (status.ok()) return batch;
  tuples_.insert(tuples_.begin(), std::make_move_iterator(batch.begin()),
                 std::make_move_iterator(batch.end()));
  if (options_.has_priorities) std::ranges::make_heap(tuples_, LeavesLater);
  return status;
}

void Queue::DropHandles() {
  const std::scoped_lock lock(mutex_);
  tuples_.clear();
}

void Queue::Close(bool cancel_enqueues) {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  enqueues_cancelled_ |= cancel_enqueues;
  changed_.notify_all();
}

}  // namespace runnel
