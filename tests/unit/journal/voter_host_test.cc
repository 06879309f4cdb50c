#include "journal/voter_host.h"

#include "ec/checksum.h"
#include "journal/segment.h"
#include "support/faulty_disk.h"
#include "support/temp_dir.h"
#include "unit/journal/files.h"
#include "unit/quorum/batches.h"

namespace weft::test {
namespace {

class VoterHostTest : public testing::Test {
 protected:
  VoterHostTest() {
    Restart();
    quorum::Request format;
    format.set_cluster_id(kCluster);
    format.mutable_format();
    Must(host_->Handle(format));
    Must(host_->Handle(PromiseRequest(4)));
    Must(host_->Handle(AppendRequest(4, MakeBatch({}, 4, {"one"}))));
    Must(host_->Handle(AppendRequest(4, MakeBatch(At(4, 1), 4, {"two"}))));
  }

  void Restart() {
    host_.reset();
    host_ = std::make_unique<journal::VoterHost>(disk_, path_);
  }

  quorum::VoterRecord Record() { return Must(host_->Handle(PromiseRequest(0))).state().voter(); }

  TempDir directory_;
  const std::string path_ = directory_ / "journal";
  FaultyDisk disk_;
  std::unique_ptr<journal::VoterHost> host_;
};

TEST_F(VoterHostTest, KeepsItsPromiseAndIdentityThroughARestart) {
  const std::string identity = Record().voter_id();
  Restart();
  EXPECT_EQ(Record().voter_id(), identity);
  EXPECT_EQ(Must(host_->Handle(AppendRequest(3, {}))).outbid_by(), 4);
  EXPECT_THAT(disk_.Unsynced(), testing::IsEmpty());
}

TEST_F(VoterHostTest, ReportsACutUntilAWriterMakesUpForIt) {
  FlipBit(SegmentFile(path_, 1), (2 * journal::kSectorBytes) + 45);
  for (int restarts = 0; restarts < 2; ++restarts) {
    Restart();
    EXPECT_EQ(quorum::Position::From(Record().cut()), At(4, 2));
  }
  quorum::Request refill = AppendRequest(4, MakeBatch(At(4, 1), 4, {"two"}));
  refill.mutable_append()->set_reaches_end(true);
  ASSERT_OK(host_->Handle(refill));
  Restart();
  EXPECT_FALSE(Record().has_cut());
}

TEST_F(VoterHostTest, DoesNotVoteWithADamagedOrMissingRecord) {
  FlipBit(path_ + "/voter", 20);
  Restart();
  EXPECT_FAILS(host_->Handle(PromiseRequest(5)), Code::kChecksum, "voter has a damaged header");

  ASSERT_OK(disk_.Remove(path_ + "/voter"));
  Restart();
  EXPECT_FAILS(host_->Handle(PromiseRequest(5)), Code::kNotFound, "not formatted");
  quorum::Request inspect;
  inspect.mutable_inspect();
  EXPECT_TRUE(Must(host_->Handle(inspect)).inspection().holds_data());
}

TEST_F(VoterHostTest, RefusesANewerFormat) {
  std::string bytes = Contents(path_ + "/voter");
  bytes[11] = 2;
  bytes.resize(bytes.size() - ec::kCrcBytes);
  AppendBigEndian(ec::Crc32c(AsBytes(bytes)), bytes);
  SetContents(path_ + "/voter", bytes);
  Restart();
  EXPECT_FAILS(host_->Handle(PromiseRequest(5)), Code::kUnsupported, "format version 2");
}

}  // namespace
}  // namespace weft::test
