// The fibers' scheduler and barriers.
#include "kernels/gpu/fibers/block.h"

#include <ucontext.h>

#include <array>
#include <memory>
#include <random>
#include <vector>

#include "core/base/status.h"

namespace runnel::gpu::fibers {
namespace {

constexpr unsigned kWarpSize = 32;
constexpr unsigned kMaxThreads = 256;

struct Fiber {
  ucontext_t context;
  uint32_t offered_word;
  std::array<char, 64 << 10> stack;
};

// Lists hold the ranks of threads.
struct Block {
  std::array<Fiber, kMaxThreads> fibers;
  ucontext_t scheduler;
  std::minstd_rand random;

  unsigned size = 0;
  const std::function<void()>* body = nullptr;
  unsigned current = 0;
  unsigned finished = 0;
  const char* fault = nullptr;
  std::vector<unsigned> ready;
  std::vector<unsigned> at_block_barrier;
  std::array<std::vector<unsigned>, kMaxThreads / kWarpSize> at_warp_barrier;
};

Block& TheBlock() {
  static auto* const block = new Block;
  return *block;
}

// Joins `waiting`, all of whom become ready once they are `quorum`.
void Wait(std::vector<unsigned>& waiting, unsigned quorum) {
  Block& block = TheBlock();
  waiting.push_back(block.current);
  if (waiting.size() == quorum) {
    block.ready.insert(block.ready.end(), waiting.begin(), waiting.end());
    waiting.clear();
  }
  swapcontext(&block.fibers[block.current].context, &block.scheduler);
}

void RunThread() {
  (*TheBlock().body)();
  ++TheBlock().finished;
}

}  // namespace

void RunBlock(unsigned size, const std::function<void()>& body) {
  Block& block = TheBlock();
  block.size = size;
  block.body = &body;
  block.finished = 0;
  block.fault = nullptr;
  block.at_block_barrier.clear();
  block.at_warp_barrier = {};
  for (unsigned rank = 0; rank < size; ++rank) {
    Fiber& fiber = block.fibers.at(rank);
    getcontext(&fiber.context);
    fiber.context.uc_stack = {.ss_sp = fiber.stack.data(), .ss_size = fiber.stack.size()};
    fiber.context.uc_link = &block.scheduler;
    makecontext(&fiber.context, RunThread, 0);
    block.ready.push_back(rank);
  }
  while (!block.ready.empty()) {
    std::swap(block.ready[block.random() % block.ready.size()], block.ready.back());
    block.current = block.ready.back();
    block.ready.pop_back();
    swapcontext(&block.scheduler, &block.fibers[block.current].context);
  }
  if (block.finished < size) Fault("threads wait at a barrier that others never reach");
  if (block.fault != nullptr) throw StatusException(Internal("a kernel failed: ", block.fault));
}

unsigned ThreadRank() { return TheBlock().current; }

void Yield() {
  std::vector<unsigned> alone;
  Wait(alone, 1);
}

void WaitForBlock() { Wait(TheBlock().at_block_barrier, TheBlock().size); }

void WaitForWarp() { Wait(TheBlock().at_warp_barrier[ThreadRank() / kWarpSize], kWarpSize); }

uint32_t ExchangeInWarp(uint32_t word, int lane) {
  auto& fibers = TheBlock().fibers;
  fibers[ThreadRank()].offered_word = word;
  WaitForWarp();
  word = fibers[ThreadRank() / kWarpSize * kWarpSize + lane].offered_word;
  WaitForWarp();
  return word;
}

void Fault(const char* reason) { TheBlock().fault = reason; }

}  // namespace runnel::gpu::fibers
