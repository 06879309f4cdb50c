#include <atomic>
#include <latch>

#include "common/disk.h"
#include "common/host.h"
#include "common/log.h"
#include "common/thread_pool.h"
#include "support/eventually.h"
#include "support/faulty_disk.h"
#include "support/results.h"
#include "support/temp_dir.h"

namespace weft {
namespace {

using test::Must;

TEST(Files, AReplacedFileIsDurableAndAFailureKeepsTheOldOne) {
  const test::TempDir directory;
  test::FaultyDisk disk;
  ASSERT_OK(ReplaceFile(disk, directory / "file", "old"));
  EXPECT_THAT(disk.Unsynced(), testing::IsEmpty());

  disk.SetFull(true);
  EXPECT_FAILS(ReplaceFile(disk, directory / "file", "new"), Code::kNoSpace, directory / "file");
  EXPECT_EQ(Must(ReadWholeFile(disk, directory / "file")), "old");
}

TEST(Files, ADirectoryHasOneUserAtATime) {
  const test::TempDir directory;
  auto lock = Must(LockDirectory(LocalDisk(), directory / "a/b"));
  EXPECT_FAILS(LockDirectory(LocalDisk(), directory / "a/b"), Code::kAlreadyExists, "locked");
  lock.reset();
  EXPECT_OK(LockDirectory(LocalDisk(), directory / "a/b"));
  EXPECT_FAILS(LockDirectory(LocalDisk(), directory / "a/b/in_use.lock/c"), Code::kNotDirectory,
               "in_use.lock");
}

TEST(Threads, APoolRefusesPastItsLimitsAndRunsAllThatItTook) {
  std::atomic<int> done = 0;
  std::latch release(1);
  {
    ThreadPool pool("test", 2, 1);
    const auto task = [&] {
      release.wait();
      ++done;
    };
    for (int i = 0; i < 3; ++i) EXPECT_TRUE(pool.TrySubmit(task));
    EXPECT_FALSE(pool.TrySubmit(task));
    release.count_down();
  }
  EXPECT_EQ(done, 3);
}

TEST(Threads, APeriodicTaskRunsWhenWoken) {
  std::atomic<int> runs = 0;
  PeriodicTask task("test", std::chrono::hours(1), [&] { ++runs; });
  task.Wake();
  EXPECT_TRUE(test::Eventually([&] { return runs == 1; }));
}

TEST(Logging, UsersTextStaysOnItsLine) {
  SetLogLevel(LogLevel::kInfo);
  testing::internal::CaptureStderr();
  LogWarning("no file {}", "a\nb\x1b{}");
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::EndsWith("no file a\\x0ab\\x1b{}\n"));
}

TEST(Logging, AHugeMessageIsCut) {
  SetLogLevel(LogLevel::kInfo);
  testing::internal::CaptureStderr();
  LogWarning("no pool {}", std::string(4 * kMiB, 'x'));
  const std::string line = testing::internal::GetCapturedStderr();
  EXPECT_LT(line.size(), 65 * kKiB);
  EXPECT_TRUE(line.ends_with("x...\n"));
}

TEST(Users, ANameWithANulIsNobody) {
  EXPECT_THAT(GroupsOf("root"), testing::Contains("root"));
  EXPECT_THAT(GroupsOf(std::string("root\0x", 6)), testing::IsEmpty());
}

}  // namespace
}  // namespace weft
