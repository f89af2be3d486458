// Device names, whole or partial: "/job:localhost/replica:0/task:0/device:CPU:0", "/cpu:0".
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/base/status.h"

namespace runnel {

// The name of the one CPU device.
inline constexpr std::string_view kCpuDeviceName = "/job:localhost/replica:0/task:0/device:CPU:0";

// A part that is empty matches anything.
struct DeviceName {
  std::optional<std::string> job;
  std::optional<int> replica;
  std::optional<int> task;
  std::optional<std::string> type;  // In capitals for "cpu" and "gpu".
  std::optional<int> id;

  // Whether it names one of `num_cpus` local CPU devices, which are all aliases of the first.
  bool MatchesCpu(int num_cpus = 1) const;
  // Whether it names this device of this process.
  bool Matches(std::string_view local_type, int local_id) const;
  // Whether both have a part, and it differs.
  bool ConflictsWith(const DeviceName& other) const;
  // With the parts that it lacks taken from `other`. A number does not go to another type.
  DeviceName CompletedBy(const DeviceName& other) const;

  bool operator==(const DeviceName&) const = default;
};

void AppendText(std::string& out, const DeviceName& name);

// The whole name of a device of this process.
std::string LocalDeviceName(std::string_view type, int id);

// INVALID_ARGUMENT if malformed. The empty name asks for nothing.
StatusOr<DeviceName> ParseDeviceName(std::string_view text);

}  // namespace runnel
