// The reference-counted memory under tensors.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "core/tensor/dtype.h"

namespace runnel {

class DeviceMemory;

inline constexpr size_t kBufferAlignment = 64;

// Thread-safe to reference and release. Made with one reference, which the caller owns.
class Buffer {
 public:
  using Deallocator = void (*)(void* data, size_t size, void* argument);

  // Aligned memory, from this thread's BufferPool if it has one. Strings and handles start empty
  // and are destroyed with the buffer; other elements are uninitialized. Throws if out of memory.
  static Buffer* Allocate(DType type, size_t size);
  // Wraps the caller's memory. `deallocator`, if any, is called once, on the last release.
  static Buffer* Adopt(void* data, size_t size, Deallocator deallocator, void* argument);
  // Uninitialized bytes on a device. Throws if it has no room.
  static Buffer* AllocateIn(DeviceMemory& memory, size_t size);

  void AddReference() { references_.fetch_add(1, std::memory_order_relaxed); }
  void Release() {
    if (has_one_reference() || references_.fetch_sub(1, std::memory_order_acq_rel) == 1) Destroy();
  }
  bool has_one_reference() const { return references_.load(std::memory_order_acquire) == 1; }

  void* data() const { return data_; }
  size_t size() const { return size_; }
  // Null for the host's.
  DeviceMemory* memory() const { return memory_; }

  // Whether a client of the C API can reach this memory. The runtime neither writes such memory
  // nor keeps it past a run.
  bool is_exposed() const { return exposed_; }
  void MarkExposed() { exposed_ = true; }

 private:
  friend class BufferPool;

  Buffer() = default;
  void Destroy() noexcept;

  std::atomic<int32_t> references_{1};
  DType element_type_ = DType::kInvalid;  // Set if the elements need destroying.
  int32_t size_class_ = -1;               // Negative for adopted memory, and a device's.
  bool exposed_ = false;
  void* data_ = nullptr;
  size_t size_ = 0;
  DeviceMemory* memory_ = nullptr;
  Deallocator deallocator_ = nullptr;
  void* deallocator_argument_ = nullptr;
  Buffer* next_free_ = nullptr;
};

}  // namespace runnel
