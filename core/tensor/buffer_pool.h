// Keeps freed buffers for reuse, so that a warm run calls no malloc.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/tensor/buffer.h"

namespace runnel {

// Not thread-safe: a pool serves the one thread on which it is in scope. A buffer does not remember
// its pool, so it may outlive it or be released on any thread.
class BufferPool {
 public:
  // While this lives, the thread's Buffers come from and return to `pool`; null means the heap.
  class Scope {
   public:
    explicit Scope(BufferPool* pool);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    BufferPool* outer_;
  };

  BufferPool() = default;
  ~BufferPool();
  BufferPool(const BufferPool&) = delete;
  BufferPool& operator=(const BufferPool&) = delete;

  // Frees the buffers that were not needed since the last call.
  void Trim();

 private:
  friend class Buffer;
  static constexpr int kNumSizeClasses = 176;

  // Buffers of one capacity, the most recently freed first.
  struct FreeList {
    Buffer* head = nullptr;
    int32_t length = 0;
    int32_t shortest_length = 0;  // Since the last Trim().
    // No more are taken back than were given out, or freeing others' buffers would hoard them.
    int64_t num_lent = 0;
  };

  Buffer* Take(int size_class);
  // False if the pool does not want it.
  bool Put(Buffer* buffer);

  FreeList lists_[kNumSizeClasses];
};

}  // namespace runnel
