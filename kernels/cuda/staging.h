// Copies between the host and a GPU through pinned memory, a chunk at a time, so that the CPU's
// copy of one chunk overlaps the bus's of another.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <list>
#include <mutex>

#include "core/base/status.h"

namespace runnel::cuda {

// Chunks are made as they are needed, and kept. Thread-safe; no lock is held during a wait.
class Staging {
 public:
  static constexpr size_t kChunkBytes = size_t{1} << 20;
  // Beyond this, a copy waits for a busy chunk.
  static constexpr size_t kEnoughChunks = 16;

  // Returns once `from` has been read.
  Status Upload(const char* from, char* to, size_t size, cudaStream_t stream);
  // Returns once `to` has been written.
  Status Download(const char* from, char* to, size_t size, cudaStream_t stream);

 private:
  struct Chunk {
    void* data = nullptr;
    cudaEvent_t last_copy = nullptr;
  };
  class Loan;

  std::mutex mutex_;
  std::list<Chunk> idle_;  // The longest unused first.
};

}  // namespace runnel::cuda
