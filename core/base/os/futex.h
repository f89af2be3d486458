// Sleeping until a word changes. Unlike a condition variable, this keeps no state in the process
// that fork() could strand.
#pragma once

#include <atomic>
#include <chrono>
#include <climits>
#include <cstdint>

namespace runnel {

// Returns at once if `word` is not `value`. May return early, so callers check again.
void SleepWhileEqual(std::atomic<uint32_t>& word, uint32_t value);
void SleepWhileEqual(std::atomic<uint32_t>& word, uint32_t value, std::chrono::nanoseconds longest);

// Wakes up to `count` of the threads that sleep on `word`. Change the word first.
void WakeSleepers(std::atomic<uint32_t>& word, int count = INT_MAX);

}  // namespace runnel
