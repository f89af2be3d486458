// How much CPU the operating system lets this process use.
#pragma once

#include <optional>
#include <string>

namespace runnel {

// How many CPUs this thread, and the threads that it starts, may run on.
int AllowedCpus();

// The least of the quotas of this process's cgroup and of the groups above it, in CPUs, rounded up.
// Both versions of cgroups count. `root` goes before the paths of /proc and /sys.
std::optional<int> CgroupCpuQuota(const std::string& root = "");

}  // namespace runnel
