// Devices other than the CPU, and how the process finds them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/op/op.h"
#include "core/tensor/device_memory.h"

namespace runnel {

// Work that was recorded in place of being run. The memory that was allocated meanwhile stays
// reserved for it as long as it lives, even if it has been freed.
class DeviceRecording {
 public:
  virtual ~DeviceRecording() = default;
  // Puts all of the work into the device's stream, with the same addresses and arguments.
  virtual Status Replay() = 0;
};

// Memory and one stream of work. A device belongs to the process and is never destroyed; sessions
// share it, and give it its name. Thread-safe.
class Device : public DeviceMemory {
 public:
  // "GPU", or what a plug-in calls its devices.
  virtual std::string_view type() const = 0;
  // The library's kernels for a type do not run on a plug-in's devices, even of that type.
  virtual bool is_plug_in() const { return false; }
  // How much may be allocated.
  virtual int64_t memory_bytes() const = 0;
  // Called for each session or context that asks for a share, between 0 and 1, of the memory.
  virtual void LimitMemory(double /*fraction*/) {}

  // What kernels launch their work into: a cudaStream_t, a plug-in's SP_Stream.
  virtual void* stream() = 0;
  // Runs host code in the stream's order, with access to the memory. Only a simulated device can.
  virtual Status Enqueue(std::function<void()> work);
  // Waits for all of the work so far, and reports its errors.
  virtual Status Synchronize() = 0;

  // Whether float products may round their operands to TF32's 10 bits of fraction.
  virtual bool allows_tf32() const { return false; }

  // Whether programs that do the same work in every run should be recorded and replayed.
  virtual bool replays_programs() const { return false; }
  // Calls `enqueue` and records, without running it, what this thread puts into the stream
  // meanwhile. Other threads go on as usual. A copy from the host is recorded with the bytes
  // that it has now. Fails if `enqueue` does, or if it waits for the stream or copies to the host;
  // the device stays usable.
  virtual StatusOr<std::unique_ptr<DeviceRecording>> Record(const std::function<Status()>& enqueue);

  // Called when work that was meant for a tuned library, or for replay, is about to take a slower
  // path. `cause` is a sentence for the log. A device that is being checked may refuse the work.
  virtual Status NoteFallback(std::string_view /*cause*/) { return OkStatus(); }
};

// A check of values on a device, such as indices, sets an error word there and waits to read it.
// While one of these exists, this thread's checks share `word` and do not wait, so they can be
// recorded. `word` gets its value, an int32 scalar, from the first of them.
class DeferredChecks {
 public:
  explicit DeferredChecks(Tensor& word);
  DeferredChecks(const DeferredChecks&) = delete;
  DeferredChecks& operator=(const DeferredChecks&) = delete;
  ~DeferredChecks();

  // Null unless this thread's checks are deferred.
  static Tensor* Word();
  // Waits for the device, and tells whether a check has failed.
  static bool IsSet(const Tensor& word);
};

// Null if the tensor is in the host's memory.
inline Device* DeviceOf(const Tensor& tensor) { return static_cast<Device*>(tensor.memory()); }

// One type of device that is built into the library.
struct DevicePlatform {
  std::string_view type;
  // Called once, when the first session or context is made. Gives the devices by ordinal, and none
  // if there is no driver. What is costly, such as making a stream, should wait for its first use.
  std::vector<Device*> (*find_devices)();
};

// The devices of one type.
struct DeviceGroup {
  std::string type;
  std::vector<Device*> devices;
};

// Adds a plug-in's devices, for sessions and contexts that are made later. They take the place of
// any others of their type.
void RegisterDevices(std::string type, std::vector<Device*> devices);

// In order of preference: plug-ins, the latest first, then what is built in. No group is empty.
std::vector<DeviceGroup> AllDevices();

}  // namespace runnel

#define RN_REGISTER_DEVICE_PLATFORMS(table) \
  RN_REGISTER_IN_SECTION("runnel_device_platforms", ::runnel::DevicePlatform, table)
