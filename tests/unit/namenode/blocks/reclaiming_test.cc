#include "blocks_fixture.h"
#include "namenode/blocks/reclaimer.h"

namespace weft::namenode::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class ReclaimingTest : public BlocksFixture {
 protected:
  // The block as after a pipeline recovery; no node has the new stamp yet.
  BlockRow Restamp(BlockRow row, BlockState state = BlockState::kComplete) {
    row.stamp = catalog_.Issued().last_stamp.Next();
    row.state = state;
    Commit(row);
    return row;
  }
};

TEST_F(ReclaimingTest, DeletedBlockGoesFromEveryHolderAndNoOtherDoes) {
  Start(5);
  const BlockRow kept = StoredBlock(Rs32());
  const BlockRow row = StoredBlock(Rs32());
  Delete(row);
  EXPECT_EQ(Stats().striped.pending_deletion_blocks(), 5);
  const proto::DeleteReplicas command = nodes_[0].link->sent().back().delete_replicas();
  EXPECT_EQ(command.epoch(), 1);
  EXPECT_EQ(command.replicas(0).disk_id(), "DS-0");
  EXPECT_EQ(command.replicas(0).generation_stamp(), row.stamp.value());
  for (int i = 0; i < 5; ++i) {
    EXPECT_THAT(DoomedOn(i), ElementsAre(ec::InternalBlockId(row.id, i)));
    nodes_[i].Obey();
  }
  EXPECT_EQ(Stats().fs.pending_deletion_blocks(), 0);
  EXPECT_EQ(Locate(kept).locs_size(), 5);
}

TEST_F(ReclaimingTest, HintAloneDeletesNothing) {
  Start(1);
  Commit(StoredBlock({.replication = 1}));
  EXPECT_THAT(DoomedOn(0), IsEmpty());
}

TEST_F(ReclaimingTest, NodeThatWasDownLearnsFromItsReport) {
  Start(1);
  const BlockRow row = StoredBlock({.replication = 1});
  nodes_[0].Disconnect();
  Delete(row);
  nodes_[0].Join(*manager_);
  EXPECT_THAT(DoomedOn(0), ElementsAre(row.id));
}

TEST_F(ReclaimingTest, DeletionSurvivesANameNodeCrash) {
  Start(1);
  const BlockRow row = StoredBlock({.replication = 1});
  Open();
  catalog_.Remove(row.id);
  Activate();
  nodes_[0].Join(*manager_);
  EXPECT_THAT(DoomedOn(0), ElementsAre(row.id));
}

TEST_F(ReclaimingTest, ReplicaFinishedAfterTheDeleteGoesToo) {
  Start(1);
  const BlockRow row = NewBlock({.replication = 1});
  Delete(row);
  nodes_[0].Store(row);
  EXPECT_THAT(DoomedOn(0), ElementsAre(row.id));
}

TEST_F(ReclaimingTest, SafeModePutsDeletionsOff) {
  Start(1);
  const BlockRow row = StoredBlock({.replication = 1});
  manager_->EnterSafeMode();
  Delete(row);
  nodes_[0].ReportAll();
  EXPECT_THAT(DoomedOn(0), IsEmpty());
  ASSERT_OK(manager_->LeaveSafeMode());
  EXPECT_THAT(DoomedOn(0), ElementsAre(row.id));
}

TEST_F(ReclaimingTest, UnissuedIdsAndStampsAreKept) {
  Start(1);
  const BlockRow row = NewBlock({.replication = 1});
  Delete(row);
  nodes_[0].Change(Finalized(row.id.Next(), row.stamp, 1));
  nodes_[0].Change(Finalized(ec::kFirstGroupId, row.stamp, 1));
  nodes_[0].Change(Finalized(row.id, row.stamp.Next(), 1));
  EXPECT_THAT(DoomedOn(0), IsEmpty());
  EXPECT_FALSE(InSafeMode());
}

TEST_F(ReclaimingTest, UnreadableNamespaceIsNotTakenForAnEmptyOne) {
  Start(1);
  StoredBlock({.replication = 1});
  const BlockRow row = StoredBlock({.replication = 1});
  catalog_.SetUnreadable(true);
  nodes_[0].ReportAll();
  Delete(row);
  EXPECT_THAT(DoomedOn(0), IsEmpty());
  catalog_.SetUnreadable(false);
  Pass(std::chrono::minutes(1));
  Pass(std::chrono::minutes(1));
  EXPECT_THAT(DoomedOn(0), ElementsAre(row.id));
}

TEST_F(ReclaimingTest, StaleReplicaStaysUntilTheBlockIsCompleteAndHeld) {
  Start(2);
  BlockRow row = Restamp(StoredBlock({.replication = 2}));
  EXPECT_THAT(DoomedOn(0), IsEmpty());

  row = Restamp(row, BlockState::kUnderConstruction);
  nodes_[1].Store(row);
  EXPECT_THAT(DoomedOn(0), IsEmpty());

  row.state = BlockState::kComplete;
  Commit(row);
  EXPECT_THAT(DoomedOn(0), ElementsAre(row.id));
  EXPECT_THAT(DoomedOn(1), IsEmpty());
}

TEST_F(ReclaimingTest, StaleInternalBlockStaysUntilTheGroupIsReadableWithoutIt) {
  Start(5);
  const BlockRow row = Restamp(StoredBlock(Rs32()));
  nodes_[1].Store(row, 1);
  nodes_[2].Store(row, 2);
  nodes_[3].Store(row, 2);
  EXPECT_THAT(DoomedOn(0), IsEmpty());
  nodes_[4].Store(row, 4);
  EXPECT_THAT(DoomedOn(0), ElementsAre(row.id));
}

TEST_F(ReclaimingTest, RowsFromBeforeARestartJustifyNoDeletion) {
  Start(2);
  const BlockRow old = StoredBlock({.replication = 2});
  nodes_[0].Disconnect();
  const BlockRow row = Restamp(old);
  nodes_[1].Store(row);
  Restart();
  ASSERT_OK(manager_->LeaveSafeMode());
  nodes_[1].Register(*manager_);
  nodes_[0].Join(*manager_);
  EXPECT_THAT(DoomedOn(0), IsEmpty());
  nodes_[1].ReportAll();
  EXPECT_THAT(DoomedOn(0), ElementsAre(row.id));
}

TEST_F(ReclaimingTest, DiskThatIsReportingAnewJustifiesNoDeletion) {
  Start(2);
  const BlockRow old = StoredBlock({.replication = 2});
  nodes_[0].Disconnect();
  const BlockRow row = Restamp(old);
  nodes_[1].Store(row);
  proto::ReportSlice first;
  first.set_disk_id(nodes_[1].disk_id());
  ASSERT_OK(nodes_[1].Say(first));
  nodes_[0].Join(*manager_);
  EXPECT_THAT(DoomedOn(0), IsEmpty());
  nodes_[1].ReportAll();
  EXPECT_THAT(DoomedOn(0), ElementsAre(row.id));
}

TEST_F(ReclaimingTest, AccusedReplicaIsKeptAndJustifiesNoDeletion) {
  Start(3);
  const BlockRow old = StoredBlock({.replication = 2});
  nodes_[0].Disconnect();
  const BlockRow row = Restamp(old);
  nodes_[1].Store(row);
  Accuse(row, 1);
  nodes_[0].Join(*manager_);
  EXPECT_THAT(DoomedOn(0), IsEmpty());
  nodes_[2].Store(row);
  EXPECT_THAT(DoomedOn(0), ElementsAre(row.id));
  EXPECT_THAT(DoomedOn(1), IsEmpty());
}

TEST_F(ReclaimingTest, UnansweredDeletionIsSentAgainOnlyAfterAWhile) {
  Start(1);
  const BlockRow row = StoredBlock({.replication = 1});
  Delete(row);
  nodes_[0].Store(row);
  EXPECT_THAT(DoomedOn(0), ElementsAre(row.id));
  for (int i = 0; i < 20; ++i) Pass(std::chrono::seconds(20));
  EXPECT_THAT(DoomedOn(0), ElementsAre(row.id, row.id));
}

TEST_F(ReclaimingTest, LargeDeleteGoesInBoundedBatchesUntilAllIsGone) {
  Start(1);
  nodes_[0].Disconnect();
  std::vector<BlockId> ids;
  while (ids.size() < kMaxUnansweredDeletions + 1500) {
    ids.push_back(StoredBlock({.replication = 1}).id);
  }
  nodes_[0].Join(*manager_);
  for (const BlockId id : ids) catalog_.Remove(id);
  manager_->BlocksChanged(ids);
  EXPECT_EQ(DoomedOn(0).size(), kMaxUnansweredDeletions);
  for (const auto& message : nodes_[0].link->sent()) {
    EXPECT_LE(message.delete_replicas().replicas_size(), kMaxDeletionsPerCommand);
  }
  for (int round = 0; round < 2; ++round) {
    nodes_[0].Obey();
    manager_->CatchUp();
  }
  EXPECT_THAT(nodes_[0].replicas, IsEmpty());
}

TEST_F(ReclaimingTest, TooManyHintsTurnIntoACensus) {
  Start(1);
  const BlockRow row = StoredBlock({.replication = 1});
  manager_->CatchUp();
  catalog_.Remove(row.id);
  manager_->BlocksChanged(std::vector<BlockId>(kMaxSuspectBlocks + 1, row.id));
  EXPECT_THAT(DoomedOn(0), ElementsAre(row.id));
}

TEST_F(ReclaimingTest, CensusFindsLongStretchesOfGarbageAmongLiveBlocksAndGroups) {
  Start(1);
  nodes_[0].Disconnect();
  std::vector<BlockId> dead;
  for (int i = 0; i < 6000; ++i) {
    const BlockRow row = StoredBlock(i % 2 == 0 ? Rs32() : BlockLayout{.replication = 1});
    if (i % 7 != 0 && (i < 1000 || i > 4000)) continue;
    catalog_.Remove(row.id);
    dead.push_back(row.id);
  }
  nodes_[0].Join(*manager_);
  EXPECT_THAT(DoomedOn(0),
              testing::WhenSorted(testing::ElementsAreArray(std::set(dead.begin(), dead.end()))));
}

TEST_F(ReclaimingTest, NodeThatAnswersNothingHoldsUpNoOther) {
  Start(2);
  std::vector<BlockId> ids;
  while (ids.size() < kMaxUnansweredDeletions + 500) {
    ids.push_back(StoredBlock({.replication = 2}).id);
  }
  for (const BlockId id : ids) catalog_.Remove(id);
  manager_->BlocksChanged(ids);
  for (int round = 0; round < 2; ++round) {
    manager_->CatchUp();
    nodes_[1].Obey();
  }
  EXPECT_THAT(nodes_[1].replicas, IsEmpty());
  EXPECT_EQ(DoomedOn(0).size(), kMaxUnansweredDeletions);
}

}  // namespace
}  // namespace weft::namenode::test
