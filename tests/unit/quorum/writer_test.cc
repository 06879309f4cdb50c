#include "unit/quorum/rig.h"

namespace weft::test {
namespace {

using namespace std::chrono_literals;
using quorum::Lane;
using testing::ElementsAre;

class WriterTest : public QuorumRig {
 protected:
  WriterTest() {
    options_.max_uncommitted_bytes = 1000;
    options_.retained_bytes = 0;
    writer_ = &Elect("writer");
    Run(10ms);  // For the voter that the election did not wait for.
  }

  // Restarts all, so that nobody knows what is committed.
  NameNode& StartAfterCrash() {
    writer_->paused = true;
    for (const char* address : {"a", "b", "c"}) Restart(address);
    NameNode& next = Start("next");
    Run(2s);
    return next;
  }

  NameNode* writer_ = nullptr;
};

TEST_F(WriterTest, WaitsForTheOtherHolderOfABatchThatRotted) {
  SetDown({"c"});
  Commit(*writer_, "acknowledged");
  Node("b").storage.CutLastBatch(true);
  SetDown({"a"});
  NameNode& next = StartAfterCrash();
  EXPECT_EQ(Node("c").storage.record().promised_epoch(), 1);
  EXPECT_FAILS(next.core->CheckAvailable(), Code::kRetryLater, "b: it cut an unreadable last");

  SetDown({});
  Run(2s);
  EXPECT_THAT(next.replayed, ElementsAre("acknowledged"));
  EXPECT_FALSE(Node("b").storage.record().has_cut());
}

TEST_F(WriterTest, DoesNotWaitWhenAVoterInReachHasWhatWasCut) {
  Commit(*writer_, "acknowledged");
  ASSERT_THAT(Node("c").storage.AllPayloads(), ElementsAre("acknowledged"));
  Node("b").storage.CutLastBatch(true);
  SetDown({"a"});
  NameNode& next = StartAfterCrash();
  EXPECT_OK(next.core->CheckAvailable());
  EXPECT_TRUE(next.epoch);
  EXPECT_THAT(next.replayed, ElementsAre("acknowledged"));
}

TEST_F(WriterTest, WaitsForTheOtherHolderWhenACutIsOfUnknownExtent) {
  Commit(*writer_, "on all");
  SetDown({"c"});
  Commit(*writer_, "on a and b");
  Node("b").storage.CutLastBatch(false);
  SetDown({"a"});
  NameNode& next = StartAfterCrash();
  EXPECT_FALSE(next.epoch);

  SetDown({});
  Run(2s);
  EXPECT_THAT(next.replayed, ElementsAre("on all", "on a and b"));
}

TEST_F(WriterTest, DropsABatchThatNoVoterHasLeft) {
  Commit(*writer_, "kept");
  Commit(*writer_, "torn");
  Wipe("a");
  for (const char* address : {"b", "c"}) Node(address).storage.CutLastBatch(false);
  NameNode& next = StartAfterCrash();
  EXPECT_TRUE(next.epoch);
  EXPECT_THAT(next.replayed, ElementsAre("kept"));
}

TEST_F(WriterTest, ReplaysAroundARottenCopy) {
  Commit(*writer_, "entry");
  Node("a").storage.Rot();
  EXPECT_THAT(StartAfterCrash().replayed, ElementsAre("entry"));
}

TEST_F(WriterTest, GivesUpATailThatOnlyARottenCopyHas) {
  Commit(*writer_, "committed");
  writer_->cut_from = {"b", "c"};
  Must(writer_->core->Append("on a alone"));
  Run(5ms);
  Node("a").storage.Rot();
  SetDown({"c"});
  NameNode& next = StartAfterCrash();
  EXPECT_FAILS(next.core->CheckAvailable(), Code::kRetryLater, "a: its copy of the next entries");

  Node("c").log_delay = 20ms;
  SetDown({});
  Run(2s);
  EXPECT_EQ(next.epoch, Epoch(3));
  EXPECT_THAT(next.replayed, ElementsAre("committed"));
}

TEST_F(WriterTest, NamesAFullDiskAndResumes) {
  Node("a").storage.SetFull(true);
  Commit(*writer_, "on two");
  EXPECT_OK(writer_->core->CheckAvailable());

  Node("b").storage.SetFull(true);
  const TxId txid = Must(writer_->core->Append("on one"));
  Run(5ms);
  // The cause must hold through every retry, or writes would be let in between them.
  for (int step = 0; step < 500; ++step) {
    Run(1ms);
    EXPECT_FAILS(writer_->core->CheckAvailable(), Code::kNoSpace, "b: the disk is full");
  }
  EXPECT_LT(writer_->applied.txid, txid);

  Node("a").storage.SetFull(false);
  RunUntil([&] { return writer_->applied.txid == txid; });
  EXPECT_OK(writer_->core->CheckAvailable());
}

TEST_F(WriterTest, ACandidateNamesFullDisksAndIsElectedOnceTheyHaveRoom) {
  for (const char* address : {"a", "b"}) Node(address).storage.SetFull(true);
  NameNode& next = StartAfterCrash();
  for (int step = 0; step < 500; ++step) {
    Run(1ms);
    EXPECT_FAILS(next.core->CheckAvailable(), Code::kNoSpace, "a: the disk is full");
  }
  Node("a").storage.SetFull(false);
  EXPECT_LT(RunUntil([&] { return next.epoch.has_value(); }), 500ms);
}

TEST_F(WriterTest, BoundsWhatWaitsToCommit) {
  const TxId first = Must(writer_->core->Append(std::string(600, 'x')));
  EXPECT_FAILS(writer_->core->Append(std::string(600, 'y')), Code::kRetryLater, "wait");
  Run(5ms);
  EXPECT_EQ(Must(writer_->core->Append(std::string(600, 'y'))), first.Next());
}

TEST_F(WriterTest, SendsAPayloadWithoutCopyingIt) {
  std::string payload(600, 'x');
  const void* bytes = payload.data();
  Must(writer_->core->Append(std::move(payload)));
  std::vector<quorum::Outgoing> sent;
  sent.reserve(3);
  for (std::size_t peer = 0; peer < 3; ++peer) {
    sent.push_back(writer_->core->TakeRequest(peer, Lane::kLog));
  }
  writer_->core->Abort(Fail(Code::kIo, "the requests outlive the term"));
  for (const quorum::Outgoing& outgoing : sent) {
    const std::string& shared = outgoing.request().append().batch().entries(0).payload();
    EXPECT_EQ(shared.data(), bytes);
    EXPECT_EQ(shared, std::string(600, 'x'));
  }
}

}  // namespace
}  // namespace weft::test
