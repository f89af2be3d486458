// The memory of a simulated device, which faults unless it has been opened.
#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <vector>

#include "core/base/status.h"

namespace runnel::gpu {

// Thread-safe. It lives for ever.
class Arena {
 public:
  static constexpr size_t kCapacity = size_t{16} << 30;

  // The block that was freed last is the first to be used again, as on a real device.
  StatusOr<void*> Allocate(size_t size);
  void Free(void* data, size_t size) noexcept;
  void Limit(double fraction);

  // Whether the bytes lie in what has been handed out.
  bool Holds(const void* data, size_t size) const;
  size_t limit() const;
  size_t bytes_in_use() const;

  // Lets the process read and write the memory, or not.
  Status SetOpen(bool is_open);

 private:
  mutable std::mutex mutex_;
  char* base_ = nullptr;
  size_t used_ = 0;  // The blocks lie below this offset.
  size_t limit_ = kCapacity;
  size_t bytes_in_use_ = 0;
  // By capacity. Each list has room for all blocks of its kind, so that freeing cannot fail.
  struct Blocks {
    std::vector<void*> free;
    size_t count = 0;
  };
  std::map<size_t, Blocks> blocks_;
};

}  // namespace runnel::gpu
