// The devices that one session or context has besides the CPU, and which of them gets an op.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/device/device_name.h"
#include "core/op/device_kernel.h"

namespace runnel {

// A device under the name that one session knows it by.
struct Accelerator {
  std::string name;
  std::string type;
  int id = 0;
  Device* device = nullptr;
};

// Where an op runs. Both are null for the CPU.
struct Assignment {
  const Accelerator* accelerator = nullptr;
  const DeviceKernel* kernel = nullptr;

  Device* device() const { return accelerator != nullptr ? accelerator->device : nullptr; }
  std::string_view device_name() const {
    return accelerator != nullptr ? accelerator->name : kCpuDeviceName;
  }
};

// Where an op's inputs have to be, and where its outputs are.
struct Footprint {
  std::vector<Memory> inputs;
  std::vector<Memory> outputs;
  // Output 0 is a view of input 0, wherever that is.
  bool is_view = false;
};

// `attrs` are complete. Throws StatusException if they do not fit the op.
Footprint FootprintOf(const Op& op, const AttrMap& attrs, const Assignment& assignment);

// BindKernel or BindDeviceKernel. `setup.device` is that of the assignment.
StatusOr<std::unique_ptr<BoundKernel>> BindAssigned(const Op& op, const Assignment& assignment,
                                                    const KernelSetup& setup);

// Immutable. By default there is only the CPU.
class DeviceSet {
 public:
  // As in a ConfigProto.
  struct Options {
    std::map<std::string, int> device_count;
    std::string visible_gpus;
    double gpu_memory_fraction = 0;
  };

  // INVALID_ARGUMENT if there are GPUs, and `visible_gpus` is not a list of some of them.
  static StatusOr<DeviceSet> Create(const Options& options);

  // The most preferred first.
  std::span<const Accelerator> accelerators() const { return accelerators_; }
  bool empty() const { return accelerators_.empty(); }
  // The first that fits the name, or null.
  const Accelerator* Find(const DeviceName& name) const;

  // The accelerators that may serve a request. One that no device fits is taken as a request for
  // its type, or else for nothing.
  std::vector<const Accelerator*> Candidates(const DeviceName& request) const;
  // The first candidate that has a kernel, or else the CPU. With `is_small_and_on_host`, which is
  // about its tensors, an op that only counts stays on the CPU.
  Assignment Assign(const Op& op, const AttrMap& attrs, const DeviceName& request,
                    bool is_small_and_on_host) const;

  // INVALID_ARGUMENT unless a device fits the request and can run the op. The message says what
  // devices and kernels there are.
  Status Check(const Op& op, const AttrMap& attrs, const DeviceName& request, int num_cpus) const;

 private:
  std::vector<Accelerator> accelerators_;
};

// Whether the op works on integers and truth values alone, as shape arithmetic does.
bool OnlyCounts(const Op& op, const AttrMap& attrs);

// Whether the op may be placed on the device: it has a kernel there, needs none, or only counts.
bool CanPlaceOn(const Device& device, const Op& op, const AttrMap& attrs);

}  // namespace runnel
