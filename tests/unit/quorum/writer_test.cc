#include "quorum/writer.h"

#include <deque>
#include <set>

#include "support/results.h"
#include "unit/quorum/memory_storage.h"

namespace weft::test {
namespace {

using testing::ElementsAre;

// Three voters behind a network that is perfect, but for the voters that are down.
class WriterTest : public testing::Test {
 protected:
  WriterTest() {
    for (const char* id : {"a", "b", "c"}) voters_.emplace_back(id);
    NewTerm();
  }

  void NewTerm(TxId applied = TxId()) {
    writer_ =
        std::make_unique<quorum::Writer>(quorum::Writer::Options{.voters = {"a", "b", "c"},
                                                                 .cluster_id = kCluster,
                                                                 .writer_id = ++terms_,
                                                                 .applied = applied,
                                                                 .max_uncommitted_bytes = 1000});
    replayed_.clear();
    elected_ = false;
    ended_.reset();
    Settle();
  }

  void Step(std::size_t voter) {
    if (!writer_->HasRequest(voter)) return;
    const quorum::Request request = writer_->TakeRequest(voter);
    writer_->OnResponse(voter, down_.contains(voter) ? Fail(Code::kUnreachable, "down")
                                                     : quorum::Vote(voters_[voter], request));
  }

  void Settle() {
    for (int round = 0; round < 100; ++round) {
      for (std::size_t voter = 0; voter < voters_.size(); ++voter) Step(voter);
      while (writer_->HasEvent()) Note(writer_->TakeEvent());
      if (round % 5 == 0) writer_->Tick();
    }
  }

  void Note(const quorum::Event& event) {
    if (const auto* replayed = std::get_if<quorum::Replayed>(&event)) {
      for (const std::string& payload : Payloads(replayed->batch)) {
        if (!payload.empty()) replayed_.push_back(payload);
      }
    } else if (const auto* elected = std::get_if<quorum::Elected>(&event)) {
      elected_ = true;
      last_ = committed_ = elected->last;
    } else if (const auto* committed = std::get_if<quorum::Committed>(&event)) {
      committed_ = committed->txid;
    } else {
      ended_ = std::get<quorum::Ended>(event);
    }
  }

  void Write(const std::string& payload) {
    last_ = last_.Next();
    Must(writer_->Append(last_, payload));
    Settle();
  }

  std::deque<MemoryStorage> voters_;
  std::set<std::size_t> down_;
  std::unique_ptr<quorum::Writer> writer_;
  std::uint64_t terms_ = 0;
  std::vector<std::string> replayed_;
  bool elected_ = false;
  std::optional<quorum::Ended> ended_;
  TxId last_;
  TxId committed_;
};

TEST_F(WriterTest, WaitsForTheOtherHolderOfABatchThatRotted) {
  down_ = {2};
  Write("acknowledged");
  ASSERT_EQ(committed_, last_);
  voters_[1].CutLastBatch(true);

  down_ = {0};
  NewTerm();
  EXPECT_FALSE(elected_);
  EXPECT_FAILS(writer_->CheckAvailable(), Code::kRetryLater, "b: it cut an unreadable last batch");

  down_ = {};
  Settle();
  EXPECT_THAT(replayed_, ElementsAre("acknowledged"));
  EXPECT_FALSE(voters_[1].record().has_cut());
}

TEST_F(WriterTest, DoesNotWaitWhenAVoterInReachHasWhatWasCut) {
  Write("acknowledged");
  voters_[1].CutLastBatch(true);
  down_ = {0};
  NewTerm();
  EXPECT_TRUE(elected_);
  EXPECT_THAT(replayed_, ElementsAre("acknowledged"));
}

TEST_F(WriterTest, DropsABatchThatEveryVoterTore) {
  Write("kept");
  Write("torn");
  for (MemoryStorage& voter : voters_) voter.CutLastBatch(false);
  NewTerm();
  EXPECT_TRUE(elected_);
  EXPECT_THAT(replayed_, ElementsAre("kept"));
}

TEST_F(WriterTest, ReadsAroundAVoterWhoseCopyIsRotten) {
  Write("entry");
  voters_[0].SetUnreadable(true);
  NewTerm();
  EXPECT_THAT(replayed_, ElementsAre("entry"));
}

TEST_F(WriterTest, NamesAFullDiskAndResumes) {
  voters_[0].SetFull(true);
  Write("on two");
  EXPECT_OK(writer_->CheckAvailable());

  voters_[1].SetFull(true);
  Write("on one");
  EXPECT_LT(committed_, last_);
  // The cause must hold through every retry, or writes would be let in between them.
  for (int retry = 0; retry < 4; ++retry) {
    writer_->Tick();
    Step(1);
    EXPECT_FAILS(writer_->CheckAvailable(), Code::kNoSpace, "b: the disk is full");
  }

  voters_[0].SetFull(false);
  Settle();
  EXPECT_EQ(committed_, last_);
  EXPECT_OK(writer_->CheckAvailable());
}

TEST_F(WriterTest, BoundsWhatWaitsToCommit) {
  down_ = {0, 1};
  Write(std::string(600, 'x'));
  EXPECT_FAILS(writer_->Append(last_.Next(), std::string(600, 'y')), Code::kRetryLater, "wait");
  down_ = {};
  Settle();
  Write(std::string(600, 'y'));
  EXPECT_EQ(committed_, last_);
}

TEST_F(WriterTest, CountsAVoterUnderTwoNamesOnce) {
  voters_[1] = MemoryStorage("a");
  down_ = {2};
  NewTerm();
  EXPECT_FALSE(elected_);
  EXPECT_FAILS(writer_->CheckAvailable(), Code::kRetryLater, "under another address");
}

TEST_F(WriterTest, DoesNotCountAVoterThatWasFormattedAnew) {
  voters_[1] = MemoryStorage("reborn");
  down_ = {2};
  Write("entry");
  EXPECT_LT(committed_, last_);
  EXPECT_FAILS(writer_->CheckAvailable(), Code::kRetryLater, "formatted anew");
}

TEST_F(WriterTest, RefusesToContinueFromOutsideTheLog) {
  Write("one");
  Write("two");
  writer_->Purge(last_);
  Settle();
  for (const TxId applied : {TxId(1), TxId(4)}) {
    NewTerm(applied);
    const quorum::Ended ended = ended_.value_or(quorum::Ended{Fail(Code::kIo, "it went on")});
    EXPECT_FALSE(ended.deposed);
    EXPECT_THAT(ended.cause.message(),
                testing::HasSubstr("purged through txid 2 and ends at txid 3"));
  }
}

}  // namespace
}  // namespace weft::test
