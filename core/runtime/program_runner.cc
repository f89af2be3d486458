#include "core/runtime/program_runner.h"

#include "core/op/device.h"
#include "core/tensor/buffer_pool.h"

namespace runnel {

ProgramRunner::ProgramRunner(std::unique_ptr<const Program> program,
                             std::shared_ptr<PreparedValues> prepared)
    : program_(std::move(program)),
      prologue_(*program_, std::move(prepared), [this] { EndEpoch(); }) {}

inline Status ProgramRunner::Run(Frame& frame, const Invocation& invocation) const {
  const Routine& main = program_->main;
  for (size_t i = 0; i < main.parameters.size(); ++i)
    frame.slots[main.parameters[i]] = *invocation.feeds[i];
  return Execute(*program_, main, frame.slots, invocation.results, invocation.environment,
                 invocation.trace);
}

Status ProgramRunner::RunWithDevices(Frame& frame, const Invocation& invocation) const {
  RN_RETURN_IF_ERROR(program_->replaying_device == nullptr
                         ? Run(frame, invocation)
                         : frame.replayer.Run(*program_, frame.slots, invocation.feeds,
                                              invocation.results, invocation.environment,
                                              invocation.trace));
  for (Device* device : program_->awaited_devices) RN_RETURN_IF_ERROR(device->Synchronize());
  return OkStatus();
}

// Weights are of no use to the run's pool, so they go back to the heap.
inline void ProgramRunner::PutAway(std::unique_ptr<Frame> frame) {
  const uint64_t epoch = frame->epoch;
  if (epoch != epoch_) [[unlikely]] {
    const BufferPool::Scope heap(nullptr);
    return frame.reset();
  }
  frames_.Return(std::move(frame));
  if (epoch != epoch_) [[unlikely]] {  // The writer may have come too early to find the frame.
    const BufferPool::Scope heap(nullptr);
    frames_.Clear();
  }
}

StatusOr<bool> ProgramRunner::TryRun(const Invocation& invocation) {
  std::unique_ptr<Frame> frame = frames_.Take();
  if (frame->epoch != epoch_) [[unlikely]] {
    RN_RETURN_IF_ERROR(Refresh(frame, invocation.environment));
  }
  const bool applies = frame->is_usable;
  if (applies) {
    const bool uses_devices = !program_->awaited_devices.empty();
    RN_RETURN_IF_ERROR(uses_devices ? RunWithDevices(*frame, invocation) : Run(*frame, invocation));
  }
  PutAway(std::move(frame));
  return applies;
}

// The epoch is read before the variables, so a write meanwhile leaves the frame outdated, not
// wrong.
Status ProgramRunner::Refresh(std::unique_ptr<Frame>& frame, const RunEnvironment& environment) {
  const BufferPool::Scope heap(nullptr);
  frame = std::make_unique<Frame>();
  frame->epoch = epoch_;
  const Routine& main = program_->main;
  frame->hoisted.resize(main.hoisted.size());
  RN_ASSIGN_OR_RETURN(const Prologue::Outcome outcome, prologue_.Run(frame->hoisted, environment));
  frame->slots = NewSlots(main);
  for (size_t i = 0; i < main.hoisted.size(); ++i)
    frame->slots[main.hoisted[i]] = frame->hoisted[i];
  frame->is_usable = outcome != Prologue::Outcome::kUnusable;
  if (outcome == Prologue::Outcome::kForOneRun) frame->epoch = kNoEpoch;
  return OkStatus();
}

void ProgramRunner::EndEpoch() {
  ++epoch_;
  frames_.Clear();
}

}  // namespace runnel
