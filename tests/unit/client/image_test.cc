#include "client/checkpoint/image.h"

#include <fstream>
#include <map>

#include "support/faulty_disk.h"
#include "support/pattern.h"
#include "support/results.h"
#include "support/temp_dir.h"

namespace weft::client {
namespace {

using test::Must;
using testing::ElementsAre;
using testing::IsEmpty;
using FileContents = std::map<std::string, std::string>;

class CheckpointInMemory final : public Checkpoint {
 public:
  explicit CheckpointInMemory(FileContents files, const std::string& pool = "BP-1")
      : files_(std::move(files)) {
    manifest_.set_version(kCheckpointVersion);
    manifest_.mutable_origin()->set_cluster_id("CID-1");
    manifest_.mutable_origin()->set_pool_id(pool);
    manifest_.mutable_origin()->set_txid(42);
    for (const auto& [name, contents] : files_) {
      auto& file = *manifest_.add_files();
      file.set_name(name);
      file.set_bytes(contents.size());
    }
  }

  void SetVersion(std::uint32_t version) { manifest_.set_version(version); }

  const proto::CheckpointManifest& manifest() const override { return manifest_; }
  Result<std::string> ReadChunk(int file, std::uint64_t offset) override {
    return files_.at(manifest_.files(file).name()).substr(offset, kCheckpointChunkBytes);
  }

 private:
  FileContents files_;
  proto::CheckpointManifest manifest_;
};

class Images : public testing::Test {
 protected:
  Result<std::string> Write(CheckpointInMemory checkpoint, const KeepGoing& keep_going = {}) {
    return WriteImage(checkpoint, disk_, dir_ / "backups", keep_going);
  }

  Result<FileContents> Restore(const std::string& path) {
    ASSIGN_OR_RETURN(const auto image, OpenImage(disk_, path));
    RETURN_IF_ERROR(Unpack(*image, disk_, dir_ / "out"));
    FileContents files;
    for (const std::string& name : Must(disk_.List(dir_ / "out"))) {
      files[name] = Must(ReadWholeFile(disk_, dir_ / ("out/" + name)));
    }
    return files;
  }

  Result<FileContents> RestoreBytes(const std::string& bytes) {
    std::ofstream(dir_ / "altered", std::ios::binary) << bytes;
    return Restore(dir_ / "altered");
  }

  test::TempDir dir_;
  test::FaultyDisk disk_;
  const FileContents small_ = {{"CURRENT", "MANIFEST-1\n"}, {"1.sst", "rows"}};
};

TEST_F(Images, FilesOfAnyLengthComeBackAndAreDurable) {
  const FileContents files = {{"empty", ""},
                              {"one_chunk", test::Pattern(kCheckpointChunkBytes)},
                              {"more", test::Pattern((2 * kCheckpointChunkBytes) + 1)}};
  const std::string path = Must(Write(CheckpointInMemory(files)));
  EXPECT_EQ(path, dir_ / "backups/fsimage_0000000000000000042");
  EXPECT_THAT(disk_.Unsynced(), IsEmpty());
  EXPECT_TRUE(Must(Restore(path)) == files);
  EXPECT_THAT(disk_.Unsynced(), IsEmpty());
}

TEST_F(Images, AnyChangedMissingOrExtraByteIsFound) {
  const std::string whole = Must(ReadWholeFile(disk_, Must(Write(CheckpointInMemory(small_)))));
  for (std::size_t i = 0; i < whole.size(); ++i) {
    std::string flipped = whole;
    flipped[i] ^= 1;
    for (const std::string& bytes : {flipped, whole.substr(0, i), whole + whole[i]}) {
      const Result<FileContents> restored = RestoreBytes(bytes);
      ASSERT_FALSE(restored) << i;
      EXPECT_THAT(restored.error().message(), testing::HasSubstr("altered is damaged"));
      EXPECT_FALSE(Must(disk_.Exists(dir_ / "out")));
    }
  }
  EXPECT_EQ(Must(RestoreBytes(whole)), small_);
}

TEST_F(Images, AWriteThatFailsOrIsStoppedLeavesOnlyTheEarlierImage) {
  const std::string path = Must(Write(CheckpointInMemory(small_)));
  EXPECT_FAILS(Write(CheckpointInMemory(small_), [] { return Error(Code::kIo, "stopped"); }),
               Code::kIo, "stopped");
  disk_.SetFull(true);
  EXPECT_FAILS(Write(CheckpointInMemory(small_)), Code::kNoSpace, "");
  disk_.SetFull(false);
  EXPECT_THAT(Must(disk_.List(dir_ / "backups")), ElementsAre("fsimage_0000000000000000042"));
  EXPECT_EQ(Must(Restore(path)), small_);
}

TEST_F(Images, OnlyTheSameCheckpointReplacesOne) {
  ASSERT_OK(Write(CheckpointInMemory(small_)));
  EXPECT_OK(Write(CheckpointInMemory(small_)));
  EXPECT_FAILS(Write(CheckpointInMemory(small_, "BP-2")), Code::kAlreadyExists, "something else");
}

TEST_F(Images, AFileNameWithASlashIsRefused) {
  const std::string path = Must(Write(CheckpointInMemory(FileContents{{"a/b", "rows"}})));
  EXPECT_FAILS(Restore(path), Code::kProtocol, "no plain file name");
}

TEST_F(Images, ANewerVersionIsRefused) {
  CheckpointInMemory newer(small_);
  newer.SetVersion(kCheckpointVersion + 1);
  EXPECT_FAILS(Restore(Must(Write(newer))), Code::kUnsupported, "format version 2");
}

}  // namespace
}  // namespace weft::client
