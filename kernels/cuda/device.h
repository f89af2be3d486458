// An NVIDIA GPU, through CUDA's runtime.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/op/device.h"
#include "kernels/cuda/staging.h"

namespace runnel::cuda {

class Cublas;
class Cudnn;

struct GpuSettings {
  int ordinal = 0;
  int64_t total_bytes = 0;
  // Whether float products and convolutions may round their operands to TF32.
  bool allows_tf32 = false;
  bool replays_programs = true;
  // Whether a convolution's algorithm is chosen by timing several.
  bool tunes = true;
  // Whether a fallback is an error.
  bool is_strict = false;
};

// The GPUs that can run code built for `capabilities`, such as "sm_80,compute_90", with the
// settings that the environment asks for. None if there is no driver. It makes no context.
std::vector<GpuSettings> FindGpus(std::string_view capabilities);

// The context, the stream and the memory pool come with the first use. In a process that was forked
// after the device was made, where CUDA does not work, every call fails.
class CudaDevice : public Device {
 public:
  explicit CudaDevice(const GpuSettings& settings);
  ~CudaDevice() override;

  std::string_view type() const override { return "GPU"; }
  int64_t memory_bytes() const override { return limit_; }
  void LimitMemory(double fraction) override;

  StatusOr<void*> Allocate(size_t size) override;
  void Free(void* data, size_t size) noexcept override;
  Status CopyFromHost(const void* from, void* to, size_t size) override;
  Status CopyToHost(const void* from, void* to, size_t size) override;
  Status CopyWithin(const void* from, void* to, size_t size) override;
  Status Zero(void* data, size_t size) override;

  // Like CurrentStream, but throws StatusException.
  void* stream() override;
  Status Synchronize() override;

  bool allows_tf32() const override { return settings_.allows_tf32; }
  bool replays_programs() const override { return settings_.replays_programs; }
  StatusOr<std::unique_ptr<DeviceRecording>> Record(
      const std::function<Status()>& enqueue) override;
  // If this thread records, keeps something that the work relies on for as long as the recording.
  void KeepForRecording(std::shared_ptr<const void> object);

  Status NoteFallback(std::string_view cause) override;
  int64_t fallbacks() const { return fallbacks_; }

  // Makes the GPU this thread's current one, and gives the stream for this thread's work: the
  // device's, or while the thread records, the one being captured.
  StatusOr<cudaStream_t> CurrentStream();

  // The most that a library's call may ask for.
  int64_t workspace_bytes() const { return std::min(memory_bytes() / 16, int64_t{1} << 30); }
  // No value if `size` is 0. Throws if there is no room.
  Tensor Scratch(size_t size) {
    return size == 0 ? Tensor() : Tensor::In(this, DType::kUInt8, {static_cast<int64_t>(size)});
  }

  const GpuSettings& settings() const { return settings_; }
  Cublas& cublas() { return *cublas_; }
  Cudnn& cudnn() { return *cudnn_; }

 private:
  class Recording;

  // Memory that a recording holds, and perhaps a tensor too.
  struct SharedBlock {
    size_t size;
    int holders;
  };

  // Makes the GPU current, and on first use, the stream and the pool.
  Status Activate();
  Status Start();
  // This thread's, if it is for this device.
  Recording* ActiveRecording() const;
  // Fails while this thread records.
  Status ActivateForHost();
  StatusOr<void*> AllocateFromPool(size_t size);
  // Adds a holder to a block, which starts with one.
  void Share(void* data, size_t size);
  // Takes one away. The last returns the block to the pool.
  void Release(void* data, size_t size);

  static thread_local Recording* recording_;

  const GpuSettings settings_;
  const int forks_at_birth_;
  std::atomic<int64_t> limit_;
  std::atomic<size_t> allocated_ = 0;
  std::atomic<size_t> held_by_recordings_ = 0;  // Part of `allocated_`.
  std::atomic<int64_t> fallbacks_ = 0;

  std::mutex starting_;
  std::atomic<bool> started_ = false;
  cudaStream_t stream_ = nullptr;
  cudaMemPool_t pool_ = nullptr;

  std::mutex sharing_;
  std::unordered_map<void*, SharedBlock> shared_blocks_;

  Staging staging_;
  const std::unique_ptr<Cublas> cublas_;
  const std::unique_ptr<Cudnn> cudnn_;
};

}  // namespace runnel::cuda
