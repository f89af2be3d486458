// What a TFE_TensorHandle is, and the devices that it can be on.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "c/boundary.h"
#include "core/eager/tape.h"
#include "tensorflow/c/eager/c_api_experimental.h"

namespace runnel::c {

// Another name for the CPU, an accelerator, or a device that the client implements.
struct Device {
  struct Custom {
    TFE_CustomDevice callbacks;
    void* info;
    std::atomic<TFE_Context*> context;  // Null once that is deleted, and `info` with it.
  };

  std::string name;
  std::string type;
  int id = 0;
  std::unique_ptr<Custom> custom;
  DeviceMemory* memory = nullptr;  // Of an accelerator.
};

// Null is the first CPU, so that the usual case counts no references.
using DeviceRef = std::shared_ptr<const Device>;

inline bool IsCustom(const DeviceRef& device) { return device != nullptr && device->custom; }
const char* NameOf(const DeviceRef& device);
inline DeviceMemory* MemoryOf(const DeviceRef& device) {
  return device != nullptr ? device->memory : nullptr;
}
// The one of `accelerators` that has this memory; else the CPU.
DeviceRef OwnerOf(const DeviceMemory* memory, std::span<const DeviceRef> accelerators);

// The client's representation of a tensor on a custom device.
struct CustomTensor {
  ~CustomTensor() { methods.deallocator(data); }
  void* data;
  TFE_CustomDeviceTensorHandleMethods methods;
};

}  // namespace runnel::c

// Holds a tensor, a custom tensor, or the error of the op that should have made one.
struct TFE_TensorHandle {
  runnel::Tensor tensor;
  runnel::DType dtype = tensor.dtype();
  // Of the op that made it. A small result of an accelerator's op may be in the host's memory.
  runnel::c::DeviceRef device;
  std::unique_ptr<runnel::c::CustomTensor> custom;
  runnel::Status error;
  std::atomic<uint64_t> tape_id = 0;
  std::atomic<int32_t> references = 1;
};

namespace runnel::c {

struct ReleaseHandle {
  void operator()(TFE_TensorHandle* handle) const {
    if (handle->references.load(std::memory_order_acquire) == 1 ||
        handle->references.fetch_sub(1, std::memory_order_acq_rel) == 1) {
      delete handle;
    }
  }
};

// One reference.
using HandleRef = std::unique_ptr<TFE_TensorHandle, ReleaseHandle>;

inline HandleRef Share(TFE_TensorHandle& handle) {
  handle.references.fetch_add(1, std::memory_order_relaxed);
  return HandleRef(&handle);
}

inline HandleRef NewHandle(Tensor tensor, DeviceRef device = nullptr) {
  return HandleRef(new TFE_TensorHandle{.tensor = std::move(tensor), .device = std::move(device)});
}

// These throw to the guard if the handle is null or holds an error; the last two also if it is on
// a custom device.
TFE_TensorHandle& Usable(TFE_TensorHandle* handle);
const Tensor& OwnTensor(TFE_TensorHandle* handle);
eager::TapedTensor Taped(TFE_TensorHandle* handle);

// Goes through the callbacks of custom devices. All CPUs share their memory.
StatusOr<HandleRef> CopyToDevice(TFE_TensorHandle& handle, const DeviceRef& device);

// Calls the client, and throws to the guard the error that it reports.
template <typename Callback>
auto CallClient(const Callback& callback) {
  TF_Status status;
  auto result = callback(&status);
  ThrowIfError(status.value);
  return result;
}

}  // namespace runnel::c
