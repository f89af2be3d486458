// The stream, the memory and the recorded graphs of a GPU.
#include "kernels/cuda/device.h"

#include <algorithm>
#include <bit>
#include <map>
#include <unordered_map>

#include "core/base/log.h"
#include "core/base/os/fork_delay.h"
#include "kernels/cuda/cublas.h"
#include "kernels/cuda/cudnn.h"
#include "kernels/cuda/runtime_status.h"

namespace runnel::cuda {
namespace {

// All recordings together keep at most an eighth of the memory from other uses.
constexpr int64_t kRecordingsPerMemory = 8;

}  // namespace

// Work is captured from a stream of its own, so that other threads can go on using the device's.
// Memory still comes from the pool in the order of the device's stream, where the graph will run.
class CudaDevice::Recording final : public DeviceRecording {
 public:
  explicit Recording(CudaDevice& device) : device_(device) {}
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  ~Recording() override {
    // A graph that is running is freed when it ends.
    if (graph_ != nullptr && device_.Activate().ok()) cudaGraphExecDestroy(graph_);
    for (const auto& [data, size] : own_blocks_) {
      device_.Free(data, size);
      device_.held_by_recordings_ -= size;
    }
    for (const auto& [data, size] : inherited_blocks_) device_.Free(data, size);
  }

  const CudaDevice& device() const { return device_; }
  cudaStream_t stream() const { return stream_; }
  void Keep(std::shared_ptr<const void> object) { kept_.push_back(std::move(object)); }

  Status Capture(const std::function<Status()>& enqueue) {
    RN_CUDA(cudaStreamCreateWithFlags, &stream_, cudaStreamNonBlocking);
    cudaGraph_t graph = nullptr;
    const Status status = CatchExceptions([&] {
      // Relaxed, because the pool and the libraries make calls that have no part in the graph.
      RN_CUDA(cudaStreamBeginCapture, stream_, cudaStreamCaptureModeRelaxed);
      recording_ = this;
      const Status enqueued = CatchExceptions(enqueue);
      recording_ = nullptr;
      const cudaError_t ended = cudaStreamEndCapture(stream_, &graph);
      RN_RETURN_IF_ERROR(enqueued);
      RN_RETURN_IF_ERROR(RuntimeStatus(ended, "cudaStreamEndCapture"));
      RN_CUDA(cudaGraphInstantiate, &graph_, graph, 0);
      return OkStatus();
    });
    if (graph != nullptr) cudaGraphDestroy(graph);
    cudaStreamDestroy(stream_);
    return status;
  }

  Status Replay() override {
    RN_ASSIGN_OR_RETURN(cudaStream_t stream, device_.CurrentStream());
    const std::scoped_lock lock(launching_);  // A graph is not thread-safe.
    RN_CUDA(cudaGraphLaunch, graph_, stream);
    return OkStatus();
  }

  // Memory that stays the recording's for as long as that lives.
  StatusOr<void*> AllocateForItself(size_t size) {
    const auto allowance = static_cast<size_t>(device_.memory_bytes() / kRecordingsPerMemory);
    if (size > allowance || device_.held_by_recordings_ > allowance - size) {
      return ResourceExhausted("recordings hold their share of the GPU's memory");
    }
    RN_ASSIGN_OR_RETURN(void* data, device_.AllocateFromPool(size));
    own_blocks_[data] = size;
    device_.held_by_recordings_ += size;
    return data;
  }

  // Reuses what was freed earlier in the recording, which keeps its working set small.
  StatusOr<void*> Allocate(size_t size) {
    auto fit = reusable_.lower_bound(size);
    if (fit == reusable_.end() || fit->first / 2 >= size) {
      RN_ASSIGN_OR_RETURN(void* data, AllocateForItself(size));
      fit = reusable_.emplace(size, data);
    }
    const auto [block_size, data] = *fit;
    device_.Share(data, block_size);
    reusable_.erase(fit);
    return data;
  }

  void Free(void* data, size_t size) {
    const auto own = own_blocks_.find(data);
    if (own == own_blocks_.end()) {
      // The graph may read it, and would find it overwritten on the next replay if it were reused.
      inherited_blocks_.emplace_back(data, size);
    } else {
      device_.Release(data, size);
      reusable_.emplace(own->second, data);
    }
  }

 private:
  CudaDevice& device_;
  cudaStream_t stream_ = nullptr;
  cudaGraphExec_t graph_ = nullptr;
  std::mutex launching_;
  std::unordered_map<void*, size_t> own_blocks_;
  std::vector<std::pair<void*, size_t>> inherited_blocks_;
  std::multimap<size_t, void*> reusable_;
  std::vector<std::shared_ptr<const void>> kept_;
};

thread_local CudaDevice::Recording* CudaDevice::recording_ = nullptr;

CudaDevice::CudaDevice(const GpuSettings& settings)
    : settings_(settings),
      forks_at_birth_(ForkGeneration()),
      limit_(settings.total_bytes),
      cublas_(std::make_unique<Cublas>(*this)),
      cudnn_(std::make_unique<Cudnn>(*this)) {}

CudaDevice::~CudaDevice() = default;

Status CudaDevice::Activate() {
  if (ForkGeneration() != forks_at_birth_) {
    return FailedPrecondition("CUDA cannot be used in a process that was forked after it started. ",
                              "Fork before making a session, or keep the child on the CPU");
  }
  RN_CUDA(cudaSetDevice, settings_.ordinal);
  return started_.load(std::memory_order_acquire) ? OkStatus() : Start();
}

Status CudaDevice::Start() {
  const std::scoped_lock lock(starting_);
  // The host program's use of the default stream must not hold this one up.
  if (stream_ == nullptr) RN_CUDA(cudaStreamCreateWithFlags, &stream_, cudaStreamNonBlocking);
  if (pool_ == nullptr) {
    // A pool of its own, so that the settings of the host program's stay as they are.
    const cudaMemPoolProps properties = {
        .allocType = cudaMemAllocationTypePinned,
        .location = {.type = cudaMemLocationTypeDevice, .id = settings_.ordinal}};
    RN_CUDA(cudaMemPoolCreate, &pool_, &properties);
  }
  // By default, every wait would hand all free memory back to the driver.
  auto kept_bytes = static_cast<uint64_t>(limit_.load());
  RN_CUDA(cudaMemPoolSetAttribute, pool_, cudaMemPoolAttrReleaseThreshold, &kept_bytes);
  started_.store(true, std::memory_order_release);
  return OkStatus();
}

void CudaDevice::LimitMemory(double fraction) {
  if (!(fraction > 0) || ForkGeneration() != forks_at_birth_) return;
  const std::scoped_lock lock(starting_);
  limit_ =
      static_cast<int64_t>(std::min(fraction, 1.0) * static_cast<double>(settings_.total_bytes));
  started_ = false;  // So that the next use tells the pool.
}

CudaDevice::Recording* CudaDevice::ActiveRecording() const {
  return recording_ != nullptr && &recording_->device() == this ? recording_ : nullptr;
}

Status CudaDevice::ActivateForHost() {
  if (ActiveRecording() == nullptr) return Activate();
  return FailedPrecondition("work that the host waits for cannot be recorded");
}

StatusOr<cudaStream_t> CudaDevice::CurrentStream() {
  RN_RETURN_IF_ERROR(Activate());
  const Recording* recording = ActiveRecording();
  return recording != nullptr ? recording->stream() : stream_;
}

void* CudaDevice::stream() {
  const StatusOr<cudaStream_t> current = CurrentStream();
  ThrowIfError(current.status());
  return *current;
}

Status CudaDevice::Synchronize() {
  RN_RETURN_IF_ERROR(ActivateForHost());
  RN_CUDA(cudaStreamSynchronize, stream_);
  return OkStatus();
}

StatusOr<void*> CudaDevice::Allocate(size_t size) {
  RN_RETURN_IF_ERROR(Activate());
  Recording* recording = ActiveRecording();
  return recording != nullptr ? recording->Allocate(size) : AllocateFromPool(size);
}

StatusOr<void*> CudaDevice::AllocateFromPool(size_t size) {
  const auto limit = static_cast<size_t>(limit_.load());
  const auto failure = [&](const Status& cause) {
    return WithContext(cause, "cannot allocate ", size, " bytes on GPU ", settings_.ordinal,
                       ", where ", allocated_.load(), " of ", limit, " are in use");
  };
  size_t before = allocated_.load();
  do {
    if (size > limit || before > limit - size) return failure(ResourceExhausted("out of memory"));
  } while (!allocated_.compare_exchange_weak(before, before + size));
  void* data = nullptr;
  // An atomic operation on a last element of 16 bits touches its whole word of 32.
  const size_t in_words = (size + sizeof(uint32_t) - 1) / sizeof(uint32_t) * sizeof(uint32_t);
  const cudaError_t error = cudaMallocFromPoolAsync(&data, in_words, pool_, stream_);
  if (error == cudaSuccess) return data;
  allocated_ -= size;
  return failure(RuntimeStatus(error, "cudaMallocFromPoolAsync"));
}

void CudaDevice::Free(void* data, size_t size) noexcept {
  // After an error here the memory is lost, but the next call with a status meets it too.
  CatchExceptions([&] {
    RN_RETURN_IF_ERROR(Activate());
    if (Recording* recording = ActiveRecording()) {
      recording->Free(data, size);
    } else {
      Release(data, size);
    }
    return OkStatus();
  }).IgnoreError();
}

void CudaDevice::Share(void* data, size_t size) {
  const std::scoped_lock lock(sharing_);
  shared_blocks_.try_emplace(data, SharedBlock{size, 1}).first->second.holders += 1;
}

void CudaDevice::Release(void* data, size_t size) {
  {
    const std::scoped_lock lock(sharing_);
    if (const auto shared = shared_blocks_.find(data); shared != shared_blocks_.end()) {
      if (--shared->second.holders > 0) return;
      size = shared->second.size;
      shared_blocks_.erase(shared);
    }
  }
  cudaFreeAsync(data, stream_);
  allocated_ -= size;
}

Status CudaDevice::CopyFromHost(const void* from, void* to, size_t size) {
  RN_RETURN_IF_ERROR(Activate());
  Recording* recording = ActiveRecording();
  // The bytes of a recording wait on the device, and each replay copies them from there.
  void* arrival = to;
  if (recording != nullptr) {
    RN_ASSIGN_OR_RETURN(arrival, recording->AllocateForItself(size));
  }
  RN_RETURN_IF_ERROR(
      staging_.Upload(static_cast<const char*>(from), static_cast<char*>(arrival), size, stream_));
  return recording != nullptr ? CopyWithin(arrival, to, size) : OkStatus();
}

Status CudaDevice::CopyToHost(const void* from, void* to, size_t size) {
  RN_RETURN_IF_ERROR(ActivateForHost());
  return staging_.Download(static_cast<const char*>(from), static_cast<char*>(to), size, stream_);
}

Status CudaDevice::CopyWithin(const void* from, void* to, size_t size) {
  RN_ASSIGN_OR_RETURN(cudaStream_t stream, CurrentStream());
  RN_CUDA(cudaMemcpyAsync, to, from, size, cudaMemcpyDeviceToDevice, stream);
  return OkStatus();
}

Status CudaDevice::Zero(void* data, size_t size) {
  RN_ASSIGN_OR_RETURN(cudaStream_t stream, CurrentStream());
  RN_CUDA(cudaMemsetAsync, data, 0, size, stream);
  return OkStatus();
}

StatusOr<std::unique_ptr<DeviceRecording>> CudaDevice::Record(
    const std::function<Status()>& enqueue) {
  if (recording_ != nullptr) return FailedPrecondition("this thread is recording already");
  RN_RETURN_IF_ERROR(Activate());
  auto recording = std::make_unique<Recording>(*this);
  RN_RETURN_IF_ERROR(recording->Capture(enqueue));
  return recording;
}

void CudaDevice::KeepForRecording(std::shared_ptr<const void> object) {
  if (Recording* recording = ActiveRecording()) recording->Keep(std::move(object));
}

Status CudaDevice::NoteFallback(std::string_view cause) {
  const int64_t count = ++fallbacks_;
  if (settings_.is_strict) return FailedPrecondition("RUNNEL_GPU_STRICT is set, and ", cause);
  // Ever more rarely, because a server may meet the same one in each request.
  if (std::has_single_bit(static_cast<uint64_t>(count))) {
    Log(LogLevel::kWarning, "Slow path ", count, " on GPU ", settings_.ordinal, ": ", cause);
  }
  return OkStatus();
}

}  // namespace runnel::cuda
