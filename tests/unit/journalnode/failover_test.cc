// Leases, elections and following, on real JournalNodes.

#include "support/pattern.h"
#include "unit/journalnode/journal_nodes.h"

namespace weft::test {
namespace {

using journal::Stance;
using testing::ElementsAre;

class FailoverTest : public QuorumTest {
 protected:
  // Watches for longer than two leases.
  static bool KeepsLease(TestWriter& writer) {
    return !Eventually([&] { return !writer.journal().HoldsLease(); }, std::chrono::seconds(2));
  }

  // With it, whatever waited out a lease or a request would miss Eventually's limit.
  void UseLongestLease() {
    Must(config_.Set("weft.journal.lease", "60s"));
    Must(config_.Set("dfs.qjournal.write-txns.timeout.ms", "60s"));
  }
  static bool SoonServes(const TestWriter& writer) {
    return Eventually([&] { return writer.serving(); }, std::chrono::seconds(20));
  }
};

TEST_F(FailoverTest, FollowersAndObserversSeeWhatIsCommitted) {
  TestWriter writer(config_);
  writer.Commit("early");
  const TestWriter follower(config_, {.stance = Stance::kFollower});
  const TestWriter observer(config_, {.stance = Stance::kObserver});
  const TestWriter candidate(config_);
  const std::string largest = Pattern(journal::kMaxPayloadBytes);
  writer.Commit(largest);
  writer.Commit("last");
  for (const TestWriter* other : {&follower, &observer, &candidate}) {
    EXPECT_TRUE(other->Sees({"early", largest, "last"}));
    EXPECT_FALSE(other->serving());
  }
}

TEST_F(FailoverTest, TheLeaseOutlastsStalledDisks) {
  TestWriter writer(config_);
  writer.Commit("before");
  const TestWriter rival(config_);
  for (TestJournalNode& node : nodes_) node.disk().SetSyncsStall(true);
  writer.Append("during");
  EXPECT_TRUE(KeepsLease(writer));
  EXPECT_FALSE(writer.AllCommitted());
  for (TestJournalNode& node : nodes_) node.disk().SetSyncsStall(false);
  writer.Commit("after");
  EXPECT_TRUE(rival.Sees({"before", "during", "after"}));
}

TEST_F(FailoverTest, TheLeaseAndAppendsOutlastAStalledListener) {
  TestWriter writer(config_);
  writer.Commit("before");
  const TestWriter rival(config_);
  auto stall = writer.Stall();
  writer.Append("stalls");
  EXPECT_TRUE(KeepsLease(writer));
  writer.Append("goes on");
  EXPECT_TRUE(rival.Sees({"before", "stalls", "goes on"}));
  stall.unlock();
  writer.Commit("after");
}

TEST_F(FailoverTest, ResigningHandsOverToTheSuccessorAtOnce) {
  UseLongestLease();
  TestWriter first(config_, {.name = "first"});
  first.Commit("one");
  const TestWriter bystander(config_, {.name = "bystander"});
  TestWriter heir(config_, {.name = "heir"});
  first.journal().Resign("heir");
  EXPECT_FALSE(first.journal().HoldsLease());
  EXPECT_FAILS(first.journal().Append("late"), Code::kStandby, "writer");
  EXPECT_FAILS(first.Ending(), Code::kStandby, "resigned");
  EXPECT_EQ(first.ended_as(), journal::Ending::kDeposed);

  ASSERT_TRUE(SoonServes(heir));
  heir.Commit("two");
  first.NewTerm(first.position());
  EXPECT_TRUE(first.Sees({"two"}));
  EXPECT_TRUE(bystander.Sees({"one", "two"}));
}

TEST_F(FailoverTest, AHungJournalNodeDelaysNoElectionAndNoFollower) {
  UseLongestLease();
  nodes_[0].Hang();
  auto first = std::make_unique<TestWriter>(config_);
  ASSERT_TRUE(SoonServes(*first));
  first->Commit("one");
  TestWriter second(config_);
  EXPECT_TRUE(Eventually([&] { return !second.seen().empty(); }, std::chrono::seconds(20)));
  first.reset();
  EXPECT_TRUE(SoonServes(second));
}

TEST_F(FailoverTest, APausedWriterIsReplacedAndWakesWithoutItsLease) {
  // While its clock stands still it sends no renewal.
  ManualClock clock;
  TestWriter paused(config_, {.clock = &clock});
  ASSERT_TRUE(Eventually([&] {
    clock.Advance(std::chrono::milliseconds(5));
    return paused.serving();
  }));

  TestWriter new_writer(config_);
  new_writer.Commit("entry");
  clock.Advance(quorum::kDefaultLease);
  EXPECT_FALSE(paused.journal().HoldsLease());
  EXPECT_FALSE(paused.Ending());
  EXPECT_EQ(paused.ended_as(), journal::Ending::kDeposed);
}

// HDFS-16689.
TEST_F(FailoverTest, APromotionWhileAJournalNodeLagsAppliesOnlyWhatAMajorityHolds) {
  auto first = std::make_unique<TestWriter>(config_);
  first->Commit("everywhere");
  ASSERT_TRUE(Reaches(0, first->committed()));
  nodes_[0].Stop();
  first->Commit("missed");
  nodes_[1].Stop();
  first->Append("minority");
  ASSERT_TRUE(Reaches(2, first->committed().Next()));
  first.reset();

  nodes_[0].Start();
  TestWriter second(config_, {.stance = Stance::kFollower});
  EXPECT_TRUE(second.Sees({"everywhere", "missed"}));
  nodes_[2].Stop();
  nodes_[1].Start();
  second.journal().SetStance(Stance::kCandidate);
  EXPECT_THAT(second.Replayed(), ElementsAre("everywhere", "missed"));
  second.Commit("next");
  EXPECT_TRUE(Reaches(0, second.committed()));
}

// HDFS-16659.
TEST_F(FailoverTest, FollowingGoesOnWhileOneJournalNodeMissedEditsAndAnotherIsSlow) {
  {
    TestWriter writer(config_);
    writer.Commit("everywhere");
    nodes_[0].Stop();
    writer.Commit("missed");
  }
  nodes_[0].Start();
  nodes_[1].Hang();
  EXPECT_TRUE(TestWriter(config_, {.stance = Stance::kFollower}).Sees({"everywhere", "missed"}));
}

class FiveVotersTest : public QuorumTest {
 protected:
  FiveVotersTest() : QuorumTest(5) {}
};

TEST_F(FiveVotersTest, SurviveTheLossOfTwoAndTheWriter) {
  auto first = std::make_unique<TestWriter>(config_);
  first->Commit("five");
  TestWriter second(config_);
  nodes_[0].Hang();
  nodes_[3].Stop();
  first->Commit("three");
  first.reset();
  EXPECT_THAT(second.Replayed(), ElementsAre("five", "three"));
  second.Commit("next");

  nodes_[4].Stop();
  second.Append("two");
  EXPECT_TRUE(second.StallsOn(Code::kRetryLater, nodes_[4].address().ToString()));
  EXPECT_FALSE(second.AllCommitted());
  nodes_[3].Start();
  second.Commit("three again");
}

}  // namespace
}  // namespace weft::test
