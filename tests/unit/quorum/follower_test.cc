#include "unit/quorum/rig.h"

namespace weft::test {
namespace {

using namespace std::chrono_literals;
using quorum::Ending;
using quorum::Request;
using quorum::Stance;
using testing::ElementsAre;
using testing::HasSubstr;

class FollowerTest : public QuorumRig {
 protected:
  Duration UntilLevel(const NameNode& follower) {
    return RunUntil([&] { return follower.applied == writer_.applied; });
  }
  // What becomes of a candidate that starts from `applied` once the lease is free.
  quorum::Ended EndingFrom(Position applied) {
    writer_.core->Resign({});
    const NameNode& candidate = Start("candidate", Stance::kCandidate, applied);
    RunUntil([&] { return candidate.ended.has_value(); });
    EXPECT_EQ(Node("a").storage.record().promised_epoch(), 1);
    return *candidate.ended;
  }

  NameNode& writer_ = Elect("writer");
};

// HDFS-16659
TEST_F(FollowerTest, AVoterThatMissedEditsAndASlowOneDoNotStallIt) {
  NameNode& follower = Start("follower", Stance::kFollower);
  Run(200ms);
  follower.paused = true;
  writer_.cut_from = {"a"};
  for (int i = 0; i < 20; ++i) Commit(writer_, "edit");
  Run(200ms);
  Node("b").log_delay = 10s;
  follower.paused = false;
  EXPECT_LT(UntilLevel(follower), 300ms);
  EXPECT_EQ(follower.replayed.size(), 20);
}

TEST_F(FollowerTest, ReadsAroundARottenCopy) {
  Commit(writer_, "edit");
  writer_.core->Resign({});
  Node("a").storage.Rot();
  NameNode& follower = Start("follower", Stance::kFollower);
  EXPECT_LT(UntilLevel(follower), 20ms);
}

TEST_F(FollowerTest, OnlyAnObserverCostsTheWriterRequests) {
  const auto renewals_in_a_busy_second = [&] {
    Run(1500ms);
    const int before = sent_[Request::kRenew];
    for (int i = 0; i < 100; ++i) {
      Must(writer_.core->Append("edit"));
      Run(10ms);
    }
    return sent_[Request::kRenew] - before;
  };
  NameNode& follower = Start("follower", Stance::kFollower);
  EXPECT_EQ(renewals_in_a_busy_second(), 30);
  EXPECT_LT(UntilLevel(follower), 250ms);

  follower.core->SetStance(Stance::kObserver);
  EXPECT_GE(renewals_in_a_busy_second(), 300);
  Commit(writer_, "prompt");
  EXPECT_LT(UntilLevel(follower), 5ms);

  follower.core->SetStance(Stance::kFollower);
  EXPECT_EQ(renewals_in_a_busy_second(), 30);
}

TEST_F(FollowerTest, ALaggingVoterDoesNotHoldAnObserverBack) {
  writer_.cut_from = {"a"};
  NameNode& observer = Start("observer", Stance::kObserver);
  Run(500ms);
  for (int i = 0; i < 50; ++i) {
    Commit(writer_, "edit");
    EXPECT_LT(UntilLevel(observer), 6ms);
  }
}

TEST_F(FollowerTest, APurgedPositionEndsTheRunAndTakesNoEpoch) {
  Commit(writer_, "one");
  Commit(writer_, "two");
  writer_.core->Purge(writer_.applied.txid);
  Run(10ms);
  const quorum::Ended ended = EndingFrom(At(1, 1));
  EXPECT_EQ(ended.ending, Ending::kPurged);
  EXPECT_THAT(ended.cause.message(), HasSubstr("purged through txid 2"));
  EXPECT_THAT(Elect("flushed", At(1, 2)).replayed, ElementsAre("two"));
}

TEST_F(FollowerTest, APositionAheadOfOrApartFromTheJournalEndsTheRunAndTakesNoEpoch) {
  Commit(writer_, "one");
  for (const Position applied : {At(1, 3), At(2, 2), At(2, 1), At(2, 9)}) {
    const quorum::Ended ended = EndingFrom(applied);
    EXPECT_EQ(ended.ending, Ending::kFailed);
    EXPECT_THAT(ended.cause.message(), HasSubstr("reaches txid 2 of epoch 1"));
  }
}

TEST_F(FollowerTest, AnEntryThatALostVoterPassedOnIsNotTakenForGone) {
  writer_.cut_from = {"c"};
  Commit(writer_, "on a and b");
  SetDown({"a", "b", "c"});
  Node("b").storage.CutLastBatch(true);
  Restart("b");
  writer_.cut_from = {"b", "c"};
  SetDown({"a"});
  NameNode& follower = Start("follower", Stance::kFollower, writer_.applied);
  Run(1500ms);
  // Its view of "b" grows old, while "b" is mended and "a" is lost.
  follower.paused = true;
  SetDown({});
  writer_.cut_from = {"c"};
  RunUntil([&] { return !Node("b").storage.record().has_cut(); });
  Wipe("a");
  Node("b").log_delay = 500ms;
  follower.paused = false;
  Run(1s);
  EXPECT_FALSE(follower.ended);
}

TEST_F(FollowerTest, TakesNothingFromACopyThatMissedAFormat) {
  Commit(writer_, "old");
  Run(200ms);
  writer_.core->Resign({});
  const MemoryStorage old = Node("a").storage;
  Format({"a", "b", "c"});
  Node("a").storage = old;
  Restart("a");
  Node("b").log_delay = Node("c").log_delay = 20ms;
  NameNode& next = Elect("next");
  Commit(next, "new");
  EXPECT_THAT(next.replayed, ElementsAre());
  EXPECT_THAT(Node("a").storage.AllPayloads(), ElementsAre("old"));
  EXPECT_THAT(next.core->fault(0)->message(), HasSubstr("formatted another time"));
}

}  // namespace
}  // namespace weft::test
