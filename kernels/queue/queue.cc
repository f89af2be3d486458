// How queues serve their enqueues and dequeues.
#include "kernels/queue/queue.h"

#include <algorithm>
#include <iterator>

#include "core/base/os/fork_delay.h"

namespace runnel {
namespace {

bool LeavesLater(const Queue::Tuple& a, const Queue::Tuple& b) {
  return a[0].scalar<int64_t>() > b[0].scalar<int64_t>();
}

}  // namespace

// An enqueue, or with `deliver` a dequeue. Until it is done, the queue's mutex guards it.
class Queue::Request final : public PendingWork {
 public:
  explicit Request(Queue& queue) : queue_(queue) {}

  ~Request() override {
    const auto lock = queue_.Lock();
    if (is_done() && (deliver == nullptr || tuples.empty())) return;
    queue_.Drop(*this);
    queue_.ServeRequests();
  }

  bool Withdraw() override {
    const auto lock = queue_.Lock();
    if (is_done()) return false;
    queue_.Drop(*this);
    queue_.ServeRequests();
    return true;
  }

  Status Finish(KernelContext& context) override {
    if (!outcome_.ok() || deliver == nullptr) return outcome_;
    RN_RETURN_IF_ERROR(deliver(context, queue_.options_, tuples));
    tuples.clear();
    return OkStatus();
  }

  // The request must be on no list.
  void Complete(Status outcome) {
    outcome_ = std::move(outcome);
    MarkDone();
  }

  Requests& list() const { return deliver != nullptr ? queue_.dequeues_ : queue_.enqueues_; }

  Delivery deliver = nullptr;
  std::vector<Tuple> tuples;  // Those to enqueue, or those dequeued so far.
  size_t num_enqueued = 0;
  int64_t count = 0;
  int64_t min_count = 0;

 private:
  Queue& queue_;
  Status outcome_;
};

int64_t Queue::size() const {
  const std::scoped_lock lock(mutex_);
  return std::ssize(tuples_);
}

bool Queue::is_closed() const {
  const std::scoped_lock lock(mutex_);
  return closed_;
}

std::unique_lock<std::mutex> Queue::Lock() {
  std::unique_lock lock(mutex_);
  if (std::exchange(fork_generation_, ForkGeneration()) != ForkGeneration()) {
    enqueues_.clear();
    while (!dequeues_.empty()) Drop(*dequeues_.back());
  }
  return lock;
}

std::unique_ptr<PendingWork> Queue::Enqueue(std::vector<Tuple> tuples) {
  auto request = std::make_unique<Request>(*this);
  request->count = std::ssize(tuples);
  request->tuples = std::move(tuples);
  return Submit(std::move(request));
}

std::unique_ptr<PendingWork> Queue::Dequeue(int64_t count, int64_t min_count, Delivery deliver) {
  auto request = std::make_unique<Request>(*this);
  request->deliver = deliver;
  request->count = count;
  request->min_count = min_count;
  return Submit(std::move(request));
}

std::unique_ptr<PendingWork> Queue::Submit(std::unique_ptr<Request> request) {
  const auto lock = Lock();
  if (closed_ && request->deliver == nullptr) {
    request->Complete(Cancelled("the queue is closed"));
  } else if (request->count == 0) {
    request->Complete(OkStatus());
  } else {
    request->list().push_back(request.get());
    ServeRequests();
  }
  return request;
}

// Never throws: a lack of memory fails the request that was being served.
void Queue::ServeRequests() {
  const auto serve = [&](Requests& requests, StatusOr<bool> (Queue::*step)(Request&)) {
    while (!requests.empty()) {
      Request& request = *requests.front();
      bool is_complete = false;
      Status status = CatchExceptions([&]() -> Status {
        if (is_destroyed()) return DestroyedError(*this);
        RN_ASSIGN_OR_RETURN(is_complete, (this->*step)(request));
        return OkStatus();
      });
      if (!status.ok()) {
        Drop(request);
      } else if (is_complete) {
        requests.pop_front();
      } else {
        return;
      }
      request.Complete(std::move(status));
    }
  };
  size_t size_after_enqueues = 0;
  do {
    serve(enqueues_, &Queue::ServeEnqueue);
    size_after_enqueues = tuples_.size();
    serve(dequeues_, &Queue::ServeDequeue);
  } while (tuples_.size() < size_after_enqueues);
}

StatusOr<bool> Queue::ServeEnqueue(Request& request) {
  if (enqueues_cancelled_) return Cancelled("the queue was closed while this waited for room");
  for (; request.num_enqueued < request.tuples.size(); ++request.num_enqueued) {
    if (options_.capacity >= 0 && std::ssize(tuples_) >= options_.capacity) return false;
    tuples_.push_back(std::move(request.tuples[request.num_enqueued]));
    if (options_.has_priorities) std::ranges::push_heap(tuples_, LeavesLater);
  }
  return true;
}

StatusOr<bool> Queue::ServeDequeue(Request& request) {
  std::vector<Tuple>& batch = request.tuples;
  while (std::ssize(batch) < request.count) {
    if (std::ssize(tuples_) > (closed_ ? 0 : options_.min_after_dequeue)) {
      Tuple& room = batch.emplace_back();  // Made first, so that no tuple is lost if that fails.
      room = Take();
    } else if (!closed_ || !enqueues_.empty()) {
      return false;
    } else if (std::ssize(batch) >= request.min_count) {
      break;
    } else {
      return OutOfRange("the queue is closed and has insufficient elements: ", batch.size(),
                        " of the ", request.count, " requested");
    }
  }
  return true;
}

Queue::Tuple Queue::Take() {
  if (shuffler_) std::swap(tuples_[shuffler_->Next() % tuples_.size()], tuples_.back());
  if (options_.has_priorities) std::ranges::pop_heap(tuples_, LeavesLater);
  const bool is_at_back = shuffler_ || options_.has_priorities;
  Tuple tuple = std::move(is_at_back ? tuples_.back() : tuples_.front());
  is_at_back ? tuples_.pop_back() : tuples_.pop_front();
  return tuple;
}

void Queue::Drop(Request& request) {
  request.list().remove(&request);
  if (request.deliver == nullptr) return;
  std::vector<Tuple> batch = std::exchange(request.tuples, {});
  if (is_destroyed()) return;
  // Destructors call this, so if there is no memory to put the tuples back, they are lost.
  CatchExceptions([&] {
    tuples_.insert(tuples_.begin(), std::make_move_iterator(batch.begin()),
                   std::make_move_iterator(batch.end()));
    return OkStatus();
  }).IgnoreError();
  if (options_.has_priorities) std::ranges::make_heap(tuples_, LeavesLater);
}

void Queue::FreeContents() {
  const auto lock = Lock();
  tuples_.clear();
  ServeRequests();
}

void Queue::DropHandles() {
  const std::scoped_lock lock(mutex_);
  tuples_.clear();
}

void Queue::Close(bool cancel_enqueues) {
  const auto lock = Lock();
  closed_ = true;
  enqueues_cancelled_ |= cancel_enqueues;
  ServeRequests();
}

}  // namespace runnel
