// Copies between the host and a GPU through pinned memory, a chunk at a time, so that the CPU's
// copy of one chunk overlaps the bus's of another. The bus is several times as fast as one core, so
// a few threads share the CPU's copies.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <list>
#include <mutex>

#include "core/base/status.h"
#include "core/base/thread_pool.h"

namespace runnel::cuda {

// Chunks are made as they are needed, and kept. Thread-safe; no lock is held during a wait.
class Staging {
 public:
  static constexpr size_t kChunkBytes = size_t{2} << 20;
  // Beyond this, a copy waits for a busy chunk.
  static constexpr size_t kEnoughChunks = 16;

  Staging();

  // Returns once `from` has been read.
  Status Upload(const char* from, char* to, size_t size, cudaStream_t stream);
  // Returns once `to` has been written.
  Status Download(const char* from, char* to, size_t size, cudaStream_t stream);

 private:
  struct Chunk {
    void* data = nullptr;
    cudaEvent_t last_copy = nullptr;
  };
  struct Stock {
    unsigned allocation_flags;
    std::list<Chunk> idle;  // The longest unused first.
  };
  class Loan;

  // A copy within the host, as a part of one of `total` bytes.
  void Copy(void* to, const void* from, size_t size, size_t total);

  ThreadPool copiers_;
  std::mutex mutex_;
  // The bus reads memory faster if no core has it in its cache. The CPU cannot read that quickly.
  Stock for_uploads_ = {cudaHostAllocWriteCombined};
  Stock for_downloads_ = {cudaHostAllocDefault};
};

}  // namespace runnel::cuda
