#include "core/op/waiting.h"

#include <chrono>
#include <utility>

#include "core/base/os/fork_delay.h"
#include "core/base/os/futex.h"
#include "core/op/cancellation.h"

namespace runnel {
namespace {

// Nothing rings when a run is cancelled or a fork() waits, so a sleeper looks this often.
constexpr std::chrono::milliseconds kPollInterval(10);

constinit thread_local std::atomic<uint32_t> rings_of_thread{0};
constinit thread_local const YieldOffer* current_offer = nullptr;

}  // namespace

PendingWork::PendingWork() : alarm_(&rings_of_thread) {}

void PendingWork::MarkDone() {
  is_done_ = true;
  ++*alarm_;
  if (alarm_ != &rings_of_thread) WakeSleepers(*alarm_);
}

Status FinishWhenDone(KernelContext& context, std::unique_ptr<PendingWork> work) {
  if (!work->is_done() && current_offer != nullptr && &current_offer->context_ == &context) {
    current_offer->place_ = std::move(work);
    return OkStatus();
  }
  while (true) {
    const Alarm alarm;
    if (work->is_done()) return work->Finish(context);
    Status status = alarm.Sleep(context.environment().cancellation);
    if (!status.ok() && work->Withdraw()) return status;
  }
}

YieldOffer::YieldOffer(const KernelContext& context, std::unique_ptr<PendingWork>& place)
    : context_(context), place_(place), outer_(std::exchange(current_offer, this)) {}

YieldOffer::~YieldOffer() { current_offer = outer_; }

Alarm::Alarm() : rings_(rings_of_thread) {}

Status Alarm::Sleep(const Cancellation* cancellation) const {
  ForkDelay::LetForkPass();
  if (rings_of_thread == rings_) {
    SleepWhileEqual(
        rings_of_thread, rings_,
        cancellation != nullptr ? cancellation->TimeLeft(kPollInterval) : kPollInterval);
  }
  return cancellation != nullptr ? cancellation->Check() : OkStatus();
}

}  // namespace runnel
