// TF_DeviceList.
#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

#include "c/session.h"

struct TF_DeviceList {
  struct Device {
    std::string name;
    std::string type;
    int64_t memory_bytes;
    uint64_t incarnation;
  };
  std::vector<Device> devices;
};

namespace runnel::c {
namespace {

// What TensorFlow reports for a CPU. It limits nothing.
constexpr int64_t kCpuMemoryBytes = 256 << 20;
constexpr int kMaxCpuDevices = 1024;

// Differs between processes, and is the same in all of a process's lists.
uint64_t FirstIncarnation() {
  static const uint64_t first = std::chrono::system_clock::now().time_since_epoch().count();
  return first;
}

const TF_DeviceList::Device& DeviceAt(const TF_DeviceList* list, int index) {
  const auto& devices = Required(list, "list").devices;
  if (index < 0 || index >= std::ssize(devices)) {
    throw StatusException(
        InvalidArgument("the list has ", devices.size(), " devices, and none at index ", index));
  }
  return devices[index];
}

}  // namespace

int NumCpuDevices(const ConfigProto& config) {
  const auto requested = config.device_count.find("CPU");
  return requested == config.device_count.end() ? 1
                                                : std::clamp(requested->second, 1, kMaxCpuDevices);
}

TF_DeviceList* NewDeviceList(const ConfigProto& config, const DeviceSet& devices) {
  const int count = NumCpuDevices(config);
  auto list = std::make_unique<TF_DeviceList>();
  for (int i = 0; i < count; ++i)
    list->devices.push_back(
        {LocalDeviceName("CPU", i), "CPU", kCpuMemoryBytes, FirstIncarnation() + i});
  for (const Accelerator& accelerator : devices.accelerators()) {
    list->devices.push_back({accelerator.name, accelerator.type, accelerator.device->memory_bytes(),
                             FirstIncarnation() + kMaxCpuDevices + list->devices.size() - count});
  }
  return list.release();
}

extern "C" {

TF_DeviceList* TF_SessionListDevices(TF_Session* session, TF_Status* status) {
  return GuardOrNull<TF_DeviceList>(status, [&] {
    const TF_Session& listed = Required(session, "session");
    return NewDeviceList(listed.config, listed.devices);
  });
}

void TF_DeleteDeviceList(TF_DeviceList* list) { delete list; }

int TF_DeviceListCount(const TF_DeviceList* list) {
  return list != nullptr ? static_cast<int>(list->devices.size()) : 0;
}

const char* TF_DeviceListName(const TF_DeviceList* list, int index, TF_Status* status) {
  return GuardOrNull<const char>(status, [&] { return DeviceAt(list, index).name.c_str(); });
}

const char* TF_DeviceListType(const TF_DeviceList* list, int index, TF_Status* status) {
  return GuardOrNull<const char>(status, [&] { return DeviceAt(list, index).type.c_str(); });
}

int64_t TF_DeviceListMemoryBytes(const TF_DeviceList* list, int index, TF_Status* status) {
  return GuardOr<int64_t>(-1, status, [&] { return DeviceAt(list, index).memory_bytes; });
}

uint64_t TF_DeviceListIncarnation(const TF_DeviceList* list, int index, TF_Status* status) {
  return GuardOr<uint64_t>(0, status, [&] { return DeviceAt(list, index).incarnation; });
}

}  // extern "C"
}  // namespace runnel::c
