#include <gtest/gtest.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <span>

#include "core/base/os/cpu_limits.h"
#include "core/base/os/dynamic_library.h"
#include "core/base/os/local_paths.h"
#include "core/base/os/repeated_pages.h"
#include "core/base/os/thread.h"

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

bool ThisThreadBlocksInterrupts() {
  sigset_t blocked;
  pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
  return sigismember(&blocked, SIGINT) == 1;
}

TEST(OsThreadTest, BlocksSignalsOnlyInTheNewThreadAndOnlyIfAsked) {
  const bool was_blocked = ThisThreadBlocksInterrupts();
  const auto look = [](void* answer) -> void* {
    *static_cast<bool*>(answer) = ThisThreadBlocksInterrupts();
    return nullptr;
  };
  for (const bool blocks : {false, true}) {
    bool is_blocked = !blocks;
    const auto thread = OsThread::Start(look, &is_blocked, {.blocks_signals = blocks});
    ASSERT_TRUE(thread);
    thread->Join();
    EXPECT_EQ(is_blocked, blocks || was_blocked);
    EXPECT_EQ(ThisThreadBlocksInterrupts(), was_blocked);
  }
}

TEST(OsThreadTest, ReportsAThreadThatCannotStart) {
  const auto idle = [](void* /*unused*/) -> void* { return nullptr; };
  EXPECT_FALSE(OsThread::Start(idle, nullptr, {.stack_size = size_t{1} << 60}));
}

TEST(LocalPathsTest, TellsLinksFromWhatTheyLeadTo) {
  const std::filesystem::path folder = std::filesystem::canonical(::testing::TempDir()) / "links";
  const std::filesystem::path link = folder / "link";
  const std::filesystem::path missing = folder / "missing";
  std::filesystem::remove_all(folder);
  std::filesystem::create_directories(folder / "real");
  std::filesystem::create_directory_symlink("real", link);

  EXPECT_EQ(KindOfEntry(folder.c_str()), EntryKind::kFileOrDirectory);
  EXPECT_EQ(KindOfEntry(link.c_str()), EntryKind::kOther);
  EXPECT_EQ(KindOfEntry(missing.c_str()), EntryKind::kMissing);
  EXPECT_EQ(LinkTarget(link.c_str()), "real");
  EXPECT_FALSE(LinkTarget(folder.c_str()));
  EXPECT_EQ(RealPath(link.c_str()), (folder / "real").string());
  EXPECT_FALSE(RealPath(missing.c_str()));
  EXPECT_EQ(errno, ENOENT);
}

TEST(LocalPathsTest, NoWildcardOfAPathStandsForASlash) {
  EXPECT_TRUE(MatchesWildcards("/a/*.txt", "/a/b.txt"));
  EXPECT_FALSE(MatchesWildcards("/a/*.txt", "/a/b/c.txt"));
  EXPECT_TRUE(NameMatchesWildcards("b*", "b/"));
}

TEST(DynamicLibraryTest, SaysOnceWhyALibraryDidNotOpen) {
  EXPECT_EQ(OpenDynamicLibrary("/no/such/library.so"), nullptr);
  EXPECT_NE(TakeLoaderError(), nullptr);
  EXPECT_EQ(TakeLoaderError(), nullptr);
}

}  // namespace
}  // namespace runnel
