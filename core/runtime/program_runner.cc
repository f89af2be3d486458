#include "core/runtime/program_runner.h"

#include "core/op/device.h"
#include "core/tensor/buffer_pool.h"

namespace runnel {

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

StatusOr<bool> ProgramRunner::TryRun(const Invocation& invocation) {
  std::unique_ptr<Frame> frame = frames_.Take();
  if (!IsCurrent(frame->snapshot.get())) [[unlikely]] {
    RN_RETURN_IF_ERROR(Refresh(*frame, invocation.environment));
  }
  const bool applies = frame->snapshot->is_usable;
  if (applies) {
    const bool uses_devices = !program_->awaited_devices.empty();
    RN_RETURN_IF_ERROR(uses_devices ? RunWithDevices(*frame, invocation) : Run(*frame, invocation));
  }
  frames_.Return(std::move(frame));
  return applies;
}

bool ProgramRunner::IsCurrent(const Snapshot* snapshot) const {
  if (snapshot == nullptr) return false;
  for (size_t i = 0; i < snapshot->versions.size(); ++i) {
    if (program_->assumed_variables[i].variable->version() != snapshot->versions[i]) return false;
  }
  return true;
}

Status ProgramRunner::Refresh(Frame& frame, const RunEnvironment& environment) {
  // Weights and the prologue's temporaries are of no use to the run's pool.
  const BufferPool::Scope heap(nullptr);
  frame = {.slots = NewSlots(program_->main)};
  {
    const std::scoped_lock lock(snapshot_mutex_);
    if (!IsCurrent(snapshot_.get())) {
      snapshot_.reset();
      RN_ASSIGN_OR_RETURN(snapshot_, RunPrologue(environment));
    }
    frame.snapshot = snapshot_;
  }
  if (!frame.snapshot->is_usable) return OkStatus();
  for (size_t i = 0; i < frame.snapshot->values.size(); ++i)
    frame.slots[program_->main.hoisted[i]] = frame.snapshot->values[i];
  return OkStatus();
}

// Versions are read before values, so a write meanwhile leaves the snapshot outdated, not wrong.
StatusOr<std::shared_ptr<const ProgramRunner::Snapshot>> ProgramRunner::RunPrologue(
    const RunEnvironment& environment) {
  const auto shapes_hold = [&] {
    return std::ranges::all_of(program_->assumed_variables, [](const AssumedVariable& assumed) {
      const Tensor value = assumed.variable->Peek();
      return value.dtype() == assumed.type && value.shape() == assumed.shape;
    });
  };
  Preparation work = std::exchange(interrupted_, {});
  if (!IsCurrent(work.snapshot.get())) {
    work = {.snapshot = std::make_shared<Snapshot>(), .slots = NewSlots(program_->prologue)};
    for (const AssumedVariable& assumed : program_->assumed_variables)
      work.snapshot->versions.push_back(assumed.variable->version());
    if (!shapes_hold()) return work.snapshot;
    work.snapshot->values.resize(program_->main.hoisted.size());
  }

  Status status =
      ExecutePrologue(*program_, work.slots, work.next_step, work.snapshot->values, environment);
  if (absl::IsCancelled(status) || absl::IsDeadlineExceeded(status)) {
    interrupted_ = std::move(work);
    return status;
  }
  work.snapshot->is_usable = status.ok() && shapes_hold();
  return work.snapshot;
}

}  // namespace runnel
