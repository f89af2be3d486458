// Keeps fork() from copying work that another thread has half done.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace runnel {

// Only the forking thread exists in a child, so a lock that another thread held would stay locked,
// and a variable that it was updating would stay half updated. While a ForkDelay lives, a fork() on
// another thread waits; while a fork() waits, so does the making of a thread's first ForkDelay.
// Make one before taking any lock that the code under other ForkDelays takes. They may nest.
class ForkDelay {
 public:
  // After this long a fork() goes ahead, since the work may be waiting for the forking thread.
  static constexpr std::chrono::seconds kLongest{10};

  // Counts the ForkDelays that were made with it.
  class Count {
   public:
    bool is_zero() const { return word_ == 0; }
    // Whether one of them belongs to a thread that has not stood aside for a fork().
    bool delays_fork() const;
    int of_this_thread() const;
    // For a child to call.
    void ForgetOtherThreads();

   private:
    friend class ForkDelay;
    friend struct ForkHandlers;
    // The low half counts all, and the high half those whose threads stand aside.
    static constexpr int64_t kAside = int64_t{1} << 32;
    std::atomic<int64_t> word_{0};
  };

  ForkDelay();
  // For work that is counted anyway, and then needs no second atomic operation. The function that
  // was given to WatchCounts has to look at `count`.
  explicit ForkDelay(Count& count);
  ~ForkDelay();
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;

  // If a fork() waits for this thread, lets it happen. Work that may never end calls this every few
  // milliseconds, at points where it holds no lock that a child needs.
  static void LetForkPass();

  // Makes each fork() also wait until `any_delays_fork` returns false. There is one such function.
  static void WatchCounts(bool (*any_delays_fork)());

 private:
  friend struct ForkHandlers;
  struct Thread;

  static Count& SharedCount();
  // Adds to the count of each of this thread's ForkDelays.
  static void AddToCounts(int64_t amount);
  static void StandAside();

  static constinit thread_local Thread this_thread;

  Count& count_;
  Thread& thread_;
  const ForkDelay* const outer_;
};

// How many forks lie between this process and the one that first used the library.
int ForkGeneration();

// In a child, whether its fork() stopped waiting and copied half-done work. A handler that was
// given to CallInForkedChildren after a call of WatchCounts may ask.
bool ForkInterruptedWork();

}  // namespace runnel
