// Tests of enqueues and dequeues that wait.
#include "kernels/queue/queue.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "core/op/cancellation.h"

namespace runnel {
namespace {

using enum StatusCode;

std::vector<Queue::Tuple> Numbers(int count) {
  std::vector<Queue::Tuple> tuples;
  tuples.reserve(count);
  for (int i = 0; i < count; ++i) tuples.push_back({Tensor::Scalar(i)});
  return tuples;
}

Status DeliverNumbers(KernelContext& context, const Queue::Options& /*options*/,
                      const std::vector<Queue::Tuple>& tuples) {
  context.output(0) = Tensor(DType::kInt32, {std::ssize(tuples)});
  std::ranges::transform(tuples, context.output(0).data<int>(),
                         [](const Queue::Tuple& tuple) { return tuple[0].scalar<int>(); });
  return OkStatus();
}

class QueueTest : public testing::Test {
 protected:
  std::unique_ptr<PendingWork> Dequeue(int count) {
    return queue_.Dequeue(count, count, DeliverNumbers);
  }
  StatusCode Await(std::unique_ptr<PendingWork> work) {
    return FinishWhenDone(context_, std::move(work)).code();
  }
  std::vector<int64_t> Delivered() const { return IntsAsVector(output_); }

  Queue queue_{{.types = {DType::kInt32}, .capacity = 2}, std::nullopt};
  std::atomic<bool> cancelled_ = false;
  const Cancellation cancellation_{&cancelled_, 0};
  const RunEnvironment environment_ = {.cancellation = &cancellation_};
  const BoundKernel bound_ = {};
  Tensor output_;
  const Operand operand_ = {};
  KernelContext context_{bound_, &output_, &operand_, 0, environment_};
};

TEST_F(QueueTest, ABatchMayExceedTheCapacity) {
  const std::jthread producer([&] { EXPECT_EQ(Await(queue_.Enqueue(Numbers(50))), kOk); });
  ASSERT_EQ(Await(Dequeue(50)), kOk);
  for (int i = 0; i < 50; ++i) EXPECT_EQ(Delivered()[i], i);
}

TEST_F(QueueTest, DequeuesAreServedInTheOrderOfArrival) {
  auto first = Dequeue(3);
  auto second = Dequeue(1);
  ASSERT_EQ(Await(queue_.Enqueue(Numbers(4))), kOk);
  ASSERT_EQ(Await(std::move(second)), kOk);
  EXPECT_EQ(Delivered(), std::vector<int64_t>({3}));
  ASSERT_EQ(Await(std::move(first)), kOk);
  EXPECT_EQ(Delivered(), std::vector<int64_t>({0, 1, 2}));
}

TEST_F(QueueTest, ACancelledOrAbandonedDequeueLosesNothing) {
  ASSERT_EQ(Await(queue_.Enqueue(Numbers(2))), kOk);
  cancelled_ = true;
  EXPECT_EQ(Await(Dequeue(3)), kCancelled);
  EXPECT_TRUE(Dequeue(1)->is_done());
  ASSERT_EQ(Await(Dequeue(2)), kOk);
  EXPECT_EQ(Delivered(), std::vector<int64_t>({0, 1}));
}

TEST_F(QueueTest, ClosingEndsAWaitingDequeue) {
  const std::jthread closer([&] { queue_.Close(false); });
  EXPECT_EQ(Await(Dequeue(1)), kOutOfRange);
}

TEST_F(QueueTest, ClosingLetsAWaitingEnqueueGoOn) {
  auto enqueue = queue_.Enqueue(Numbers(3));
  queue_.Close(false);
  EXPECT_EQ(Await(Dequeue(3)), kOk);
  EXPECT_EQ(Await(std::move(enqueue)), kOk);
}

TEST_F(QueueTest, ClosingCanCancelAWaitingEnqueue) {
  const std::jthread closer([&] { queue_.Close(true); });
  EXPECT_EQ(Await(queue_.Enqueue(Numbers(3))), kCancelled);
}

TEST_F(QueueTest, DestroyingEndsAWait) {
  auto enqueue = queue_.Enqueue(Numbers(3));
  EXPECT_TRUE(queue_.Destroy());
  EXPECT_EQ(Await(std::move(enqueue)), kNotFound);
  EXPECT_EQ(queue_.size(), 0);
}

}  // namespace
}  // namespace runnel
