// Runs a static program by replaying what its device recorded of an earlier run.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/op/device.h"
#include "core/runtime/executor.h"

namespace runnel {

// For a program with a `replaying_device`, one set of hoisted values, and one run at a time. The
// first run with feeds of some shapes is ordinary, so that kernels can make their plans. The second
// is recorded, reading copies of the feeds that stay at their addresses.
class Replayer {
 public:
  // Like Execute on the main routine, but takes the feeds, and gives results on the host.
  Status Run(const Program& program, std::span<Tensor> slots, std::span<const Tensor* const> feeds,
             std::span<Tensor> results, const RunEnvironment& environment,
             std::vector<StepRecord>* trace);

 private:
  // Each holds the memory of a whole run.
  static constexpr size_t kMaxTakes = 4;

  // For feeds of certain shapes.
  struct Take {
    std::vector<Tensor> feeds;
    bool has_run = false;
    bool is_unrecordable = false;
    std::unique_ptr<DeviceRecording> recording;
    // What the recording writes.
    std::vector<Tensor> results;
    Tensor error_word;  // See DeferredChecks.
  };

  // Gives `take` a recording of `execute`, or marks it as unrecordable.
  static Status Record(Device& device, Take& take, const std::function<Status()>& execute);
  Take& TakeFor(std::span<const Tensor* const> feeds, Device& device);

  std::vector<Take> takes_;  // The latest to be used is last.
};

}  // namespace runnel
