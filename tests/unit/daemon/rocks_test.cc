#include "daemon/rocks.h"

#include <rocksdb/file_system.h>
#include <rocksdb/system_clock.h>
#include <rocksdb/write_batch.h>

#include <atomic>

#include "common/bytes.h"
#include "support/eventually.h"
#include "support/results.h"
#include "support/temp_dir.h"

namespace weft {
namespace {

using test::Must;
using testing::ElementsAre;

class FillableRocksFile final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  FillableRocksFile(std::unique_ptr<rocksdb::FSWritableFile> file, std::atomic<bool>& full,
                    std::atomic<int>& appends_left)
      : FSWritableFileOwnerWrapper(std::move(file)), full_(full), appends_left_(appends_left) {}

  using FSWritableFileOwnerWrapper::Append;
  rocksdb::IOStatus Append(const rocksdb::Slice& data, const rocksdb::IOOptions& options,
                           rocksdb::IODebugContext* debug) override {
    if (--appends_left_ == 0) full_ = true;
    if (full_) return rocksdb::IOStatus::NoSpace("appending");
    return FSWritableFileOwnerWrapper::Append(data, options, debug);
  }

 private:
  std::atomic<bool>& full_;
  std::atomic<int>& appends_left_;
};

class FillableRocksDisk final : public rocksdb::FileSystemWrapper {
 public:
  FillableRocksDisk() : FileSystemWrapper(rocksdb::FileSystem::Default()) {}

  const char* Name() const override { return "FillableRocksDisk"; }

  rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext* debug) override {
    ++files_created;
    rocksdb::IOStatus status = target()->NewWritableFile(path, options, file, debug);
    if (status.ok())
      *file = std::make_unique<FillableRocksFile>(std::move(*file), full, fills_at_append);
    return status;
  }

  rocksdb::IOStatus GetFreeSpace(const std::string& /*path*/, const rocksdb::IOOptions& /*options*/,
                                 std::uint64_t* bytes,
                                 rocksdb::IODebugContext* /*debug*/) override {
    *bytes = full ? 0 : kGiB;
    if (fills_after_next_check.exchange(false)) full = true;
    return rocksdb::IOStatus::OK();
  }

  std::atomic<bool> full = false;
  std::atomic<bool> fills_after_next_check = false;
  /// Counts down; the append that brings it to zero is the first to fail.
  std::atomic<int> fills_at_append = 0;
  std::atomic<int> files_created = 0;
};

/// RocksDB sleeps for a second after each failure of its background work.
class ImpatientClock final : public rocksdb::SystemClockWrapper {
 public:
  ImpatientClock() : SystemClockWrapper(rocksdb::SystemClock::Default()) {}

  const char* Name() const override { return "ImpatientClock"; }
  void SleepForMicroseconds(int micros) override { target_->SleepForMicroseconds(micros / 1000); }
};

class ImpatientEnv final : public rocksdb::EnvWrapper {
 public:
  explicit ImpatientEnv(std::unique_ptr<rocksdb::Env> inner) : EnvWrapper(std::move(inner)) {
    file_system_ = target()->GetFileSystem();
    system_clock_ = std::make_shared<ImpatientClock>();
  }
};

class RocksTest : public testing::Test {
 protected:
  void Open() {
    db_.reset();
    rocksdb::Options options = RocksOptions(kMiB);
    options.env = env_.get();
    db_ = Must(OpenRocks(options, dir_.path()));
  }

  Result<void> Put(const std::string& key, std::size_t bytes = 0) {
    rocksdb::WriteBatch batch;
    batch.Put(key, std::string(bytes, 'v'));
    return WriteRocks(*db_, write_, batch);
  }

  std::vector<std::string> Keys(std::string_view prefix = "", std::string_view from = "",
                                const rocksdb::Snapshot* snapshot = nullptr) {
    std::vector<std::string> keys;
    const auto collect = [&](std::string_view key, std::string_view /*value*/) {
      keys.emplace_back(key);
      return true;
    };
    Must(ScanRocks(*db_, prefix, from, collect, snapshot));
    return keys;
  }

  void ExpectRefusalsWhileFullThenSuccess() {
    const int files_before = disk_->files_created;
    for (int i = 0; i < 3; ++i) EXPECT_FAILS(Put("refused"), Code::kNoSpace, dir_.path());
    EXPECT_EQ(disk_->files_created, files_before) << "it tried to resume without room";
    disk_->full = false;
    EXPECT_OK(Put("later"));
  }

  test::TempDir dir_;
  std::shared_ptr<FillableRocksDisk> disk_ = std::make_shared<FillableRocksDisk>();
  std::unique_ptr<rocksdb::Env> env_ =
      std::make_unique<ImpatientEnv>(rocksdb::NewCompositeEnv(disk_));
  rocksdb::WriteOptions write_;
  std::unique_ptr<rocksdb::DB> db_;
};

TEST_F(RocksTest, SignedKeysSortAndComeBack) {
  std::string previous;
  for (const std::int64_t value : {INT64_MIN, -256L, -1L, 0L, 255L, 256L, INT64_MAX}) {
    std::string key;
    AppendSortable(value, key);
    EXPECT_LT(previous, key);
    EXPECT_EQ(LoadSortable(key), value);
    previous = key;
  }
}

TEST_F(RocksTest, ScanStaysWithinItsPrefix) {
  Open();
  for (const char* key : {"a", "a\xff", "a\xffz", "b", "\xff\xff"}) ASSERT_OK(Put(key));
  EXPECT_THAT(Keys("a\xff"), ElementsAre("a\xff", "a\xffz"));
  EXPECT_THAT(Keys("a", "a\xffy"), ElementsAre("a\xffz"));
  EXPECT_THAT(Keys("\xff"), ElementsAre("\xff\xff"));
}

TEST_F(RocksTest, ScanOfASnapshotMissesLaterWrites) {
  Open();
  ASSERT_OK(Put("a"));
  rocksdb::ManagedSnapshot before(db_.get());
  ASSERT_OK(Put("b"));
  EXPECT_THAT(Keys("", "", before.snapshot()), ElementsAre("a"));
}

TEST_F(RocksTest, KeepsNoInfoLogForAFullDiskToBreak) {
  Open();
  EXPECT_TRUE(env_->FileExists(dir_ / "CURRENT").ok());
  EXPECT_TRUE(env_->FileExists(dir_ / "LOG").IsNotFound());
}

TEST_F(RocksTest, LoggedWriteThatCannotFitIsRefusedUntried) {
  Open();
  const int files_before = disk_->files_created;
  disk_->full = true;
  ExpectRefusalsWhileFullThenSuccess();
  EXPECT_EQ(disk_->files_created, files_before) << "the log broke and was replaced";
}

TEST_F(RocksTest, LoggedWritesResumeAfterAFullDisk) {
  write_.sync = true;
  Open();
  ASSERT_OK(Put("earlier"));
  disk_->fills_after_next_check = true;
  ExpectRefusalsWhileFullThenSuccess();
  Open();
  EXPECT_THAT(Keys(), ElementsAre("earlier", "later"));
}

TEST_F(RocksTest, WritesResumeWhenTheFirstAfterOpeningMetAFullDisk) {
  Open();
  disk_->fills_after_next_check = true;
  ExpectRefusalsWhileFullThenSuccess();
  Open();
  EXPECT_THAT(Keys(), ElementsAre("later"));
}

TEST_F(RocksTest, UnloggedWritesResumeAfterAFailedFlush) {
  write_.disableWAL = true;
  Open();
  ASSERT_OK(Put("earlier"));
  disk_->full = true;
  EXPECT_FAILS(FromRocks(db_->Flush({}), "flushing"), Code::kNoSpace, "flushing");
  ExpectRefusalsWhileFullThenSuccess();
  EXPECT_OK(FromRocks(db_->Flush({}), "flushing"));
  Open();
  EXPECT_THAT(Keys(), ElementsAre("earlier", "later"));
}

TEST_F(RocksTest, AFlushAfterAResumptionStillWaitsForItsOutcome) {
  write_.disableWAL = true;
  Open();
  for (int time = 0; time < 3; ++time) {
    ASSERT_OK(Put("key"));
    disk_->full = true;
    EXPECT_FAILS(FromRocks(db_->Flush({}), "flushing"), Code::kNoSpace, "flushing");
    disk_->full = false;
  }
}

TEST_F(RocksTest, LoggedWritesResumeAfterTheDiskFilledAgainDuringTheResumption) {
  Open();
  for (int time = 0; time < 3; ++time) {
    disk_->full = false;
    disk_->fills_at_append = 1;
    EXPECT_FAILS(Put("refused"), Code::kNoSpace, dir_.path());
  }
  disk_->full = false;
  EXPECT_OK(Put("later"));
}

class RocksFilling : public RocksTest, public testing::WithParamInterface<bool> {};
INSTANTIATE_TEST_SUITE_P(Unlogged, RocksFilling, testing::Bool());

TEST_P(RocksFilling, WhereverTheDiskFillsWritesResumeOrAskForARestart) {
  write_.disableWAL = GetParam();
  Open();
  std::vector<std::string> acknowledged;
  const auto put = [&] {
    const std::string key = fmt::format("{:06}", acknowledged.size());
    Result<void> outcome = Put(key, 100 * kKiB);
    if (outcome && !write_.disableWAL) acknowledged.push_back(key);
    return outcome;
  };
  for (int first = 1; first <= 12; ++first) {
    for (int second = 0; second <= 3; ++second) {
      SCOPED_TRACE(fmt::format("at appends {} and {}", first, second));
      for (const int append : {first, second}) {
        disk_->fills_at_append = append;
        disk_->full = false;
        while (append > 0 && put()) continue;
      }
      disk_->fills_at_append = 0;
      disk_->full = false;
      Result<void> resumed;
      ASSERT_TRUE(test::Eventually([&] {
        resumed = put();
        return resumed || test::FailsWith(resumed, Code::kNoSpace, "restart");
      }));
      if (!resumed) Open();
    }
  }
  ASSERT_OK(put());
  Open();
  EXPECT_THAT(Keys(), testing::IsSupersetOf(acknowledged));
}

}  // namespace
}  // namespace weft
