// The fibers find the mistakes that they are there for.
#include "kernels/gpu/fibers/block.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "core/base/status.h"

namespace runnel::gpu::fibers {
namespace {

constexpr unsigned kThreads = 64;

// How many threads see what their neighbour in the other warp has written.
int64_t CountSeen(void (*wait)()) {
  std::vector<int> written(kThreads);
  std::vector<int> seen(kThreads);
  RunBlock(kThreads, [&] {
    written[ThreadRank()] = 1;
    wait();
    seen[ThreadRank()] = written[(ThreadRank() + 32) % kThreads];
  });
  return std::ranges::count(seen, 1);
}

TEST(BlockTest, OnlyTheBlocksBarrierOrdersTwoWarps) {
  EXPECT_EQ(CountSeen(WaitForBlock), kThreads);
  EXPECT_LT(CountSeen(Yield), kThreads);
  EXPECT_LT(CountSeen([] {}), kThreads);
}

TEST(BlockTest, LanesExchangeWords) {
  RunBlock(kThreads,
           [] { EXPECT_EQ(ExchangeInWarp(ThreadRank(), 5), ThreadRank() / 32 * 32 + 5); });
}

TEST(BlockTest, ABarrierThatSomeThreadsSkipIsAnError) {
  const auto diverge = [] {
    if (ThreadRank() > 0) WaitForBlock();
  };
  EXPECT_THROW(RunBlock(kThreads, diverge), StatusException);
  EXPECT_EQ(CountSeen(WaitForBlock), kThreads);
}

}  // namespace
}  // namespace runnel::gpu::fibers
