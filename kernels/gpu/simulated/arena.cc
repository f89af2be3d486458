// Blocks of one reserved range of addresses, whose protection changes as a whole.
#include "kernels/gpu/simulated/arena.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdint>

namespace runnel::gpu {
namespace {

// Multiples of 256 bytes, in eight steps to each power of two.
size_t CapacityFor(size_t size) {
  const size_t step = std::max<size_t>(256, std::bit_floor(size) / 8);
  return (size + step - 1) / step * step;
}

}  // namespace

StatusOr<void*> Arena::Allocate(size_t size) {
  const size_t capacity = CapacityFor(size);
  const std::scoped_lock lock(mutex_);
  const auto out_of_memory = [&] {
    return ResourceExhausted("the GPU is out of memory when allocating ", size, " bytes; ",
                             bytes_in_use_, " of ", limit_, " are in use");
  };
  if (bytes_in_use_ + capacity > limit_) return out_of_memory();
  if (base_ == nullptr) {
    void* range =
        mmap(nullptr, kCapacity, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (range == MAP_FAILED) return out_of_memory();
    base_ = static_cast<char*>(range);
    madvise(base_, kCapacity, MADV_HUGEPAGE);  // Fewer pages to protect.
  }
  Blocks& blocks = blocks_[capacity];
  if (blocks.free.empty()) {
    if (capacity > kCapacity - used_) return out_of_memory();
    blocks.free.reserve(std::bit_ceil(++blocks.count));
    blocks.free.push_back(base_ + used_);
    used_ += capacity;
  }
  void* data = blocks.free.back();
  blocks.free.pop_back();
  bytes_in_use_ += capacity;
  return data;
}

void Arena::Free(void* data, size_t size) noexcept {
  const size_t capacity = CapacityFor(size);
  const std::scoped_lock lock(mutex_);
  blocks_.find(capacity)->second.free.push_back(data);
  bytes_in_use_ -= capacity;
}

void Arena::Limit(double fraction) {
  const std::scoped_lock lock(mutex_);
  limit_ = static_cast<size_t>(fraction * kCapacity);
}

bool Arena::Holds(const void* data, size_t size) const {
  const std::scoped_lock lock(mutex_);
  const size_t offset = reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(base_);
  return offset < used_ && size <= used_ - offset;
}

size_t Arena::limit() const {
  const std::scoped_lock lock(mutex_);
  return limit_;
}

size_t Arena::bytes_in_use() const {
  const std::scoped_lock lock(mutex_);
  return bytes_in_use_;
}

Status Arena::SetOpen(bool is_open) {
  constexpr size_t kHugePage = size_t{2} << 20;
  const std::scoped_lock lock(mutex_);
  const size_t size = (used_ + kHugePage - 1) / kHugePage * kHugePage;
  if (size == 0 || mprotect(base_, size, is_open ? PROT_READ | PROT_WRITE : PROT_NONE) == 0) {
    return OkStatus();
  }
  return ResourceExhausted("cannot change the protection of ", size, " bytes of the GPU");
}

}  // namespace runnel::gpu
