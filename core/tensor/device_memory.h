// Memory that the host cannot touch, as tensors see it.
#pragma once

#include <cstddef>

#include "core/base/status.h"

namespace runnel {

// Everything here happens in the order of the device's one stream, which all threads share. Sizes
// are in bytes and never zero. Thread-safe. It outlives every tensor in it.
class DeviceMemory {
 public:
  virtual ~DeviceMemory() = default;

  // Aligned to at least 64 bytes. RESOURCE_EXHAUSTED if there is no room.
  virtual StatusOr<void*> Allocate(size_t size) = 0;
  // Work that is already in the stream may go on using the memory.
  virtual void Free(void* data, size_t size) noexcept = 0;

  // The caller may change or free `from` as soon as this returns.
  virtual Status CopyFromHost(const void* from, void* to, size_t size) = 0;
  // Waits until the bytes have arrived.
  virtual Status CopyToHost(const void* from, void* to, size_t size) = 0;
  virtual Status CopyWithin(const void* from, void* to, size_t size) = 0;
  virtual Status Zero(void* data, size_t size) = 0;
};

}  // namespace runnel
