#include "repair_fixture.h"

namespace weft::namenode::test {
namespace {

using testing::AnyOf;
using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;
using testing::SizeIs;
using weft::test::Must;

class TrimmingTest : public RepairFixture {
 protected:
  Nodes Deleting() const {
    Nodes nodes;
    for (int i = 0; i < std::ssize(nodes_); ++i) {
      if (nodes_[i].session && !DoomedOn(i).empty()) nodes.push_back(i);
    }
    return nodes;
  }

  Job Verification() {
    std::vector<Job> jobs = Jobs();
    std::erase_if(jobs, [](const Job& job) { return !job.task.has_verify_replica(); });
    EXPECT_THAT(jobs, SizeIs(1));
    return jobs.at(0);
  }
};

TEST_F(TrimmingTest, ExcessGoesFromTheFullestNodeThatLeavesTwoRacks) {
  SetRacks({"/a", "/a", "/a", "/b"});
  Begin(4);
  SetRoom(3, kGiB);
  SetRoom(1, 2 * kGiB);
  const BlockRow row = Held({.replication = 3}, {0, 1, 2, 3});
  EXPECT_THAT(Deleting(), ElementsAre(1));
  EXPECT_THAT(UuidsIn(Locate(row)), testing::UnorderedElementsAre("dn0", "dn2", "dn3"));
  EXPECT_TRUE(Must(manager_->Inspect(row)).holders.at(1).excess);
  EXPECT_EQ(Heal(), 0);
}

TEST_F(TrimmingTest, DeletionUnderWayCountsHoweverLateItIs) {
  Begin(2);
  SetRoom(0, kGiB);
  const BlockRow row = Held({.replication = 1}, {0, 1});
  EXPECT_THAT(Deleting(), ElementsAre(0));
  SetRoom(1, kMiB);
  Wait(std::chrono::minutes(7));
  EXPECT_THAT(DoomedOn(0), ElementsAre(row.id, row.id));
  EXPECT_THAT(DoomedOn(1), IsEmpty());
}

TEST_F(TrimmingTest, LateDeletionIsNotRepeatedForWhatHasBecomeTheLastCopy) {
  Begin(3);
  SetRoom(0, kGiB);
  const BlockRow row = Held({.replication = 1}, {0, 1});
  EXPECT_THAT(Deleting(), ElementsAre(0));
  nodes_[1].Disconnect();
  OutwaitDeadInterval();
  EXPECT_THAT(DoomedOn(0), SizeIs(1));
  EXPECT_THAT(UuidsIn(Locate(row)), ElementsAre("dn0"));
  Refuse(Verification());
  EXPECT_THAT(OnlyJob().targets(), ElementsAre(Pair(0, 2)));
}

// Node 0 has not answered the deletion of a replica that is wanted again.
class RecallingTest : public TrimmingTest {
 protected:
  RecallingTest() {
    Begin(2);
    SetRoom(0, kGiB);
    row_ = Held({.replication = 1}, {0, 1});
    EXPECT_THAT(Deleting(), ElementsAre(0));
    Replicate(2);
    Wait(std::chrono::minutes(8));
  }

  void Replicate(int replication) {
    row_.layout.replication = replication;
    Commit(row_);
    manager_->CatchUp();
  }
  bool IsWhole() {
    manager_->CatchUp();
    return !Must(manager_->Inspect(row_)).low_redundancy;
  }

  BlockRow row_;
};

TEST_F(RecallingTest, ReplicaCountsAgainOnceItsDataNodeVouchesForIt) {
  Refuse(Verification());
  EXPECT_FALSE(IsWhole());
  EXPECT_THAT(Jobs(), IsEmpty());
  Wait(std::chrono::minutes(7));
  Answer(Verification());
  EXPECT_TRUE(IsWhole());
  EXPECT_EQ(Stats().fs.pending_deletion_blocks(), 0);
  EXPECT_THAT(DoomedOn(0), SizeIs(1));
}

TEST_F(RecallingTest, AnswerSaysNothingOfALaterDeletion) {
  const Job question = Verification();
  Replicate(1);
  EXPECT_THAT(DoomedOn(0), SizeIs(2));
  Replicate(2);
  Answer(question);
  EXPECT_FALSE(IsWhole());
}

TEST_F(TrimmingTest, OnlyFreshReportsOfNodesInServiceMakeAReplicaExcess) {
  Begin(5);
  BlockRow row = Held({.replication = 5}, {0, 1, 2, 3, 4});
  nodes_[1].Disconnect();
  nodes_[2].Register(*manager_);
  Decommission({3});
  Wait(std::chrono::minutes(1), /*silent=*/4);
  row.layout.replication = 1;
  Commit(row);
  EXPECT_THAT(Deleting(), IsEmpty());
  nodes_[2].ReportAll();
  EXPECT_THAT(Deleting(), ElementsAre(AnyOf(0, 2)));
}

TEST_F(TrimmingTest, NewActiveDeletesNoExcessBeforeBothHoldersHaveReported) {
  Begin(2);
  SetRoom(0, kGiB);
  Held({.replication = 1}, {0, 1});
  EXPECT_THAT(Deleting(), ElementsAre(0));
  Follow();
  SetRoom(1, kMiB);
  Activate();
  nodes_[1].ReportAll();
  EXPECT_THAT(DoomedOn(1), IsEmpty());
  nodes_[0].replicas.clear();
  nodes_[0].ReportAll();
  EXPECT_THAT(DoomedOn(1), IsEmpty());
}

TEST_F(TrimmingTest, NodeThatReturnsAfterARebuildLeavesOneOfEachIndex) {
  Begin(6);
  const BlockRow row = Held(Rs32(), {0, 1, 2, 3, 4});
  nodes_[2].Disconnect();
  OutwaitDeadInterval();
  EXPECT_EQ(Heal(), 1);
  nodes_[2].Join(*manager_);
  EXPECT_EQ(Heal(), 0);
  for (int index = 0; index < 5; ++index) EXPECT_THAT(HoldersOf(row, index), SizeIs(1));
}

// HDFS-16420.
TEST_F(TrimmingTest, CopiesOfOneIndexNeverCostAnotherItsOnlyOne) {
  Begin(9);
  BlockRow row;
  for (int node = 1; node < 5; ++node) SetRoom(node, kGiB);
  AtOnce([&] {
    row = Held(Rs32(), {0, 1, 2, 3, kNowhere});
    for (int node = 4; node < 9; ++node) nodes_[node].Store(row, 0, CrcAt(0));
  });
  EXPECT_THAT(Jobs(), IsEmpty());
  EXPECT_EQ(Heal(), 1);
  EXPECT_THAT(HoldersOf(row, 0), SizeIs(1));
  for (int index = 1; index < 4; ++index) EXPECT_THAT(HoldersOf(row, index), ElementsAre(index));
  EXPECT_THAT(HoldersOf(row, 4), SizeIs(1));
}

TEST_F(TrimmingTest, GroupThatCannotBeReadLosesNothing) {
  Begin(4);
  const BlockRow row = Held(Rs32(), {0, 1});
  nodes_[2].Store(row, 0, CrcAt(0));
  nodes_[3].Store(row, 1, 7);
  EXPECT_THAT(Deleting(), IsEmpty());
}

TEST_F(TrimmingTest, GroupKeepsTheCopiesThatSpreadItBest) {
  SetRacks({"/a", "/b", "/c", "/d", "/e", "/b", "/c"});
  Begin(7);
  SetRoom(0, kGiB);
  SetRoom(1, kGiB);
  BlockRow row;
  AtOnce([&] {
    row = Held(Rs32(), {0, 1, 2, 3, 4});
    nodes_[5].Store(row, 0, CrcAt(0));
    nodes_[6].Store(row, 1, CrcAt(1));
  });
  EXPECT_THAT(Deleting(), ElementsAre(5, 6));
}

TEST_F(TrimmingTest, ReplicasInOneRackAreSpreadOverTwo) {
  SetRacks({"/a", "/a", "/a", "/b"});
  Begin(3);
  const BlockRow row = Held({.replication = 3}, {0, 1, 2});
  EXPECT_THAT(Jobs(), IsEmpty());
  AtOnce([&] {
    nodes_.emplace_back(3).Join(*manager_);
    manager_->CatchUp();
    const BlockInspection before = Must(manager_->Inspect(row));
    EXPECT_TRUE(before.badly_placed);
    EXPECT_EQ(before.racks_wanted, 1);
  });
  EXPECT_THAT(Deleting(), IsEmpty());
  EXPECT_EQ(Heal(), 1);
  EXPECT_THAT(HoldersOf(row), testing::AllOf(SizeIs(3), Contains(3)));
  EXPECT_EQ(Stats().replicated.badly_distributed_blocks(), 0);
}

TEST_F(TrimmingTest, GroupIsEvenedOutOverRacksWithTheFewestMoves) {
  SetRacks({"/a", "/a", "/a", "/a", "/b", "/b", "/b", "/c"});
  Begin(8);
  const BlockRow row = Held(Rs32(), {0, 1, 2, 3, 4});
  EXPECT_EQ(Heal(), 2);
  std::map<std::string, int> by_rack;
  const hadoop::LocatedBlock located = Locate(row);
  for (const auto& location : located.locs()) ++by_rack[location.location()];
  EXPECT_THAT(by_rack, ElementsAre(Pair("/a", 2), Pair("/b", 2), Pair("/c", 1)));
}

TEST_F(TrimmingTest, TwoIndicesOnOneNodeAreParted) {
  SetRacks({"/a", "/a", "/a", "/b", "/a"});
  Begin(5);
  const BlockRow row = Held(Rs32(), {0, 1, 2, 3, 3});
  EXPECT_EQ(Heal(), 1);
  EXPECT_NE(HoldersOf(row, 3), HoldersOf(row, 4));
}

}  // namespace
}  // namespace weft::namenode::test
