#include "journal/disk_storage.h"

#include "ec/checksum.h"
#include "journal/segment_files.h"
#include "support/faulty_disk.h"
#include "support/temp_dir.h"
#include "unit/journal/files.h"
#include "unit/quorum/batches.h"

namespace weft::test {
namespace {

using Remains = quorum::VoterStorage::Remains;
using testing::ElementsAre;

class DiskStorageTest : public testing::Test {
 protected:
  DiskStorageTest() {
    record_.set_cluster_id(kCluster);
    record_.set_voter_id(7);
    record_.set_promised_epoch(4);
    Must(storage_->Reset(record_, Remains::kErase));
    Must(storage_->Load());
    Must(storage_->Write(MakeBatch({}, 4, {"one"})));
    Must(storage_->Write(MakeBatch(At(4, 1), 4, {"two"})));
  }

  Result<void> Restart() {
    storage_.emplace(disk_, path_);
    return storage_->Load();
  }

  std::vector<std::uint64_t> SetAside() {
    return Must(journal::ListNumbered(disk_, path_, journal::kSetAsidePrefix));
  }

  TempDir directory_;
  const std::string path_ = directory_ / "journal";
  FaultyDisk disk_;
  quorum::VoterRecord record_;
  std::optional<journal::DiskStorage> storage_{std::in_place, disk_, path_};
};

TEST_F(DiskStorageTest, KeepsItsRecordThroughARestart) {
  record_.set_promised_epoch(5);
  ASSERT_OK(storage_->Save(record_));
  EXPECT_THAT(disk_.Unsynced(), testing::IsEmpty());
  ASSERT_OK(Restart());
  EXPECT_EQ(storage_->record().SerializeAsString(), record_.SerializeAsString());
}

TEST_F(DiskStorageTest, RemembersACut) {
  FlipBit(SegmentFile(path_, 1), (2 * journal::kSectorBytes) + 45);
  for (int restarts = 0; restarts < 2; ++restarts) {
    ASSERT_OK(Restart());
    EXPECT_EQ(quorum::FromProto(storage_->record().cut()), At(4, 2));
  }
}

TEST_F(DiskStorageTest, ACutOfUnknownExtentCoversAllThatItHasPromised) {
  const std::string segment = SegmentFile(path_, 1);
  SetContents(segment, Contents(segment).substr(0, Contents(segment).find("one")));
  ASSERT_OK(Restart());
  EXPECT_EQ(quorum::FromProto(storage_->record().cut()), At(4, quorum::kCounterLimit));
}

TEST_F(DiskStorageTest, DoesNotLoadWithADamagedOrMissingRecord) {
  FlipBit(path_ + "/voter", 20);
  EXPECT_FAILS(Restart(), Code::kChecksum, "voter has a damaged header");
  EXPECT_EQ(storage_->record().cluster_id(), "");

  ASSERT_OK(disk_.Remove(path_ + "/voter"));
  EXPECT_FAILS(Restart(), Code::kNotFound, "not formatted");
  EXPECT_TRUE(Must(storage_->HoldsData()));
}

TEST_F(DiskStorageTest, ADamagedLogStillNamesItsCluster) {
  FlipBit(SegmentFile(path_, 1), 515);
  EXPECT_FAILS(Restart(), Code::kChecksum, "is damaged");
  EXPECT_EQ(storage_->record().cluster_id(), kCluster);
}

TEST_F(DiskStorageTest, RefusesANewerFormat) {
  std::string bytes = Contents(path_ + "/voter");
  bytes[11] = 2;
  bytes.resize(bytes.size() - ec::kCrcBytes);
  AppendBigEndian(ec::Crc32c(AsBytes(bytes)), bytes);
  SetContents(path_ + "/voter", bytes);
  EXPECT_FAILS(Restart(), Code::kUnsupported, "format version 2");
}

TEST_F(DiskStorageTest, WhatIsSetAsideIsAWholeCopy) {
  ASSERT_OK(storage_->Reset(record_, Remains::kSetAside));
  EXPECT_THAT(disk_.Unsynced(), testing::IsEmpty());
  ASSERT_OK(storage_->Load());
  EXPECT_EQ(storage_->outline().last(), Position());

  journal::DiskStorage aside(disk_, journal::NumberedPath(path_, journal::kSetAsidePrefix, 1));
  ASSERT_OK(aside.Load());
  EXPECT_THAT(Payloads(Must(aside.Read(TxId(1), TxId(2)))), ElementsAre("one", "two"));
}

TEST_F(DiskStorageTest, RepairsThatFailUseUpNoPlaces) {
  disk_.SetSyncsFail(true);
  for (int i = 0; i < 6; ++i) {
    EXPECT_FAILS(storage_->Reset(record_, Remains::kSetAside), Code::kIo, "syncing");
  }
  disk_.SetSyncsFail(false);
  ASSERT_OK(storage_->Reset(record_, Remains::kSetAside));
  // As if that had failed at its last step.
  ASSERT_OK(disk_.Remove(path_ + "/voter"));
  ASSERT_OK(storage_->Reset(record_, Remains::kSetAside));
  EXPECT_THAT(SetAside(), ElementsAre(1));
}

TEST_F(DiskStorageTest, WhatIsSetAsideIsBoundedAndStaysUntilARepairEnds) {
  for (std::size_t i = 0; i < journal::kMaxSetAside; ++i) {
    ASSERT_OK(storage_->Reset(record_, Remains::kSetAside));
  }
  EXPECT_FAILS(storage_->Reset(record_, Remains::kSetAside), Code::kIo, "4 copies set aside");
  ASSERT_OK(storage_->Load());
  ASSERT_OK(storage_->Save(record_));
  EXPECT_THAT(SetAside(), ElementsAre(1, 2, 3, 4));

  record_.mutable_membership()->add_seats()->set_voter_id(record_.voter_id());
  ASSERT_OK(storage_->Save(record_));
  EXPECT_THAT(SetAside(), ElementsAre(4));
}

}  // namespace
}  // namespace weft::test
