#include "namenode/blocks/repair/loads.h"
#include "namenode/blocks/repair/repairer.h"
#include "repair_fixture.h"

namespace weft::namenode::test {
namespace {

using std::chrono::minutes;
using std::chrono::seconds;
using testing::AnyOf;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;
using testing::SizeIs;
using testing::UnorderedElementsAre;

class RestoringTest : public RepairFixture {
 protected:
  static constexpr int kLargeInFlight = Loads::kWindow / Loads::kMostWeight;
  static constexpr int kSmallInFlight = Loads::kWindow / Loads::kLeastWeight;
  static constexpr std::uint64_t kLargeBlock = 128 * kMiB;

  static BlockLayout Rs63() { return {.policy = *ec::FindBuiltInPolicy("RS-6-3-1024k")}; }
};

TEST_F(RestoringTest, BrokenStreamWaitsOutTheDeadInterval) {
  Begin(4);
  const BlockRow row = Held({.replication = 3}, {0, 1, 2});
  nodes_[0].Disconnect();
  Wait(minutes(10));
  EXPECT_THAT(Jobs(), IsEmpty());
  Wait(minutes(1));
  const Job job = OnlyJob();
  EXPECT_EQ(job.node, 3);
  EXPECT_THAT(job.sources(), UnorderedElementsAre(1, 2));
  EXPECT_EQ(job.task.restore().block().crcs().at(0), CrcAt(0));
  EXPECT_EQ(Heal(), 1);
  EXPECT_THAT(HoldersOf(row), ElementsAre(1, 2, 3));
  EXPECT_EQ(Stats().fs.under_replicated(), 0);
}

TEST_F(RestoringTest, BlockWithNoRedundancyLeftDoesNotWait) {
  Begin(7);
  const BlockRow replicated = Held({.replication = 3}, {0, 1, 2});
  Held({.replication = 3}, {1, 2, 3});
  const BlockRow group = Held(Rs32(), {0, 2, 3, 4, 1});
  nodes_[0].Disconnect();
  nodes_[1].Disconnect();
  EXPECT_EQ(Heal(), 2);
  EXPECT_THAT(HoldersOf(replicated), SizeIs(3));
  EXPECT_THAT(HoldersOf(group, 0), ElementsAre(AnyOf(5, 6)));
  EXPECT_THAT(HoldersOf(group, 4), ElementsAre(AnyOf(5, 6)));
  EXPECT_NE(HoldersOf(group, 0), HoldersOf(group, 4));
}

TEST_F(RestoringTest, BlocksOfANodeThatGoesOrLeavesDoNotWaitForACensus) {
  Begin(5);
  for (int i = 0; i < 100; ++i) Held({.replication = 1}, {4});
  const BlockRow bereft = Held({.replication = 2}, {0, 1});
  const BlockRow leaving = Held({.replication = 1}, {2});
  Wait(minutes(1));
  catalog_.FailScans();
  nodes_[0].Disconnect();
  const Job job = OnlyJob();
  EXPECT_EQ(job.row_id(), bereft.id);
  Decommission({2});
  EXPECT_EQ(std::ranges::count(Jobs(), leaving.id, &Job::row_id), 1);
}

TEST_F(RestoringTest, WipedNodeGetsItsPiecesBackAtOnce) {
  Begin(5);
  const BlockRow row = Held(Rs32(), {0, 1, 2, 3, 4});
  Wipe(3);
  const Job job = OnlyJob();
  EXPECT_THAT(job.targets(), ElementsAre(Pair(3, 3)));
  EXPECT_THAT(job.sources(), UnorderedElementsAre(0, 1, 2, 4));
  EXPECT_EQ(job.task.restore().block().policy().data_units(), 3);
  EXPECT_EQ(job.task.restore().block().length(), row.length);
}

TEST_F(RestoringTest, DiskThatLeavesAHeartbeatIsMadeUpForAtOnce) {
  Begin(3);
  Held({.replication = 3}, {0, 1, 2});
  nodes_[2].replicas.clear();
  nodes_[2].heartbeat.mutable_disks(0)->set_disk_id("DS-other");
  nodes_[2].Beat();
  nodes_[2].ReportAll();
  EXPECT_EQ(OnlyJob().task.restore().targets(0).disk_id(), "DS-other");
}

TEST_F(RestoringTest, ReplicaThatItsNodeDropsIsMadeAgain) {
  Begin(3);
  const BlockRow row = Held({.replication = 3}, {0, 1, 2});
  EXPECT_THAT(Jobs(), IsEmpty());
  proto::ReportedReplica gone = nodes_[1].replicas.at(row.id);
  gone.set_state(proto::ReportedReplica::DELETED);
  nodes_[1].Change(gone);
  EXPECT_THAT(OnlyJob().targets(), ElementsAre(Pair(0, 1)));
}

TEST_F(RestoringTest, RaisedReplicationIsMetAsFarAsThereAreNodes) {
  Begin(4);
  BlockRow row = Held({.replication = 1}, {2});
  row.layout.replication = 10;
  Commit(row);
  EXPECT_EQ(Heal(), 1);
  EXPECT_THAT(HoldersOf(row), ElementsAre(0, 1, 2, 3));
  nodes_.emplace_back(4).Join(*manager_);
  EXPECT_EQ(Heal(), 1);
}

TEST_F(RestoringTest, ShortGroupGetsOnlyThePiecesThatHoldBytes) {
  Begin(5);
  Held(Rs32(), {0, kNowhere, kNowhere, 3, kNowhere}, 100);
  EXPECT_THAT(OnlyJob().targets(), ElementsAre(Pair(4, AnyOf(1, 2, 4))));
  EXPECT_EQ(Heal(), 1);
}

TEST_F(RestoringTest, NearestToLossGoesFirstAndWorkFollowsResults) {
  Begin(3);
  BlockRow urgent;
  AtOnce([&] {
    for (int i = 0; i < 3 * kLargeInFlight; ++i) Held({.replication = 3}, {0, 1}, kLargeBlock);
  });
  std::vector<Job> jobs = Jobs();
  ASSERT_THAT(jobs, SizeIs(kLargeInFlight));
  urgent = Held({.replication = 3}, {0}, kLargeBlock);
  EXPECT_THAT(Jobs(), SizeIs(kLargeInFlight));
  Do(jobs.front());
  jobs = Jobs();
  ASSERT_THAT(jobs, SizeIs(kLargeInFlight));
  EXPECT_EQ(std::ranges::count(jobs, urgent.id, &Job::row_id), 1);
  EXPECT_EQ(Heal(), 3 * kLargeInFlight);
}

TEST_F(RestoringTest, SmallBlocksGoInBatchesAndABusyNodeHoldsUpNoOther) {
  Begin(6);
  BlockRow other;
  AtOnce([&] {
    for (int i = 0; i < 2 * kSmallInFlight; ++i) Held({.replication = 2}, {0}, 100);
    other = Held({.replication = 3}, {1, 2}, 100);
  });
  const std::vector<Job> jobs = Jobs();
  EXPECT_THAT(jobs, SizeIs(kSmallInFlight + 1));
  EXPECT_EQ(std::ranges::count(jobs, other.id, &Job::row_id), 1);
  for (int node = 1; node < 6; ++node) {
    EXPECT_GT(std::ranges::count(jobs, node, &Job::node), kSmallInFlight / 6);
    EXPECT_LT(nodes_[node].link->sent().size(), 10);
  }
  EXPECT_EQ(Heal(), (2 * kSmallInFlight) + 1);
}

TEST_F(RestoringTest, TargetIsInTheRackThatTheBlockLacks) {
  SetRacks({"/a", "/a", "/b", "/b", "/c", "/a", "/a", "/c"});
  Begin(8);
  Held(Rs32(), {0, 1, 2, 3, kNowhere});
  EXPECT_THAT(OnlyJob().node, AnyOf(4, 7));
  EXPECT_EQ(Heal(), 1);
  for (int i = 0; i < 20; ++i) Held({.replication = 3}, {0, 1});
  for (const Job& job : Jobs()) EXPECT_THAT(job.node, AnyOf(2, 3, 4, 7));
  EXPECT_EQ(Heal(), 20);
}

TEST_F(RestoringTest, FullClusterCostsNothingUntilThereIsRoom) {
  Begin(3);
  SetRoom(2, kMiB);
  Held({.replication = 3}, {0, 1});
  Held({.replication = 3}, {});
  EXPECT_THAT(Jobs(), IsEmpty());
  const std::size_t lookups = catalog_.lookups();
  Wait(minutes(1));
  EXPECT_EQ(catalog_.lookups(), lookups);
  SetRoom(2, kGiB);
  EXPECT_EQ(OnlyJob().node, 2);
}

TEST_F(RestoringTest, RoomIsHeldForPiecesOnTheirWay) {
  Begin(2);
  SetRoom(1, 2 * kLargeBlock);
  for (int i = 0; i < 3; ++i) Held({.replication = 2}, {0}, kLargeBlock);
  EXPECT_THAT(Jobs(), SizeIs(2));
}

TEST_F(RestoringTest, SilentNodeLosesItsTaskAndIsTheLastSource) {
  Begin(4);
  Held({.replication = 3}, {0, 1});
  const int silent = OnlyJob().node;
  Wait(minutes(1), silent);
  EXPECT_EQ(OnlyJob().node, 5 - silent);
  EXPECT_EQ(Heal(), 1);
  Held({.replication = 3}, {silent, 0, 1});
  EXPECT_THAT(Jobs(), IsEmpty());
  Held({.replication = 2}, {silent, 0});
  EXPECT_THAT(OnlyJob().sources(), ElementsAre(0, silent));
}

TEST_F(RestoringTest, FailedRepairRestsLongerEachTimeAndTriesAnotherNode) {
  Begin(3);
  Held({.replication = 2}, {0});
  const Job first = OnlyJob();
  Refuse(first);
  EXPECT_THAT(Jobs(), IsEmpty());
  Wait(seconds(1));
  const Job second = OnlyJob();
  EXPECT_NE(second.node, first.node);
  Refuse(second);
  EXPECT_THAT(Jobs(), IsEmpty());
  Wait(seconds(1));
  EXPECT_THAT(Jobs(), IsEmpty());
  Wait(seconds(1));
  EXPECT_EQ(Heal(), 1);
}

TEST_F(RestoringTest, TaskThatNeverEndsIsGivenToAnother) {
  Begin(3);
  Held({.replication = 2}, {0});
  const int stuck = OnlyJob().node;
  Wait(kTaskPatience - minutes(1));
  EXPECT_EQ(OnlyJob().node, stuck);
  Wait(minutes(2));
  EXPECT_EQ(OnlyJob().node, 3 - stuck);
}

TEST_F(RestoringTest, TaskGetsTheTimeThatItsNodesBandwidthLimitTakes) {
  Begin(2);
  nodes_[1].heartbeat.set_repair_limit(kMiB);
  Held({.replication = 2}, {0}, kLargeBlock);
  const std::uint64_t first = OnlyJob().task.id();
  Wait(kTaskPatience + minutes(10));
  nodes_[1].heartbeat.set_repair_limit(0);
  Wait(minutes(10));
  EXPECT_EQ(OnlyJob().task.id(), first);
  Wait(minutes(16));
  EXPECT_NE(OnlyJob().task.id(), first);
}

TEST_F(RestoringTest, RestThatEndsDuringAMoreUrgentTaskBringsNoSecondOne) {
  Begin(6);
  const BlockRow row = Held({.replication = 3}, {0, 1});
  Refuse(OnlyJob());
  ASSERT_THAT(Jobs(), IsEmpty());
  ReportDamage(row, 1);
  ASSERT_THAT(Jobs(), SizeIs(1));
  Wait(seconds(5));
  EXPECT_THAT(Jobs(), SizeIs(1));
}

TEST_F(RestoringTest, ResultThatOvertakesAnotherTargetsReportBringsNoSecondCopy) {
  Begin(5);
  const BlockRow row = Held({.replication = 3}, {0});
  const Job job = OnlyJob();
  nodes_[job.node].Store(row, 0, CrcAt(0));
  Answer(job);
  EXPECT_THAT(Jobs(), IsEmpty());
  nodes_[job.targets().at(1).second].Store(row, 0, CrcAt(0));
  Wait(seconds(5));
  EXPECT_THAT(Jobs(), IsEmpty());
}

TEST_F(RestoringTest, ReopenedBlockHasItsTaskCancelled) {
  Begin(2);
  BlockRow row = Held({.replication = 2}, {0});
  OnlyJob();
  row.state = BlockState::kUnderConstruction;
  Commit(row);
  Wait(seconds(5));
  EXPECT_THAT(Jobs(), IsEmpty());
}

TEST_F(RestoringTest, OnlyAnActiveOutOfSafeModeRepairsAndItResumes) {
  Begin(2);
  manager_->EnterSafeMode();
  Held({.replication = 2}, {0});
  EXPECT_THAT(Jobs(), IsEmpty());
  ASSERT_OK(manager_->LeaveSafeMode());
  OnlyJob();

  Follow();
  const std::size_t sent = nodes_[1].link->sent().size();
  OutwaitDeadInterval();
  EXPECT_THAT(nodes_[1].link->sent(), SizeIs(sent));
  Activate();
  nodes_[0].ReportAll();
  OnlyJob();
  Reopen();
  EXPECT_EQ(Heal(), 1);
}

TEST_F(RestoringTest, NothingIsCopiedWhileFirstReportsAreUnderWay) {
  Begin(3);
  Held({.replication = 2}, {0, 1});
  Open();
  manager_.reset();
  std::filesystem::remove_all(dir_ / "replicas");
  Restart();
  nodes_[1].Register(*manager_);
  nodes_[0].Join(*manager_);
  nodes_[2].Join(*manager_);
  ASSERT_TRUE(InSafeMode());
  Wait(seconds(5));
  ASSERT_FALSE(InSafeMode());
  EXPECT_THAT(Jobs(), IsEmpty());
  nodes_[1].ReportAll();
  EXPECT_THAT(Jobs(), IsEmpty());
}

// HDFS-16566.
TEST_F(RestoringTest, LostIndexIsRebuiltAndNotTheOneWhoseHolderIsBusy) {
  Begin(10);
  for (int i = 0; i < kLargeInFlight; ++i) Held({.replication = 2}, {0}, kLargeBlock);
  ASSERT_THAT(Jobs(), SizeIs(kLargeInFlight));
  Held(Rs63(), {0, 1, 2, 3, 4, 5, kNowhere, 7, 8}, 6 * kMiB);
  const std::vector<Job> jobs = Jobs();
  const auto job =
      std::ranges::find_if(jobs, [](const Job& each) { return ec::IsStriped(each.row_id()); });
  ASSERT_NE(job, jobs.end());
  EXPECT_THAT(job->targets(), ElementsAre(Pair(6, AnyOf(6, 9))));
  EXPECT_EQ(job->sources().back(), 0);
  for (const auto& source : job->task.restore().sources()) {
    EXPECT_EQ(source.uuid(), nodes_[source.index()].uuid());
  }
}

// HDFS-14768 and HDFS-15186.
TEST_F(RestoringTest, LeavingIndicesAreNamedRightlyWhileAnotherHolderIsBusy) {
  Begin(11);
  const BlockRow row = Held(Rs63(), {0, 1, 2, 3, 4, 5, 6, 7, 8}, 6 * kMiB);
  for (int i = 0; i < kLargeInFlight; ++i) Held({.replication = 2}, {0}, kLargeBlock);
  ASSERT_THAT(Jobs(), SizeIs(kLargeInFlight));
  Decommission({3, 7});
  Heal();
  for (int index = 0; index < 9; ++index) {
    EXPECT_THAT(HoldersOf(row, index), SizeIs(index == 3 || index == 7 ? 2 : 1)) << index;
  }
}

// HDFS-16874.
TEST_F(RestoringTest, LeavingNodesGroupsAreDecodedOnceItIsBusyCopying) {
  Begin(12);
  for (int i = 0; i < 40; ++i) Held(Rs32(), {0, 1, 2, 3, 4}, 3 * kLargeBlock);
  Decommission({0});
  const std::vector<Job> jobs = Jobs();
  const auto decodes = [](const Job& job) { return job.task.restore().decode(); };
  EXPECT_EQ(std::ranges::count(jobs, false, decodes), kLargeInFlight);
  EXPECT_GE(std::ranges::count(jobs, true, decodes), kLargeInFlight);
  // The leaver has finished nothing, and the others go on.
  for (int round = 0; round < 5; ++round) {
    for (const Job& job : Jobs()) {
      if (decodes(job)) Do(job);
    }
  }
  EXPECT_EQ(Heal(), kLargeInFlight);
  EXPECT_THAT(nodes_[0].replicas, SizeIs(40));
}

TEST(RepairQueueTest, DropsTheLeastUrgentAndAsksForThemOnceThereIsRoom) {
  RepairQueue queue(2);
  const auto take = [&] { return queue.Take({}, [](Gate) { return true; }).value().id.value(); };
  queue.Add({.urgency = Urgency::kPlacement, .id = BlockId(1)});
  queue.Add({.urgency = Urgency::kMoreSpares, .id = BlockId(2)});
  queue.Add({.urgency = Urgency::kOneSpare, .id = BlockId(3)});
  queue.Add({.urgency = Urgency::kNoSpare, .id = BlockId(2)});
  EXPECT_FALSE(queue.TakeRefillRequest());
  EXPECT_EQ(take(), 2);
  EXPECT_TRUE(queue.TakeRefillRequest());
  EXPECT_EQ(take(), 3);
  EXPECT_TRUE(queue.empty());
  EXPECT_FALSE(queue.TakeRefillRequest());
}

}  // namespace
}  // namespace weft::namenode::test
