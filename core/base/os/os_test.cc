#include <gtest/gtest.h>
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <span>

#include "core/base/os/cpu_limits.h"
#include "core/base/os/repeated_pages.h"

namespace runnel {
namespace {

// The quota of a process whose /proc/self/cgroup holds `list`, given the files of /sys/fs/cgroup.
std::optional<int> QuotaWith(const std::string& list,
                             const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = ::testing::TempDir() + "/root";
  const auto write = [&](const std::string& name, const std::string& text) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  };
  std::filesystem::remove_all(root);
  write("proc/self/cgroup", list);
  for (const auto& [name, text] : files) write("sys/fs/cgroup/" + name, text);
  return CgroupCpuQuota(root);
}

TEST(CgroupCpuQuota, IsTheLeastOnTheWayToTheRoot) {
  const std::string list = "0::/a.slice/b c:d\n";
  EXPECT_EQ(QuotaWith(list, {{"a.slice/b c:d/cpu.max", "250000 100000\n"}}), 3);
  EXPECT_EQ(QuotaWith(list, {{"a.slice/b c:d/cpu.max", "max 100000\n"},
                             {"a.slice/cpu.max", "200000 100000\n"},
                             {"other/cpu.max", "100000 100000\n"},
                             {"cpu.max", "800000 100000\n"}}),
            2);
}

TEST(CgroupCpuQuota, FollowsTheCpuControllerOfVersion1) {
  EXPECT_EQ(QuotaWith("5:cpuset:/wrong\n4:cpu,cpuacct:/job\n0::/\n",
                      {{"cpu,cpuacct/job/cpu.cfs_quota_us", "50000\n"},
                       {"cpu,cpuacct/job/cpu.cfs_period_us", "100000\n"},
                       {"cpu,cpuacct/cpu.cfs_quota_us", "-1\n"},
                       {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"}}),
            1);
}

TEST(CgroupCpuQuota, FindsAGroupUnderAContainersOwnRoot) {
  EXPECT_EQ(QuotaWith("0::/host/container\n", {{"cpu.max", "400000 100000\n"}}), 4);
  EXPECT_EQ(QuotaWith("0::/host/container/inner\n", {{"inner/cpu.max", "200000 100000\n"}}), 2);
}

TEST(CgroupCpuQuota, IsAbsentWithoutUsableFiles) {
  EXPECT_EQ(QuotaWith("", {}), std::nullopt);
  EXPECT_EQ(QuotaWith("nonsense", {{"cpu.max", "100000 0"}}), std::nullopt);
}

TEST(RepeatedPages, HoldThePatternAndAreCopiedWhenWritten) {
  constexpr size_t kSize = 3'000'002;
  char* data = static_cast<char*>(MapRepeatedPages("ab", kSize));
  ASSERT_NE(data, nullptr);
  data[0] = 'x';
  EXPECT_EQ(std::ranges::count(std::span(data, kSize), 'a'), kSize / 2 - 1);
  EXPECT_EQ(data[kSize - 1], 'b');
  UnmapRepeatedPages(data, kSize);
}

TEST(RepeatedPages, AreRefusedWhereFilesHaveToBeSmaller) {
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit small = {.rlim_cur = 1000, .rlim_max = before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  const void* data = MapRepeatedPages("ab", 1 << 20);
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_EQ(data, nullptr);
}

}  // namespace
}  // namespace runnel
