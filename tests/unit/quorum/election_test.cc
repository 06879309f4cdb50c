#include "unit/quorum/rig.h"

namespace weft::test {
namespace {

using namespace std::chrono_literals;
using quorum::Ending;
using quorum::Request;
using quorum::Stance;
using testing::ElementsAre;

class ElectionTest : public QuorumRig {
 protected:
  std::uint64_t Promised(const std::string& address) {
    return Node(address).storage.record().promised_epoch();
  }
  Duration UntilElected(const NameNode& namenode) {
    return RunUntil([&] { return namenode.epoch.has_value(); });
  }
};

TEST_F(ElectionTest, AFreshJournalElectsAtOnceAfterItsBase) {
  Format({"a", "b", "c"}, At(4, 90), Epoch(7));
  NameNode& first = Start("first", Stance::kCandidate, At(4, 90));
  EXPECT_LT(UntilElected(first), 10ms);
  EXPECT_EQ(first.applied, At(8, 91));
  EXPECT_TRUE(first.HoldsLease(clock_.Now()));
  EXPECT_EQ(Must(first.core->Append("edit")), TxId(92));
}

TEST_F(ElectionTest, WithoutLeasesARestartDelaysNothing) {
  options_.addresses = {"a"};
  options_.lease = {};
  Format({"a"});
  NameNode& first = Elect("first");
  Commit(first, "edit");
  first.core->Abort(Fail(Code::kIo, "stop"));
  Restart("a");
  NameNode& second = Start("second");
  EXPECT_LT(UntilElected(second), 10ms);
  EXPECT_THAT(second.replayed, ElementsAre("edit"));
  EXPECT_EQ(second.core->LeaseEnd(), Instant::max());
  EXPECT_EQ(sent_[Request::kRenew] + sent_[Request::kRelease], 0);
}

TEST_F(ElectionTest, APausedWriterIsReplacedAfterOneLeaseAndLearnsOfIt) {
  NameNode& first = Elect("first");
  NameNode& second = Start("second");
  Commit(first, "edit");
  Run(3s);
  first.paused = true;
  const Duration took = UntilElected(second);
  EXPECT_GT(took, 900ms);
  EXPECT_LT(took, 1100ms);
  EXPECT_THAT(second.replayed, ElementsAre("edit"));

  first.paused = false;
  EXPECT_LT(RunUntil([&] { return first.ended.has_value(); }), 10ms);
  EXPECT_EQ(first.ended->ending, Ending::kDeposed);
  EXPECT_FAILS(first.core->Append("late"), Code::kStandby, "not the journal's writer");
}

TEST_F(ElectionTest, AWriterThatIsHeardButCannotHearLetsGo) {
  NameNode& first = Elect("first");
  NameNode& second = Start("second");
  first.deaf_to = {"a", "b", "c"};
  EXPECT_LT(UntilElected(second), 1500ms);
}

TEST_F(ElectionTest, AWriterThatReachesAMinorityLetsGoOfIt) {
  NameNode& first = Elect("first");
  NameNode& second = Start("second");
  SetDown({"c"});
  first.cut_from = {"b"};
  EXPECT_LT(UntilElected(second), 1500ms);
}

TEST_F(ElectionTest, TheLeaseCountsFromTheRequestAndEndsEarly) {
  NameNode& first = Elect("first");
  const int renewals = sent_[Request::kRenew];
  RunUntil([&] { return sent_[Request::kRenew] > renewals; });
  const Instant sent = clock_.Now() - 1ms;
  EXPECT_EQ(first.core->LeaseEnd(), sent + 900ms);
}

TEST_F(ElectionTest, SlowDisksDoNotCostTheLease) {
  NameNode& first = Elect("first");
  Start("second");
  for (const char* address : {"a", "b", "c"}) Node(address).log_delay = 5s;
  const TxId txid = Must(first.core->Append("edit"));
  RunUntil([&] { return first.applied.txid == txid || !first.HoldsLease(clock_.Now()); });
  EXPECT_EQ(first.applied.txid, txid);
}

TEST_F(ElectionTest, DisksSlowerThanALeaseStillElect) {
  for (const char* address : {"a", "b", "c"}) Node(address).log_delay = 2500ms;
  Commit(Elect("first"), "edit");
}

TEST_F(ElectionTest, AWriterOutlastsTheRestartOfEveryJournalNode) {
  NameNode& first = Elect("first");
  NameNode& second = Start("second");
  SetDown({"a", "b", "c"});
  Run(5s);
  EXPECT_FALSE(first.HoldsLease(clock_.Now()));
  EXPECT_FAILS(first.core->CheckAvailable(), Code::kRetryLater, "a: it is down");
  EXPECT_FAILS(second.core->CheckAvailable(), Code::kRetryLater, "a: it is down");
  for (const char* address : {"a", "b", "c"}) Restart(address);
  SetDown({});
  Commit(first, "edit");
  Run(2s);
  EXPECT_TRUE(first.HoldsLease(clock_.Now()));
  EXPECT_EQ(first.epoch, Epoch(1));
}

TEST_F(ElectionTest, ACutOffCandidateTakesNoEpoch) {
  NameNode& first = Elect("first");
  first.cut_from = {"c"};
  NameNode& second = Start("second");
  second.cut_from = {"a"};
  Run(5s);
  EXPECT_EQ(Promised("c"), 1);
  EXPECT_TRUE(first.HoldsLease(clock_.Now()));
}

TEST_F(ElectionTest, AWriterWinsBackAVoterFromAFailedBid) {
  SetDown({"c"});
  NameNode& first = Elect("first");
  Request bid = PromiseRequest(9);
  Must(Node("c").voter->Handle(bid));
  SetDown({});
  Run(500ms);
  SetDown({"a"});
  Commit(first, "edit");
  EXPECT_EQ(first.epoch, Epoch(1));
  EXPECT_THAT(Node("c").storage.AllPayloads(), ElementsAre("edit"));

  first.paused = true;
  NameNode& second = Elect("second");
  EXPECT_EQ(second.epoch, Epoch(10));
  EXPECT_THAT(second.replayed, ElementsAre("edit"));
}

TEST_F(ElectionTest, ASplitVoteResolvesInTensOfMilliseconds) {
  Node("c").log_delay = 1h;
  NameNode& first = Start("first");
  NameNode& second = Start("second");
  RunUntil([&] { return sent_[Request::kPoll] == 6; });
  first.cut_from = {"b"};
  Run(1ms);
  first.cut_from = {};
  ASSERT_NE(Node("a").storage.record().promised_writer_id(),
            Node("b").storage.record().promised_writer_id());
  EXPECT_LT(RunUntil([&] { return first.epoch || second.epoch; }), 100ms);
}

TEST_F(ElectionTest, ResigningHandsOverToTheSuccessorAtOnce) {
  NameNode& first = Elect("first");
  NameNode& rival = Start("rival");
  NameNode& heir = Start("heir", Stance::kFollower);
  Commit(first, "edit");
  first.core->Resign("heir");
  EXPECT_FALSE(first.HoldsLease(clock_.Now()));
  EXPECT_TRUE(first.core->IsReleasing());
  Run(500ms);
  EXPECT_FALSE(first.core->IsReleasing());
  EXPECT_FALSE(rival.epoch);

  heir.core->SetStance(Stance::kCandidate);
  EXPECT_LT(UntilElected(heir), 15ms);
  EXPECT_THAT(heir.replayed, ElementsAre("edit"));
}

TEST_F(ElectionTest, AnAbsentSuccessorHoldsOthersUpForOneLease) {
  NameNode& first = Elect("first");
  NameNode& rival = Start("rival");
  first.core->Resign("absent");
  EXPECT_LT(UntilElected(rival), 1100ms);
  rival.core->Resign({});
  EXPECT_LT(UntilElected(Start("any")), 15ms);
}

TEST_F(ElectionTest, OnlyACandidateIsElected) {
  Start("follower", Stance::kFollower);
  Start("observer", Stance::kObserver);
  Run(3s);
  EXPECT_EQ(Promised("a"), 0);
}

// HDFS-16689
TEST_F(ElectionTest, FailoverWithALaggingVoterAppliesOnlyWhatItCommits) {
  NameNode& first = Elect("first");
  first.cut_from = {"c"};
  Commit(first, "on a and b");
  first.cut_from = {"b", "c"};
  Must(first.core->Append("on a alone"));
  NameNode& second = Start("second", Stance::kFollower);
  Run(500ms);
  ASSERT_THAT(Node("a").storage.AllPayloads(), ElementsAre("on a and b", "on a alone"));
  EXPECT_THAT(second.replayed, ElementsAre("on a and b"));

  first.paused = true;
  SetDown({"a"});
  second.core->SetStance(Stance::kCandidate);
  UntilElected(second);
  SetDown({});
  Commit(second, "next");
  Run(1s);
  EXPECT_THAT(second.replayed, ElementsAre("on a and b"));
  for (const char* address : {"a", "b", "c"}) {
    EXPECT_THAT(Node(address).storage.AllPayloads(), ElementsAre("on a and b", "next"));
  }
}

}  // namespace
}  // namespace weft::test
