// Tests of queues between threads.
#include "kernels/list/queue.h"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "core/op/cancellation.h"

namespace runnel {
namespace {

std::vector<Queue::Tuple> Numbers(int count) {
  std::vector<Queue::Tuple> tuples;
  tuples.reserve(count);
  for (int i = 0; i < count; ++i) tuples.push_back({Tensor::Scalar(i)});
  return tuples;
}

class QueueTest : public testing::Test {
 protected:
  Queue queue_{{.types = {DType::kInt32}, .capacity = 2}, std::nullopt};
  std::atomic<bool> cancelled_ = false;
  const Cancellation cancellation_{&cancelled_, 0};
  const RunEnvironment environment_ = {.cancellation = &cancellation_};
  const BoundKernel bound_ = {};
  const KernelContext context_{bound_, nullptr, nullptr, 0, environment_};
};

TEST_F(QueueTest, ABatchMayExceedTheCapacity) {
  const std::jthread producer([&] { EXPECT_TRUE(queue_.Enqueue(Numbers(50), context_).ok()); });
  const std::vector<Queue::Tuple> batch = queue_.Dequeue(50, 50, context_).value();
  for (int i = 0; i < 50; ++i) EXPECT_EQ(batch[i][0].scalar<int>(), i);
}

TEST_F(QueueTest, ACancelledDequeueLosesNothing) {
  ASSERT_TRUE(queue_.Enqueue(Numbers(2), context_).ok());
  cancelled_ = true;
  EXPECT_EQ(queue_.Dequeue(3, 3, context_).status().code(), StatusCode::kCancelled);
  EXPECT_EQ(queue_.size(), 2);
  EXPECT_EQ(queue_.Dequeue(1, 1, context_).value()[0][0].scalar<int>(), 0);
}

TEST_F(QueueTest, ClosingEndsAWaitingDequeue) {
  const std::jthread closer([&] { queue_.Close(false); });
  EXPECT_EQ(queue_.Dequeue(1, 1, context_).status().code(), StatusCode::kOutOfRange);
}

TEST_F(QueueTest, ClosingCanCancelAWaitingEnqueue) {
  const std::jthread closer([&] { queue_.Close(true); });
  EXPECT_EQ(queue_.Enqueue(Numbers(3), context_).code(), StatusCode::kCancelled);
}

}  // namespace
}  // namespace runnel
