// A GPU made of the host's parts, for testing placement and kernels without one.
//
// Its stream lags as far as it can: work only piles up until the host waits for it, and then runs
// on a thread of its own. Only then is the memory readable, so a host that touches it faults.
#include "core/op/device.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>
#include <thread>
#include <unordered_set>
#include <utility>

#include "core/base/float_mode.h"
#include "kernels/gpu/simulated/arena.h"
#include "kernels/gpu/simulated/counters.h"

namespace runnel::gpu {
namespace {

using Work = std::function<void()>;

constinit RN_SimulatedCounters totals = {};

void Count(int64_t& counter, int64_t amount = 1) { std::atomic_ref(counter) += amount; }

int Setting(const char* name, int otherwise) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return text != nullptr ? static_cast<int>(std::strtol(text, nullptr, 10)) : otherwise;
}

class SimulatedDevice;

class Recording final : public DeviceRecording {
 public:
  explicit Recording(SimulatedDevice& owner) : device(owner) {}
  ~Recording() override;
  Status Replay() override;

  SimulatedDevice& device;
  const std::shared_ptr<std::vector<Work>> work = std::make_shared<std::vector<Work>>();
  std::vector<std::pair<void*, size_t>> blocks;
};

constinit thread_local Recording* current_recording = nullptr;

class SimulatedDevice final : public Device {
 public:
  std::string_view type() const override { return "GPU"; }
  int64_t memory_bytes() const override { return static_cast<int64_t>(arena_.limit()); }
  void LimitMemory(double fraction) override { arena_.Limit(fraction); }
  int64_t bytes_in_use() const { return static_cast<int64_t>(arena_.bytes_in_use()); }
  void* stream() override { return this; }

  // A kernel that relies on what new memory holds finds NaNs there.
  StatusOr<void*> Allocate(size_t size) override {
    constexpr size_t kMaxPoisoned = size_t{1} << 20;
    RN_ASSIGN_OR_RETURN(void* data, arena_.Allocate(size));
    Status status = CatchExceptions([&] {
      if (Recording* recording = RecordingHere()) {
        recording->blocks.emplace_back(data, size);
        const std::scoped_lock lock(mutex_);
        shared_blocks_.insert(data);
      }
      return Submit([=] { std::memset(data, 0xFF, std::min(size, kMaxPoisoned)); });
    });
    if (status.ok()) return data;
    Free(data, size);
    return status;
  }

  void Free(void* data, size_t size) noexcept override {
    if (const std::scoped_lock lock(mutex_); shared_blocks_.erase(data) > 0) return;
    arena_.Free(data, size);
  }

  Status CopyFromHost(const void* from, void* to, size_t size) override {
    RN_RETURN_IF_ERROR(CheckHolds(to, size));
    Count(totals.uploads);
    Count(totals.uploaded_bytes, static_cast<int64_t>(size));
    const auto* bytes = static_cast<const char*>(from);
    return Submit([to, staged = std::vector(
                           bytes, bytes + size)] { std::memcpy(to, staged.data(), staged.size()); },
                  size);
  }

  Status CopyToHost(const void* from, void* to, size_t size) override {
    RN_RETURN_IF_ERROR(CheckNotRecording("a copy to the host"));
    RN_RETURN_IF_ERROR(CheckHolds(from, size));
    Count(totals.downloads);
    Count(totals.downloaded_bytes, static_cast<int64_t>(size));
    // If the stream fails to run now, this must not write to the caller's memory later.
    const auto staged = std::make_shared_for_overwrite<char[]>(size);
    RN_RETURN_IF_ERROR(Submit([=] { std::memcpy(staged.get(), from, size); }));
    RN_RETURN_IF_ERROR(Synchronize());
    std::memcpy(to, staged.get(), size);
    return OkStatus();
  }

  Status CopyWithin(const void* from, void* to, size_t size) override {
    RN_RETURN_IF_ERROR(CheckHolds(from, size));
    RN_RETURN_IF_ERROR(CheckHolds(to, size));
    return Submit([=] { std::memcpy(to, from, size); });
  }

  Status Zero(void* data, size_t size) override {
    RN_RETURN_IF_ERROR(CheckHolds(data, size));
    return Submit([=] { std::memset(data, 0, size); });
  }

  Status Enqueue(Work work) override {
    Count(totals.launches);
    return Submit(std::move(work));
  }

  Status Synchronize() override {
    RN_RETURN_IF_ERROR(CheckNotRecording("waiting"));
    const std::scoped_lock running(running_mutex_);
    std::deque<Work> batch;
    {
      const std::scoped_lock lock(mutex_);
      batch.swap(pending_);
      backlog_ = 0;
    }
    if (batch.empty()) return OkStatus();
    RN_RETURN_IF_ERROR(arena_.SetOpen(true));
    Status status;
    const auto run = [&] {
      const ScopedFlushDenormals flush;
      for (const Work& work : batch) {
        status.Update(CatchExceptions([&] {
          work();
          return OkStatus();
        }));
      }
    };
    std::thread(run).join();
    status.Update(arena_.SetOpen(false));
    return status;
  }

  bool replays_programs() const override { return Setting("RUNNEL_CUDA_GRAPHS", 1) != 0; }

  StatusOr<std::unique_ptr<DeviceRecording>> Record(
      const std::function<Status()>& enqueue) override {
    auto recording = std::make_unique<Recording>(*this);
    Recording* outer = std::exchange(current_recording, recording.get());
    const Status status = CatchExceptions(enqueue);
    current_recording = outer;
    RN_RETURN_IF_ERROR(status);
    return recording;
  }

  // Like a real stream, this one makes the host wait once it is too far behind.
  Status Submit(Work work, size_t staged_bytes = 0) {
    constexpr size_t kMaxBacklog = size_t{64} << 20;
    constexpr size_t kBacklogOfWork = 4096;
    if (Recording* recording = RecordingHere()) {
      recording->work->push_back(std::move(work));
      return OkStatus();
    }
    std::unique_lock lock(mutex_);
    pending_.push_back(std::move(work));
    backlog_ += staged_bytes + kBacklogOfWork;
    if (backlog_ < kMaxBacklog) return OkStatus();
    lock.unlock();
    return Synchronize();
  }

 private:
  Recording* RecordingHere() const {
    const bool is_here = current_recording != nullptr && &current_recording->device == this;
    return is_here ? current_recording : nullptr;
  }

  Status CheckNotRecording(std::string_view action) const {
    return RecordingHere() == nullptr ? OkStatus()
                                      : FailedPrecondition(action, " cannot be recorded");
  }

  Status CheckHolds(const void* data, size_t size) const {
    RN_REQUIRE(arena_.Holds(data, size), "the ", size, " bytes are not in this GPU's memory");
    return OkStatus();
  }

  Arena arena_;
  std::mutex running_mutex_;
  std::mutex mutex_;  // Guards the rest.
  std::deque<Work> pending_;
  size_t backlog_ = 0;
  // The blocks that both a tensor and a recording have yet to free.
  std::unordered_set<void*> shared_blocks_;
};

Recording::~Recording() {
  for (const auto& [data, size] : blocks) device.Free(data, size);
}

Status Recording::Replay() {
  Count(totals.replays);
  return device.Submit([all = work] {
    for (const Work& one : *all) one();
  });
}

std::vector<Device*> FindDevices() {
  std::vector<Device*> devices(std::clamp(Setting("RUNNEL_SIMULATED_GPUS", 1), 0, 8));
  for (Device*& device : devices) device = new SimulatedDevice;
  return devices;
}

constexpr DevicePlatform kPlatforms[] = {{"GPU", FindDevices}};
RN_REGISTER_DEVICE_PLATFORMS(kPlatforms);

}  // namespace

extern "C" [[gnu::visibility("default")]] void RN_ReadSimulatedCounters(
    RN_SimulatedCounters* counters) {
  const auto read = [](int64_t& counter) { return std::atomic_ref(counter).load(); };
  *counters = {read(totals.uploads),          read(totals.uploaded_bytes), read(totals.downloads),
               read(totals.downloaded_bytes), read(totals.launches),       read(totals.replays)};
  for (const DeviceGroup& group : AllDevices()) {
    for (const Device* device : group.devices) {
      if (const auto* simulated = dynamic_cast<const SimulatedDevice*>(device)) {
        counters->bytes_in_use += simulated->bytes_in_use();
      }
    }
  }
}

}  // namespace runnel::gpu
