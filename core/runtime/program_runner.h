// A Program together with the state that its runs reuse.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "core/runtime/executor.h"
#include "core/runtime/free_list.h"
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
  explicit ProgramRunner(std::unique_ptr<const Program> program) : program_(std::move(program)) {}

  // Runs the prologue if a variable has changed, then the rest. Returns false, having had no
  // effect, if the program does not apply: a variable has another shape now, or hoisted work
  // failed, which might not be an error where that work belongs.
  StatusOr<bool> TryRun(const Invocation& invocation);

  const Program& program() const { return *program_; }

 private:
  // What the prologue gave for certain versions of the assumed variables. Immutable.
  struct Snapshot {
    std::vector<uint64_t> versions;
    bool is_usable = false;
    std::vector<Tensor> values;
  };
  // A run of the prologue. If a timeout stops it, the next run goes on from there.
  struct Preparation {
    std::shared_ptr<Snapshot> snapshot;
    std::vector<Tensor> slots;
    size_t next_step = 0;
  };
  struct Frame {
    std::vector<Tensor> slots;
    std::shared_ptr<const Snapshot> snapshot;
    Replayer replayer;
  };

  bool IsCurrent(const Snapshot* snapshot) const;
  Status RunWithDevices(Frame& frame, const Invocation& invocation) const;
  Status Run(Frame& frame, const Invocation& invocation) const;
  Status Refresh(Frame& frame, const RunEnvironment& environment);
  StatusOr<std::shared_ptr<const Snapshot>> RunPrologue(const RunEnvironment& environment);

  const std::unique_ptr<const Program> program_;
  FreeList<Frame> frames_;
  std::mutex snapshot_mutex_;  // Guards the rest.
  std::shared_ptr<const Snapshot> snapshot_;
  Preparation interrupted_;
};

}  // namespace runnel
