// A Program together with the state that its runs reuse.
#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "core/runtime/executor.h"
#include "core/runtime/free_list.h"
#include "core/runtime/prologue.h"
#include "core/runtime/replayer.h"

namespace runnel {

// The arguments of one run. Feeds are shared and never written.
struct Invocation {
  std::span<const Tensor* const> feeds;
  std::span<Tensor> results;
  RunEnvironment environment;
  std::vector<StepRecord>* trace = nullptr;
};

// Thread-safe.
class ProgramRunner {
 public:
  ProgramRunner(std::unique_ptr<const Program> program, std::shared_ptr<PreparedValues> prepared);

  // Brings the hoisted values up to date if a variable has changed, then runs the rest. Returns
  // false, having had no effect, if the program does not apply: see Prologue::Outcome::kUnusable.
  StatusOr<bool> TryRun(const Invocation& invocation);

  const Program& program() const { return *program_; }

 private:
  // What one run at a time works in. A write to an assumed variable ends the epoch, and destroys
  // the idle frames. The other frames are destroyed when their runs end.
  struct Frame {
    uint64_t epoch = kNoEpoch;
    bool is_usable = false;
    // Also in `slots`. This second reference tells kernels not to write over them.
    std::vector<Tensor> hoisted;
    std::vector<Tensor> slots;
    // Last, since its recordings hold the addresses of the hoisted values.
    Replayer replayer;
  };
  static constexpr uint64_t kNoEpoch = 0;

  Status RunWithDevices(Frame& frame, const Invocation& invocation) const;
  Status Run(Frame& frame, const Invocation& invocation) const;
  Status Refresh(std::unique_ptr<Frame>& frame, const RunEnvironment& environment);
  void PutAway(std::unique_ptr<Frame> frame);
  void EndEpoch();

  const std::unique_ptr<const Program> program_;
  std::atomic<uint64_t> epoch_ = kNoEpoch + 1;
  FreeList<Frame> frames_;
  Prologue prologue_;  // Last, since writers call EndEpoch as long as it lives.
};

}  // namespace runnel
