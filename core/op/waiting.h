// How a kernel waits for another step or thread without holding up the rest of its run.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "core/op/kernel.h"

namespace runnel {

// What a kernel has begun, and others will complete. The thread that makes it also finishes and
// destroys it, while the kernel's inputs still live. Destroying it withdraws it.
class PendingWork {
 public:
  PendingWork();
  virtual ~PendingWork() = default;
  PendingWork(const PendingWork&) = delete;
  PendingWork& operator=(const PendingWork&) = delete;

  bool is_done() const { return is_done_; }
  // Gives the work up. False, changing nothing, if it is done.
  virtual bool Withdraw() = 0;
  // Once the work is done, sets the kernel's outputs or gives its error.
  virtual Status Finish(KernelContext& context) = 0;

 protected:
  // Any thread may call this, under a lock that the subclass's destructor takes too.
  void MarkDone();

 private:
  std::atomic<bool> is_done_ = false;
  std::atomic<uint32_t>* const alarm_;  // That of the thread that made this.
};

// For a kernel to return. Waits for `work`, or until the run should stop, and finishes it. Under a
// YieldOffer it returns at once, and the executor finishes the work later.
Status FinishWhenDone(KernelContext& context, std::unique_ptr<PendingWork> work);

// While this lives, the kernel that runs with `context` leaves work that is not done in `place`.
class YieldOffer {
 public:
  YieldOffer(const KernelContext& context, std::unique_ptr<PendingWork>& place);
  ~YieldOffer();
  YieldOffer(const YieldOffer&) = delete;
  YieldOffer& operator=(const YieldOffer&) = delete;

 private:
  friend Status FinishWhenDone(KernelContext& context, std::unique_ptr<PendingWork> work);

  const KernelContext& context_;
  std::unique_ptr<PendingWork>& place_;
  const YieldOffer* const outer_;
};

// Rings when any PendingWork of this thread becomes done. Make one before looking at the work.
class Alarm {
 public:
  Alarm();
  // Sleeps until the alarm has rung, or for a few milliseconds. Fails once the run should stop.
  // `cancellation` may be null.
  Status Sleep(const Cancellation* cancellation) const;

 private:
  const uint32_t rings_;
};

}  // namespace runnel
