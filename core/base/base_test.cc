#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <stdexcept>
#include <thread>
#include <vector>

#include "core/base/arithmetic.h"
#include "core/base/files.h"
#include "core/base/status.h"
#include "core/base/thread_pool.h"

namespace runnel {
namespace {

// Whether a shared job visits each item exactly once.
bool CoversOnce(ThreadPool& pool, int count) {
  std::vector<std::atomic<int>> visits(count);
  pool.ParallelFor(count, 1e6, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) ++visits[i];
  });
  return std::ranges::all_of(visits, [](const std::atomic<int>& n) { return n == 1; });
}

TEST(TextTest, PrintsMixedValues) {
  EXPECT_EQ(StrCat("a", 'b', -3, uint8_t{200}, 0.1F, true, std::string("z")), "ab-32000.1truez");
  EXPECT_EQ(StrJoin(std::vector{1, 2}, "x"), "1x2");
}

TEST(StatusTest, ExceptionsBecomeStatuses) {
  EXPECT_EQ(CatchExceptions([]() -> Status { throw std::bad_alloc(); }).code(),
            StatusCode::kResourceExhausted);
  EXPECT_EQ(CatchExceptions([]() -> Status { throw StatusException(NotFound("it")); }),
            NotFound("it"));
  EXPECT_EQ(WithContext(NotFound("it"), "file ", 2), NotFound("file 2: it"));
}

TEST(ArithmeticTest, Saturates) {
  EXPECT_EQ(SaturatingMul(INT64_MAX, 2), INT64_MAX);
  EXPECT_EQ(SaturatingMul(INT64_MAX, -2), INT64_MIN);
  EXPECT_EQ(SaturatingAdd(INT64_MIN, -1), INT64_MIN);
  EXPECT_EQ(CeilDiv(INT64_MAX, 2), INT64_MAX / 2 + 1);
}

TEST(ThreadPoolTest, CoversEveryItemForConcurrentCallers) {
  ThreadPool pool(3);
  const auto call = [&] {
    for (int count = 0; count < 50; ++count) EXPECT_TRUE(CoversOnce(pool, count));
  };
  const std::jthread other(call);
  call();
}

TEST(ThreadPoolTest, NestedJobsAndExceptionsLeaveItUsable) {
  ThreadPool pool(2);
  pool.RunTasks(4, [&](int64_t, int) { EXPECT_TRUE(CoversOnce(pool, 9)); });
  EXPECT_THROW(pool.RunTasks(8, [](int64_t, int) { throw std::length_error("task"); }),
               std::length_error);
  EXPECT_TRUE(CoversOnce(pool, 9));
}

TEST(ThreadPoolTest, ServesJobsWithFarMoreThreadsThanCpus) {
  ThreadPool pool(16 * AvailableCpus());
  for (int count = 0; count < 200; ++count) EXPECT_TRUE(CoversOnce(pool, count));
}

TEST(ThreadPoolTest, WakesASleepingWorkerForASecondTask) {
  if (AvailableCpus() < 2) GTEST_SKIP() << "a second thread would have no CPU";
  ThreadPool pool(8);
  for (int round = 0; round < 5; ++round) {
    std::atomic<int> started = 0;
    pool.RunTasks(2, [&](int64_t, int) {
      ++started;
      while (started < 2) std::this_thread::yield();
    });
    EXPECT_EQ(started, 2);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

TEST(ThreadPoolTest, AWorkerHelpsASecondCallerWhileTheFirstJobIsOpen) {
  if (AvailableCpus() < 2) GTEST_SKIP() << "a second thread would have no CPU";
  ThreadPool pool(2);
  std::atomic<int> first_started = 0;
  std::atomic<int> second_started = 0;
  const auto await = [](const std::atomic<int>& started, int count) {
    while (started < count) std::this_thread::yield();
  };
  // The worker leaves its task when the second job begins. The first caller stays in its own.
  const std::jthread first_caller([&] {
    pool.RunTasks(2, [&](int64_t, int thread) {
      ++first_started;
      await(second_started, thread == 0 ? 2 : 1);
    });
  });
  await(first_started, 2);
  std::atomic<int> sum_of_threads = 0;
  pool.RunTasks(2, [&](int64_t, int thread) {
    sum_of_threads += thread;
    ++second_started;
    await(second_started, 2);
  });
  EXPECT_EQ(sum_of_threads, 1);
}

TEST(ThreadPoolTest, KeepsTheJobsOfManyCallersApart) {
  ThreadPool pool(4);
  std::vector<std::jthread> callers(7);
  for (size_t caller = 0; caller < callers.size(); ++caller) {
    callers[caller] = std::jthread([&pool, fails = caller % 2 == 0] {
      for (int round = 0; round < 300; ++round) {
        std::vector<std::atomic<bool>> is_thread_busy(pool.num_threads());
        std::atomic<int> done = 0;
        const Status status = CatchExceptions([&] {
          pool.RunTasks(9, [&](int64_t task, int thread) {
            if (fails && task == 5) throw std::bad_alloc();
            EXPECT_FALSE(is_thread_busy[thread].exchange(true));
            if (task == round % 9) std::this_thread::yield();
            ++done;
            is_thread_busy[thread] = false;
          });
          return OkStatus();
        });
        EXPECT_EQ(status.ok(), !fails);
        EXPECT_EQ(done == 9, !fails);
      }
    });
  }
}

TEST(ThreadPoolTest, WorksAfterFork) {
  ThreadPool pool(2);
  ASSERT_TRUE(CoversOnce(pool, 9));
  const pid_t child = fork();
  if (child == 0) _exit(CoversOnce(pool, 9) ? 0 : 1);
  int outcome = -1;
  waitpid(child, &outcome, 0);
  EXPECT_EQ(outcome, 0);
}

TEST(FilesTest, WritesReadsAndNamesWhatFails) {
  const std::string folder = JoinPath(::testing::TempDir(), "mes modèles/a b");
  const std::string path = JoinPath(folder, "f");
  ASSERT_TRUE(CreateDirectories(folder).ok());
  ASSERT_TRUE(WriteFile(path, "one\r\n").ok());
  EXPECT_EQ(*ReadFile(path), "one\r\n");
  EXPECT_EQ(*MatchingPaths(JoinPath(folder, "*")), std::vector{path});
  char bytes[8];
  EXPECT_EQ((*ReadableFile::Open(path))->Read(1, sizeof(bytes), bytes).code(),
            StatusCode::kOutOfRange);
  EXPECT_EQ(ReadFile(folder).status().code(), StatusCode::kFailedPrecondition);
  ASSERT_TRUE(DeleteFile(path).ok());
  EXPECT_EQ(ReadFile(path).status().code(), StatusCode::kNotFound);
  EXPECT_NE(ReadFile(path).status().message().find(path), std::string::npos);
}

TEST(FilesTest, OverwritingKeepsLinksAndModesAndAFailureLosesNothing) {
  const std::string path = JoinPath(::testing::TempDir(), "overwritten");
  const std::string soft = path + "-soft";
  const std::string hard = path + "-hard";
  ASSERT_TRUE(WriteFile(path, "first").ok());
  ASSERT_TRUE(chmod(path.c_str(), 0640) == 0 && symlink(path.c_str(), soft.c_str()) == 0);
  ASSERT_TRUE(WriteFile(soft, "second").ok());

  rlimit original{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &original), 0);
  const rlimit small{.rlim_cur = 10, .rlim_max = original.rlim_max};
  ASSERT_NE(std::signal(SIGXFSZ, SIG_IGN), SIG_ERR);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  const Status disk_full = WriteFile(path, std::string(100, 'x'));
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &original), 0);
  EXPECT_EQ(disk_full.code(), StatusCode::kResourceExhausted);
  EXPECT_EQ(*ReadFile(path), "second");
  EXPECT_EQ(*MatchingPaths(path + "*"), (std::vector{path, soft}));
  struct stat info{};
  ASSERT_EQ(stat(path.c_str(), &info), 0);
  EXPECT_EQ(info.st_mode & 0777, 0640);

  ASSERT_EQ(link(path.c_str(), hard.c_str()), 0);
  ASSERT_TRUE(WriteFile(path, "third").ok());
  EXPECT_EQ(*ReadFile(hard), "third");
}

TEST(FilesTest, PatternsMatchHiddenFilesButNotTheParent) {
  const std::string folder = JoinPath(::testing::TempDir(), "hidden");
  const std::vector<std::string> paths = {folder + "/.a", folder + "/.b", folder + "/c"};
  ASSERT_TRUE(CreateDirectories(paths[1]).ok());
  ASSERT_TRUE(WriteFile(paths[0], "").ok() && WriteFile(paths[2], "").ok());
  ASSERT_EQ(symlink("loop", (folder + "/loop").c_str()), 0);
  EXPECT_EQ(*MatchingPaths(folder + "/*"), paths);
  EXPECT_EQ(*MatchingPaths(folder + "/.*/"), std::vector{paths[1] + "/"});
  EXPECT_TRUE(MatchingPaths(folder + "/*/*")->empty());
  EXPECT_FALSE(MatchingPaths("*")->empty());
}

TEST(FilesTest, WhatHasNoSizeIsReadWholeOrRefused) {
  const std::string pipe = JoinPath(::testing::TempDir(), "pipe");
  ASSERT_EQ(mkfifo(pipe.c_str(), S_IRWXU), 0);
  for (const std::string& path : {pipe, std::string("/dev/zero")})
    EXPECT_EQ(ReadFile(path).status().code(), StatusCode::kFailedPrecondition) << path;
  EXPECT_EQ(*ReadFile("/dev/null"), "");
  EXPECT_EQ(*ReadFile("/proc/self/comm"), "base_test\n");
}

}  // namespace
}  // namespace runnel
