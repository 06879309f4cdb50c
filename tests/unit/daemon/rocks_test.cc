#include "daemon/rocks.h"

#include <rocksdb/file_system.h>
#include <rocksdb/write_batch.h>

#include <atomic>

#include "common/bytes.h"
#include "support/results.h"
#include "support/temp_dir.h"

namespace weft {
namespace {

using test::Must;
using testing::ElementsAre;

class FillableRocksFile final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  FillableRocksFile(std::unique_ptr<rocksdb::FSWritableFile> file, const std::atomic<bool>& full)
      : FSWritableFileOwnerWrapper(std::move(file)), full_(full) {}

  using FSWritableFileOwnerWrapper::Append;
  rocksdb::IOStatus Append(const rocksdb::Slice& data, const rocksdb::IOOptions& options,
                           rocksdb::IODebugContext* debug) override {
    if (full_) return rocksdb::IOStatus::NoSpace("appending");
    return FSWritableFileOwnerWrapper::Append(data, options, debug);
  }

 private:
  const std::atomic<bool>& full_;
};

class FillableRocksDisk final : public rocksdb::FileSystemWrapper {
 public:
  FillableRocksDisk() : FileSystemWrapper(rocksdb::FileSystem::Default()) {}

  const char* Name() const override { return "FillableRocksDisk"; }

  rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext* debug) override {
    rocksdb::IOStatus status = target()->NewWritableFile(path, options, file, debug);
    if (status.ok()) *file = std::make_unique<FillableRocksFile>(std::move(*file), full);
    return status;
  }

  std::atomic<bool> full = false;
};

class RocksTest : public testing::Test {
 protected:
  void Open() {
    db_.reset();
    rocksdb::Options options = RocksOptions(kMiB);
    options.env = env_.get();
    options.atomic_flush = write_.disableWAL;
    db_ = Must(OpenRocks(options, dir_.path()));
  }

  Result<void> Put(const std::string& key) {
    rocksdb::WriteBatch batch;
    batch.Put(key, "");
    return WriteRocks(*db_, write_, batch);
  }

  std::vector<std::string> Keys(std::string_view prefix = "", std::string_view from = "") {
    std::vector<std::string> keys;
    Must(ScanRocks(*db_, prefix, from, [&](std::string_view key, std::string_view /*value*/) {
      keys.emplace_back(key);
      return true;
    }));
    return keys;
  }

  void ExpectRefusalsWhileFullThenSuccess() {
    for (int i = 0; i < 3; ++i) EXPECT_FAILS(Put("refused"), Code::kNoSpace, dir_.path());
    disk_->full = false;
    EXPECT_OK(Put("later"));
  }

  test::TempDir dir_;
  std::shared_ptr<FillableRocksDisk> disk_ = std::make_shared<FillableRocksDisk>();
  std::unique_ptr<rocksdb::Env> env_ = rocksdb::NewCompositeEnv(disk_);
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

TEST_F(RocksTest, KeepsNoInfoLogForAFullDiskToBreak) {
  Open();
  EXPECT_TRUE(env_->FileExists(dir_ / "CURRENT").ok());
  EXPECT_TRUE(env_->FileExists(dir_ / "LOG").IsNotFound());
}

TEST_F(RocksTest, LoggedWritesResumeAfterAFullDisk) {
  write_.sync = true;
  Open();
  ASSERT_OK(Put("earlier"));
  disk_->full = true;
  ExpectRefusalsWhileFullThenSuccess();
  Open();
  EXPECT_THAT(Keys(), ElementsAre("earlier", "later"));
}

TEST_F(RocksTest, WritesResumeWhenTheFirstAfterOpeningMetAFullDisk) {
  Open();
  disk_->full = true;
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

}  // namespace
}  // namespace weft
