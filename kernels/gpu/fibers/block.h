// Runs the threads of a GPU's block as fibers of the calling thread. One block at a time in a
// process.
#pragma once

#include <cstdint>
#include <functional>

namespace runnel::gpu::fibers {

// Calls `body` on each of `size` fibers, a multiple of 32. Whenever one waits or yields, a seeded
// choice says which goes on. Throws StatusException if they wait for one another for ever, or after
// a Fault.
void RunBlock(unsigned size, const std::function<void()>& body);

// The rest is for the fibers.
unsigned ThreadRank();
void Yield();
void WaitForBlock();
void WaitForWarp();
// Gives the word that the thread in that lane of this warp passes.
uint32_t ExchangeInWarp(uint32_t word, int lane);
void Fault(const char* reason);

}  // namespace runnel::gpu::fibers
