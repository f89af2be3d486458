// Lends out the pinned chunks, and runs the copies through them.
#include "kernels/cuda/staging.h"

#include <algorithm>
#include <cstring>

#include "kernels/cuda/runtime_status.h"

namespace runnel::cuda {
namespace {

constexpr int kMaxCopiers = 8;

}  // namespace

// The use of one chunk, which goes back however the copy ends.
class Staging::Loan {
 public:
  Loan(Staging& staging, Stock& stock) : staging_(staging), stock_(stock) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() {
    const std::scoped_lock lock(staging_.mutex_);
    stock_.idle.splice(stock_.idle.end(), held_);
  }

  void* data() const { return held_.front().data; }

  // Gets a chunk that no copy is using.
  Status Take() {
    if (held_.empty()) {
      const std::scoped_lock lock(staging_.mutex_);
      std::list<Chunk>& idle = stock_.idle;
      if (idle.size() >= kEnoughChunks || (!idle.empty() && IsDone(idle.front()))) {
        held_.splice(held_.end(), idle, idle.begin());
      } else {
        held_.emplace_back();
      }
    }
    Chunk& chunk = held_.front();
    if (chunk.last_copy == nullptr) {
      RN_CUDA(cudaEventCreateWithFlags, &chunk.last_copy, cudaEventDisableTiming);
    }
    if (chunk.data == nullptr)
      RN_CUDA(cudaHostAlloc, &chunk.data, kChunkBytes, stock_.allocation_flags);
    return Wait();
  }

  Status Copy(void* to, const void* from, size_t size, cudaMemcpyKind kind, cudaStream_t stream) {
    RN_CUDA(cudaMemcpyAsync, to, from, size, kind, stream);
    RN_CUDA(cudaEventRecord, held_.front().last_copy, stream);
    return OkStatus();
  }

  Status Wait() {
    RN_CUDA(cudaEventSynchronize, held_.front().last_copy);
    return OkStatus();
  }

 private:
  static bool IsDone(const Chunk& chunk) {
    return chunk.last_copy == nullptr || cudaEventQuery(chunk.last_copy) != cudaErrorNotReady;
  }

  Staging& staging_;
  Stock& stock_;
  std::list<Chunk> held_;  // At most one.
};

Staging::Staging() : copiers_(std::min(AvailableCpus(), kMaxCopiers)) {}

void Staging::Copy(void* to, const void* from, size_t size, size_t total) {
  constexpr size_t kPieceBytes = kChunkBytes / kMaxCopiers / 2;
  // Less than this takes one core no longer than it takes to wake the others.
  constexpr size_t kLeastShared = size_t{1} << 20;
  if (total < kLeastShared) {
    std::memcpy(to, from, size);
    return;
  }
  const auto pieces = static_cast<int64_t>((size + kPieceBytes - 1) / kPieceBytes);
  copiers_.RunTasks(pieces, [&](int64_t piece, int /*thread*/) {
    const size_t start = piece * kPieceBytes;
    std::memcpy(static_cast<char*>(to) + start, static_cast<const char*>(from) + start,
                std::min(kPieceBytes, size - start));
  });
}

Status Staging::Upload(const char* from, char* to, size_t size, cudaStream_t stream) {
  for (size_t offset = 0; offset < size; offset += kChunkBytes) {
    const size_t bytes = std::min(kChunkBytes, size - offset);
    Loan loan(*this, for_uploads_);
    RN_RETURN_IF_ERROR(loan.Take());
    Copy(loan.data(), from + offset, bytes, size);
    RN_RETURN_IF_ERROR(loan.Copy(to + offset, loan.data(), bytes, cudaMemcpyHostToDevice, stream));
  }
  return OkStatus();
}

Status Staging::Download(const char* from, char* to, size_t size, cudaStream_t stream) {
  Loan loans[] = {Loan(*this, for_downloads_), Loan(*this, for_downloads_)};
  const auto loan_at = [&](size_t offset) -> Loan& { return loans[offset / kChunkBytes % 2]; };
  const auto bytes_at = [&](size_t offset) { return std::min(kChunkBytes, size - offset); };
  const auto start = [&](size_t offset) {
    if (offset >= size) return OkStatus();
    Loan& loan = loan_at(offset);
    RN_RETURN_IF_ERROR(loan.Take());
    return loan.Copy(loan.data(), from + offset, bytes_at(offset), cudaMemcpyDeviceToHost, stream);
  };
  RN_RETURN_IF_ERROR(start(0));
  for (size_t offset = 0; offset < size; offset += kChunkBytes) {
    RN_RETURN_IF_ERROR(start(offset + kChunkBytes));
    RN_RETURN_IF_ERROR(loan_at(offset).Wait());
    Copy(to + offset, loan_at(offset).data(), bytes_at(offset), size);
  }
  return OkStatus();
}

}  // namespace runnel::cuda
