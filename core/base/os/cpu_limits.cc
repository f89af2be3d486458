#include "core/base/os/cpu_limits.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string_view>

#include "core/base/take_until.h"

namespace runnel {
namespace {

// The start of a file, or nothing. The library's own file functions would apply the rules of the
// session that is running.
std::string ReadSystemFile(const std::string& path) {
  constexpr size_t kMaxSize = 16 << 10;
  std::string text(kMaxSize, '\0');
  const std::unique_ptr<FILE, int (*)(FILE*)> file(fopen(path.c_str(), "re"), fclose);
  text.resize(file != nullptr ? fread(text.data(), 1, text.size(), file.get()) : 0);
  return text;
}

// Zero if the text begins with anything else, such as "max".
int64_t LeadingNumber(std::string_view text) {
  int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// In CPUs, or INT_MAX if the group in `folder` has no quota.
int QuotaOfGroup(const std::string& folder) {
  std::string limit = ReadSystemFile(folder + "/cpu.max");
  if (limit.empty()) {
    limit = ReadSystemFile(folder + "/cpu.cfs_quota_us") + " " +
            ReadSystemFile(folder + "/cpu.cfs_period_us");
  }
  std::string_view rest = limit;
  const int64_t quota = LeadingNumber(TakeUntil(rest, " "));
  const int64_t period = LeadingNumber(rest);
  if (quota <= 0 || period <= 0) return INT_MAX;
  return static_cast<int>(std::min<int64_t>((quota - 1) / period + 1, INT_MAX));
}

// A container may have its own group mounted as the root, while `group` is still the host's name
// for it. The leading folders of that name are then absent.
int QuotaAlong(const std::string& mount, std::string_view group) {
  while (!group.empty() && access((mount + std::string(group)).c_str(), F_OK) != 0)
    group.remove_prefix(std::min(group.find('/', 1), group.size()));
  int least = QuotaOfGroup(mount);
  for (; group.size() > 1 && group[0] == '/'; group = group.substr(0, group.rfind('/')))
    least = std::min(least, QuotaOfGroup(mount + std::string(group)));
  return least;
}

}  // namespace

int AllowedCpus() {
  cpu_set_t allowed;
  return std::max(1, sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                         ? CPU_COUNT(&allowed)
                         : static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)));
}

// Each line of the list is "number:controllers:group". That of version 2 names no controllers.
std::optional<int> CgroupCpuQuota(const std::string& root) {
  const std::string list = ReadSystemFile(root + "/proc/self/cgroup");
  std::string_view version_2_group;
  std::string_view version_1_group;
  std::string_view version_1_folder = "cpu";
  for (std::string_view lines = list; !lines.empty();) {
    std::string_view line = TakeUntil(lines, "\n");
    TakeUntil(line, ":");
    const std::string_view controllers = TakeUntil(line, ":");
    if (controllers.empty()) {
      version_2_group = line;
    } else if (("," + std::string(controllers) + ",").find(",cpu,") != std::string::npos) {
      version_1_group = line;
      version_1_folder = controllers;
    }
  }
  const std::string mounts = root + "/sys/fs/cgroup";
  std::string version_1_mount = mounts + "/" + std::string(version_1_folder);
  if (access(version_1_mount.c_str(), F_OK) != 0) version_1_mount = mounts + "/cpu";
  const int least =
      std::min(QuotaAlong(mounts, version_2_group), QuotaAlong(version_1_mount, version_1_group));
  return least < INT_MAX ? std::optional(least) : std::nullopt;
}

}  // namespace runnel
