// The process's list of devices.
#include "core/op/device.h"

#include <mutex>
#include <utility>

#include "core/op/linker_section.h"

RN_DEFINE_SECTION_READER(PlatformTables, runnel_device_platforms, runnel::DevicePlatform)

namespace runnel {
namespace {

class DeviceList {
 public:
  static DeviceList& Get() {
    static auto* const list = new DeviceList;
    return *list;
  }

  void AddFirst(DeviceGroup group) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(groups_, [&](const DeviceGroup& other) { return other.type == group.type; });
    groups_.insert(groups_.begin(), std::move(group));
  }

  std::vector<DeviceGroup> groups() const {
    const std::scoped_lock lock(mutex_);
    return groups_;
  }

 private:
  DeviceList() {
    for (const auto table : PlatformTables()) {
      for (const DevicePlatform& platform : table) {
        DeviceGroup group{std::string(platform.type), platform.find_devices()};
        if (!group.devices.empty()) groups_.push_back(std::move(group));
      }
    }
  }

  mutable std::mutex mutex_;
  std::vector<DeviceGroup> groups_;
};

constinit thread_local Tensor* deferred_word = nullptr;

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): overrides keep it.
Status Device::Enqueue(std::function<void()> /*work*/) {
  return Unimplemented("a device of type ", type(), " cannot run the host's code");
}

StatusOr<std::unique_ptr<DeviceRecording>> Device::Record(
    const std::function<Status()>& /*enqueue*/) {
  return Unimplemented("a device of type ", type(), " cannot record work");
}

DeferredChecks::DeferredChecks(Tensor& word) { deferred_word = &word; }
DeferredChecks::~DeferredChecks() { deferred_word = nullptr; }

Tensor* DeferredChecks::Word() { return deferred_word; }

bool DeferredChecks::IsSet(const Tensor& word) {
  return word.has_value() && word.MovedTo(nullptr).scalar<int32_t>() != 0;
}

void RegisterDevices(std::string type, std::vector<Device*> devices) {
  if (devices.empty()) return;
  DeviceList::Get().AddFirst({std::move(type), std::move(devices)});
}

std::vector<DeviceGroup> AllDevices() { return DeviceList::Get().groups(); }

}  // namespace runnel
