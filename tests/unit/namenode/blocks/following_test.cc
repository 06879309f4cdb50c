#include "blocks_fixture.h"

namespace weft::namenode::test {
namespace {

using std::chrono_literals::operator""s;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

class FollowingTest : public BlocksFixture {
 protected:
  void StartFollowing(int nodes) {
    Open();
    Follow();
    for (int i = 0; i < nodes; ++i) nodes_.emplace_back(i).Join(*manager_);
    manager_->CatchUp();
  }

  /// A block of the active's that has not reached this catalog.
  BlockRow Unheard(int replicas) {
    const IssuedIds issued = catalog_.Issued();
    BlockRow row = NewBlock({.replication = replicas});
    catalog_.Remove(row.id);
    catalog_.SetIssued(issued);
    for (int i = 0; i < replicas; ++i) nodes_[i].Store(row);
    return row;
  }

  /// Nodes have come back with a block that was written meanwhile, and have yet to report it.
  BlockRow Unreported(const BlockLayout& layout) {
    for (FakeDataNode& node : nodes_) node.Disconnect();
    BlockRow row = StoredBlock(layout);
    for (FakeDataNode& node : nodes_) node.Register(*manager_);
    return row;
  }

  void ReportAll() const {
    for (const FakeDataNode& node : nodes_) node.ReportAll();
  }
};

TEST_F(FollowingTest, ReportsAheadOfTheCatalogAreNeitherFutureNorGarbage) {
  StartFollowing(2);
  EXPECT_EQ(nodes_[0].link->epoch(), 0);
  const BlockRow row = Unheard(2);
  nodes_[0].Join(*manager_);
  EXPECT_FALSE(InSafeMode());
  EXPECT_EQ(Stats().fs.blocks_in_future(), 0);

  Commit(row);
  Activate();
  EXPECT_FALSE(manager_->InSafeMode());
  EXPECT_THAT(UuidsIn(Locate(row)), UnorderedElementsAre("dn0", "dn1"));
  ReportAll();
  EXPECT_FALSE(InSafeMode());
  EXPECT_THAT(DoomedOn(0), IsEmpty());
}

TEST_F(FollowingTest, ReplicasThatTheWholeJournalDoesNotExplainHoldSafeModeOnPromotion) {
  StartFollowing(1);
  Unheard(1);
  ReportAll();
  Activate();
  EXPECT_TRUE(manager_->InSafeMode());
  EXPECT_FAILS(manager_->LeaveSafeMode(), Code::kSafeMode, "1 replicas that are newer");
}

TEST_F(FollowingTest, PromotionServesOpenWritersAtOnceThoughANodeIsDead) {
  StartFollowing(3);
  StoredBlock({.replication = 3});
  const BlockRow open = NewBlock({.replication = 2}, 512, BlockState::kUnderConstruction);
  nodes_[0].Store(open);
  nodes_[2].Disconnect();
  const std::size_t scanned = catalog_.rows_scanned();
  Activate();
  EXPECT_EQ(catalog_.rows_scanned(), scanned);
  EXPECT_FALSE(manager_->InSafeMode());
  EXPECT_FALSE(nodes_[0].link->closed());
  EXPECT_EQ(nodes_[0].link->sent().back().promotion().epoch(), epoch_.value());

  nodes_[1].Store(open);
  EXPECT_TRUE(weft::test::Must(manager_->Reports(open)).settled);
  EXPECT_EQ(weft::test::Must(manager_->ChooseTargets({.layout = {.replication = 3}})).size(), 2);
}

TEST_F(FollowingTest, DeletionsThatTheOldActiveNeverSentWaitForReportsInTheNewEpoch) {
  StartFollowing(1);
  const BlockRow before = StoredBlock({.replication = 1});
  const BlockRow after = StoredBlock({.replication = 1});
  Delete(before);
  ReportAll();
  Pass(20s);
  EXPECT_THAT(DoomedOn(0), IsEmpty());

  Activate();
  Delete(after);
  nodes_[0].ReportAll(Epoch());  // It began before the DataNode had heard.
  Pass(20s);
  EXPECT_THAT(DoomedOn(0), IsEmpty());
  ReportAll();
  EXPECT_THAT(DoomedOn(0), ElementsAre(before.id, after.id));
  EXPECT_EQ(nodes_[0].link->sent().back().delete_replicas().epoch(), epoch_.value());
}

TEST_F(FollowingTest, GoodReplicaJustifiesADeletionOnlyOnceReportedInTheNewEpoch) {
  StartFollowing(2);
  BlockRow row = StoredBlock({.replication = 2});
  row.stamp = row.stamp.Next();
  Commit(row);
  nodes_[1].Store(row);
  Activate();
  nodes_[0].ReportAll();
  EXPECT_THAT(DoomedOn(0), IsEmpty());
  nodes_[1].ReportAll();
  EXPECT_THAT(DoomedOn(0), ElementsAre(row.id));
}

TEST_F(FollowingTest, DeposedActiveStopsCommandingAndResumesWhenElectedAgain) {
  Start(1);
  const BlockRow unanswered = StoredBlock({.replication = 1});
  const BlockRow later = StoredBlock({.replication = 1});
  Delete(unanswered);
  std::atomic<bool> woken = false;
  manager_->AwaitReports(NewBlock({.replication = 1}), 10s, [&] { woken = true; });
  const BlockRow successors = Unheard(1);
  ReportAll();
  ASSERT_TRUE(InSafeMode());

  Follow();
  EXPECT_TRUE(woken);
  EXPECT_FALSE(InSafeMode());
  Commit(successors);
  Delete(later);
  ReportAll();
  EXPECT_THAT(DoomedOn(0), ElementsAre(unanswered.id));

  Activate();
  ReportAll();
  EXPECT_THAT(DoomedOn(0), ElementsAre(unanswered.id, unanswered.id, later.id));
}

// HDFS-17453, HDFS-16987: reports of each earlier stamp arrive after all the edits.
TEST_F(FollowingTest, OldReportsAfterTheEditsMarkNothingCorrupt) {
  StartFollowing(2);
  std::vector<BlockRow> versions = {NewBlock({.replication = 2}, 100)};
  while (versions.size() < 4) {
    BlockRow row = versions.back();
    row.stamp = row.stamp.Next();
    row.length += 100;
    Commit(row);
    versions.push_back(row);
  }
  const BlockRow& last = versions.back();
  for (const BlockRow& version : versions) nodes_[0].Store(version);
  nodes_[1].Store(versions[0]);
  Activate();
  nodes_[0].ReportAll();
  nodes_[1].Store(versions[1]);
  nodes_[1].Store(versions[2]);
  EXPECT_THAT(DoomedOn(1), IsEmpty());
  EXPECT_FALSE(Locate(last).corrupt());
  EXPECT_EQ(Stats().fs.corrupt_blocks(), 0);

  nodes_[1].Store(last);
  nodes_[1].ReportAll();
  EXPECT_THAT(DoomedOn(1), IsEmpty());
  EXPECT_THAT(UuidsIn(Locate(last)), UnorderedElementsAre("dn0", "dn1"));
  EXPECT_EQ(Stats().fs.under_replicated(), 0);
}

TEST_F(FollowingTest, ReportOfANewStampBeforeItsEditLosesNothing) {
  StartFollowing(1);
  BlockRow row = StoredBlock({.replication = 1});
  row.stamp = row.stamp.Next();
  nodes_[0].Store(row);
  ReportAll();
  Commit(row);
  Activate();
  EXPECT_FALSE(manager_->InSafeMode());
  EXPECT_THAT(UuidsIn(Locate(row)), ElementsAre("dn0"));
}

// HDFS-17768.
TEST_F(FollowingTest, ObserverSendsReadersOnWhileReportsAreLate) {
  StartFollowing(5);
  const BlockRow block = NewBlock({.replication = 3});
  const BlockRow group = NewBlock(Rs32());
  for (int i = 0; i < 2; ++i) nodes_[i].Store(group, i);
  for (const BlockRow& row : {block, group}) {
    EXPECT_FAILS(manager_->LocateForReader(row, 0, ""), Code::kRetryOnActive, "too few locations");
  }
  nodes_[0].Store(block);
  nodes_[4].Store(group, 4);
  EXPECT_EQ(Locate(block).locs_size(), 1);
  EXPECT_THAT(IndicesIn(Locate(group)), ElementsAre(0, 1, 4));
}

TEST_F(FollowingTest, NewActiveAsksReadersToRetryWhileItsFirstReportsArrive) {
  StartFollowing(5);
  const BlockRow known = StoredBlock({.replication = 1});
  const BlockRow lost = NewBlock({.replication = 1});
  const BlockRow group = Unreported(Rs32());
  Activate();
  ASSERT_FALSE(InSafeMode());
  for (int i = 0; i < 3; ++i) {
    EXPECT_FAILS(manager_->LocateForReader(group, 0, ""), Code::kRetryLater, "still reporting");
    nodes_[i].ReportAll();
  }
  EXPECT_THAT(IndicesIn(Locate(group)), ElementsAre(0, 1, 2));

  // No report will add to a block whose every holder is known.
  nodes_[0].Disconnect();
  EXPECT_THAT(UuidsIn(Locate(known)), IsEmpty());
  for (int i = 3; i < 5; ++i) nodes_[i].ReportAll();
  EXPECT_THAT(UuidsIn(Locate(lost)), IsEmpty());
}

TEST_F(FollowingTest, ReportThatHasStalledHoldsReadersOffOnlyForAWhile) {
  StartFollowing(1);
  const BlockRow row = Unreported({.replication = 1});
  Activate();
  Pass(50s);
  proto::ReportSlice slice;
  slice.set_disk_id(nodes_[0].disk_id());
  ASSERT_OK(nodes_[0].Say(slice));
  Pass(50s);
  EXPECT_FAILS(manager_->LocateForReader(row, 0, ""), Code::kRetryLater, "still reporting");
  Pass(10s);
  EXPECT_THAT(UuidsIn(Locate(row)), IsEmpty());
}

TEST_F(FollowingTest, CheckpointThatIsAheadOfTheFirstReportsBeginsStartUpAgain) {
  StartFollowing(1);
  manager_->CatalogReplaced();
  ASSERT_FALSE(manager_->InSafeMode());
  Unreported({.replication = 1});
  manager_->CatalogReplaced();
  Pass(5s);
  EXPECT_TRUE(InSafeMode());
  ReportAll();
  manager_->CatchUp();
  Pass(3s);
  EXPECT_FALSE(InSafeMode());
}

TEST_F(FollowingTest, CatalogThatIsStillEmptyDoesNotEndStartUp) {
  Start(1);
  const BlockRow row = StoredBlock({.replication = 1});
  Open();
  catalog_.Remove(row.id);
  Follow();
  Pass(20s);
  Commit(row);
  Activate();
  EXPECT_TRUE(InSafeMode());
  EXPECT_TRUE(manager_->SafeModeMayEndSoon());
  nodes_[0].Register(*manager_);
  EXPECT_FALSE(InSafeMode());
}

TEST_F(FollowingTest, ClusterWithoutDataNodesLeavesSafeModeAfterTheGrace) {
  StartFollowing(0);
  EXPECT_TRUE(InSafeMode());
  Pass(3s);
  EXPECT_FALSE(InSafeMode());
}

TEST_F(FollowingTest, CopiedCheckpointIsJudgedAfresh) {
  const BlockRow gone = NewBlock({.replication = 1});
  StartFollowing(1);
  const BlockRow copied = Unheard(1);
  Pass(5s);
  ASSERT_TRUE(InSafeMode());
  catalog_.Remove(gone.id);
  catalog_.Put(copied);
  manager_->CatalogReplaced();
  manager_->CatchUp();
  Pass(3s);
  EXPECT_FALSE(InSafeMode());
  EXPECT_THAT(UuidsIn(Locate(copied)), ElementsAre("dn0"));
}

TEST_F(FollowingTest, BlocksThatComeAndGoDoNotPutOffTheEndOfStartUp) {
  const BlockRow unreadable = NewBlock({.replication = 1});
  StartFollowing(1);
  catalog_.Put(Unheard(1));
  for (int round = 0; round < 3; ++round) {
    catalog_.Put(unreadable);
    Pass(1s);
    ASSERT_TRUE(InSafeMode());
    catalog_.Remove(unreadable.id);
    Pass(1s);
  }
  EXPECT_FALSE(InSafeMode());
}

TEST_F(FollowingTest, NodeOfAnotherClusterIsRefused) {
  StartFollowing(0);
  FakeDataNode& stranger = nodes_.emplace_back(0);
  stranger.hello.set_cluster_id("CID-2");
  stranger.Connect(*manager_);
  EXPECT_FAILS(stranger.Say(stranger.hello), Code::kInvalidArgument, "belongs to cluster CID-2");
}

TEST_F(FollowingTest, EverySliceIsAnsweredInItsTurn) {
  StartFollowing(1);
  EXPECT_EQ(nodes_[0].link->slices_asked_for(), 1);
  ReportAll();
  manager_->CatchUp();
  EXPECT_EQ(nodes_[0].link->slices_asked_for(), 2);
}

}  // namespace
}  // namespace weft::namenode::test
