// Controls a copy of the library whose calls for memory, threads and files can be made to fail.
#pragma once

#include <cstdint>

#pragma GCC visibility push(default)
namespace runnel::faults {

enum class Kind : uint8_t {
  kAllocation,     // Starting a thread counts as one.
  kFileOperation,  // Fails with EIO.
  kKill,           // The process is killed just before a file operation.
};

// Lets `successes` calls of this kind through and fails the next. If it `lasts`, so do later ones,
// until a block of many megabytes is freed. Only calls between Resume and Pause count.
void Plan(Kind kind, int64_t successes, bool lasts);
void Resume();
void Pause();
// Whether a call has failed since Plan.
bool HasStruck();

// Fails the allocations that would take the library more than `bytes` beyond what it holds now.
void CapMemory(int64_t bytes);
// Returns whether the cap refused anything.
bool LiftMemoryCap();

// What the library holds.
int64_t LiveBlocks();
int64_t LiveBytes();
int64_t OpenFiles();

}  // namespace runnel::faults
#pragma GCC visibility pop
