#include "namenode/blocks/balance/balancing.h"

#include <random>

#include "balancer/cluster/run_lease.h"
#include "namenode/blocks/replica.h"
#include "repair_fixture.h"
#include "weft/balancer.pb.h"

namespace weft::namenode::test {
namespace {

using std::chrono::seconds;
using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;
using weft::test::Must;

/// Each node has room for 100 pieces of 1 MiB, so a piece is one percent.
class BalancingTest : public RepairFixture {
 protected:
  using Response = proto::BalanceResponse;
  static constexpr std::uint64_t kCapacity = 100 * kMiB;

  BalancingTest() {
    request_.set_run_id(1);
    terms().set_threshold_percent(1);
    terms().set_moves_per_node(100);
  }

  proto::BalancingTerms& terms() { return *request_.mutable_terms(); }

  std::vector<BlockRow> Fill(int count, const BlockLayout& layout, const Nodes& nodes) {
    std::vector<BlockRow> rows;
    rows.reserve(count);
    while (count-- > 0) rows.push_back(Held(layout, nodes, layout.policy ? kFullStripe : kMiB));
    return rows;
  }

  void ShowUsage() {
    for (FakeDataNode& node : nodes_) {
      std::uint64_t used = 0;
      for (const auto& [id, replica] : node.replicas) used += replica.length();
      proto::DiskUsage& disk = *node.heartbeat.mutable_disks(0);
      disk.set_capacity_bytes(kCapacity);
      disk.set_used_bytes(used);
      disk.set_remaining_bytes(kCapacity - used);
      disk.set_replica_count(node.replicas.size());
      if (node.session) node.Beat();
    }
  }

  Response Hold() {
    const Response answer = Must(manager_->balancing().Hold(request_, "me"));
    if (answer.state() != Response::BARRED) request_.set_resumes(true);
    return answer;
  }

  Response Look() {
    Hold();
    manager_->CatchUp();
    manager_->CatchUp();  // The first survey may have come before the last move ended.
    return Hold();
  }

  std::vector<Job> Launch() {
    ShowUsage();
    Look();
    return Jobs();
  }

  void Work() {
    for (const Job& job : Jobs()) Do(job);
    manager_->CatchUp();
    for (FakeDataNode& node : nodes_) {
      if (node.session) node.Obey();
    }
  }

  Response Finish() {
    for (int round = 0; round < 100; ++round) {
      ShowUsage();
      if (const Response answer = Look(); answer.state() != Response::WORKING) return answer;
      Work();
      clock_.Advance(seconds(1));
    }
    throw std::runtime_error("the balancer never comes to an end");
  }

  std::vector<int> Pieces() const {
    std::vector<int> counts;
    counts.reserve(nodes_.size());
    for (const FakeDataNode& node : nodes_)
      counts.push_back(static_cast<int>(node.replicas.size()));
    return counts;
  }

  void ExpectExactlyWhole(const BlockRow& group) const {
    std::set<int> holders;
    for (int index = 0; index < group.layout.policy->width(); ++index) {
      const Nodes nodes = HoldersOf(group, index);
      EXPECT_THAT(nodes, SizeIs(1)) << "index " << index;
      holders.insert(nodes.begin(), nodes.end());
    }
    EXPECT_THAT(holders, SizeIs(group.layout.policy->width()));
  }

  static void Choose(google::protobuf::RepeatedPtrField<proto::ChosenHost>* hosts, int node) {
    hosts->Add()->set_name(fmt::format("host{}", node));
  }

  proto::BalanceRequest request_;
};

TEST_F(BalancingTest, MovesJustEnoughAndCountsIt) {
  Begin(4);
  const std::vector<BlockRow> rows = Fill(40, {.replication = 3}, {0, 1, 2});
  const Response answer = Finish();
  EXPECT_EQ(answer.state(), Response::LEVEL);
  EXPECT_EQ(answer.moved_pieces(), 29);
  EXPECT_EQ(Pieces()[3], 29);
  EXPECT_THAT(Pieces(), Each(testing::AllOf(testing::Ge(29), testing::Le(31))));
  for (const BlockRow& row : rows) EXPECT_THAT(HoldersOf(row), SizeIs(3));
  EXPECT_EQ(manager_->balancing().Progress().moved_bytes, 29 * kMiB);
}

TEST_F(BalancingTest, SourceGoesOnlyOnceTheCheckedCopyIsReported) {
  Begin(2);
  Fill(4, {.replication = 1}, {0});
  const std::vector<Job> jobs = Launch();
  ASSERT_THAT(jobs, SizeIs(1));
  EXPECT_TRUE(jobs[0].task.restore().balances());
  EXPECT_EQ(jobs[0].task.restore().block().crcs().at(0), CrcAt(0));
  Answer(jobs[0]);  // It claims a success, and has nothing to show.
  EXPECT_THAT(DoomedOn(0), IsEmpty());

  nodes_[1].Store(RowOf(jobs[0].row_id()), 0, CrcAt(0) + 1);
  EXPECT_THAT(DoomedOn(0), IsEmpty());
  EXPECT_THAT(DoomedOn(1), ElementsAre(jobs[0].row_id()));
}

TEST_F(BalancingTest, VerySourceGoesThoughAnotherHolderIsFuller) {
  SetRacks({"/a", "/b", "/b", "/c"});
  Begin(4);
  Fill(20, {.replication = 3}, {0, 1, 2});
  Fill(4, {.replication = 1}, {2});
  Choose(terms().mutable_sources()->mutable_only(), 0);
  Finish();
  EXPECT_THAT(Pieces(), ElementsAre(16, 20, 24, 4));
}

TEST_F(BalancingTest, LateHeartbeatsCauseNoOvershoot) {
  Begin(2);
  Fill(40, {.replication = 1}, {0});
  terms().set_moves_per_node(4);
  ASSERT_THAT(Launch(), SizeIs(4));
  for (int round = 0; round < 20; ++round) Work();
  EXPECT_THAT(Pieces(), ElementsAre(21, 19));
  EXPECT_EQ(Look().state(), Response::WORKING);
  EXPECT_EQ(Finish().moved_pieces(), 19);
}

TEST_F(BalancingTest, EarlyHeartbeatsDoNotMakeATargetASource) {
  Begin(2);
  Fill(40, {.replication = 1}, {0});
  Fill(10, {.replication = 1}, {1});
  const std::vector<Job> jobs = Launch();
  for (const Job& job : jobs) nodes_[1].Store(RowOf(job.row_id()), 0, CrcAt(0));
  EXPECT_THAT(Launch(), SizeIs(jobs.size()));
  for (const Job& job : jobs) Answer(job);
  EXPECT_EQ(Finish().moved_pieces(), 14);
}

TEST_F(BalancingTest, SpaceThatPacksHaveYetToFreeCausesNoOvershoot) {
  Begin(2);
  Fill(40, {.replication = 1}, {0});
  Launch();
  Work();
  nodes_[0].heartbeat.mutable_disks(0)->set_used_bytes(21 * kMiB);
  nodes_[0].Beat();
  Look();
  EXPECT_THAT(Jobs(), IsEmpty());
}

TEST_F(BalancingTest, OtherProgramsDataCountsOnlyUnderTheDataNodePolicy) {
  Begin(2);
  Fill(10, {.replication = 1}, {0});
  ShowUsage();
  SetRoom(1, 90 * kMiB);
  EXPECT_EQ(Look().state(), Response::LEVEL);
  request_.set_ends(true);
  Hold();
  request_.set_ends(false);
  terms().set_by_block_pool(true);
  Look();
  EXPECT_THAT(Jobs(), SizeIs(4));
}

TEST_F(BalancingTest, ReplicasStayInAsManyRacks) {
  SetRacks({"/a", "/b", "/c", "/c"});
  Begin(4);
  Fill(20, {.replication = 3}, {0, 1, 2});
  EXPECT_EQ(Finish().state(), Response::STUCK);
  EXPECT_THAT(Pieces(), ElementsAre(20, 20, 15, 5));
}

TEST_F(BalancingTest, GroupsStayAsEvenlySpread) {
  SetRacks({"/a", "/a", "/b", "/b", "/c", "/a"});
  Begin(6);
  const std::vector<BlockRow> groups = Fill(24, Rs32(), {0, 1, 2, 3, 4});
  EXPECT_EQ(Finish().state(), Response::STUCK);
  EXPECT_THAT(Pieces(), ElementsAre(20, 20, 24, 24, 24, 8));
  for (const BlockRow& group : groups) ExpectExactlyWhole(group);
}

TEST_F(BalancingTest, OpenBlocksAndNodesOutOfServiceAreLeftAlone) {
  Begin(4);
  Decommission({3});
  for (BlockRow& row : Fill(20, {.replication = 1}, {0})) {
    row.state = BlockState::kUnderConstruction;
    Commit(row);
  }
  Fill(4, {.replication = 1}, {0});
  EXPECT_EQ(Finish().state(), Response::STUCK);
  EXPECT_THAT(Pieces(), ElementsAre(20, 2, 2, 0));
}

TEST_F(BalancingTest, WhatDeadNodesLeftBehindHoldsNothingUp) {
  Begin(3);
  Fill(10, {.replication = 1}, {0});
  for (const auto& [id, replica] : nodes_[0].replicas) nodes_[2].replicas[id] = replica;
  AtOnce([&] {
    nodes_[2].ReportAll();
    nodes_[2].Disconnect();
  });
  OutwaitDeadInterval();
  EXPECT_EQ(Finish().state(), Response::LEVEL);
  EXPECT_EQ(Pieces()[1], 4);
}

TEST_F(BalancingTest, RestartingNodeDoesNotMakeTheClusterLookLevel) {
  Begin(3);
  Fill(10, {.replication = 2}, {0, 1});
  ShowUsage();
  nodes_[2].Disconnect();
  EXPECT_EQ(Look().state(), Response::STUCK);
  nodes_[2].Join(*manager_);
  EXPECT_EQ(Finish().state(), Response::LEVEL);
}

TEST_F(BalancingTest, BlockThatIsReopenedOrDeletedInMidMoveKeepsItsSource) {
  Begin(2);
  Fill(6, {.replication = 1}, {0});
  const std::vector<Job> jobs = Launch();
  ASSERT_THAT(jobs, SizeIs(2));
  BlockRow reopened = RowOf(jobs[0].row_id());
  const BlockRow before = reopened;
  reopened.state = BlockState::kUnderConstruction;
  Commit(reopened);
  Delete(RowOf(jobs[1].row_id()));
  nodes_[1].Store(before, 0, CrcAt(0));  // The cancellation came too late.
  for (const Job& job : Jobs()) {
    EXPECT_THAT(job.row_id(), testing::Not(testing::AnyOf(jobs[0].row_id(), jobs[1].row_id())));
  }
  EXPECT_THAT(DoomedOn(0), ElementsAre(jobs[1].row_id()));
  EXPECT_EQ(Hold().failed_moves(), 0);
}

TEST_F(BalancingTest, SourceStaysIfAnotherReplicaIsLostInMidMove) {
  Begin(4);
  Fill(4, {.replication = 3}, {0, 1, 2});
  Choose(terms().mutable_sources()->mutable_only(), 0);
  const std::vector<Job> jobs = Launch();
  ASSERT_THAT(jobs, SizeIs(1));
  nodes_[1].Disconnect();
  Do(jobs[0]);
  for (const int node : {0, 2, 3}) EXPECT_THAT(DoomedOn(node), IsEmpty());
}

TEST_F(BalancingTest, SourceStaysIfItBecomesTheLastInItsRackInMidMove) {
  SetRacks({"/a", "/a", "/b", "/b", "/b"});
  Begin(4);
  Fill(4, {.replication = 3}, {0, 1, 2});
  Choose(terms().mutable_sources()->mutable_only(), 0);
  const Job move = Launch().at(0);
  AtOnce([&] {
    nodes_[1].Disconnect();
    nodes_[1].hello.set_host_name("host4");
    nodes_[1].Join(*manager_);
  });
  Do(move);
  Heal();
  EXPECT_THAT(HoldersOf(RowOf(move.row_id())), testing::AllOf(SizeIs(3), testing::Contains(0)));
}

TEST_F(BalancingTest, SourceStaysIfItsCopyIsOnANodeThatLeaves) {
  Begin(2);
  Fill(4, {.replication = 1}, {0});
  const Job move = Launch().at(0);
  AtOnce([&] {
    Do(move);
    Decommission({1});
  });
  EXPECT_THAT(DoomedOn(0), IsEmpty());
}

TEST_F(BalancingTest, ReplicationThatChangesInMidMoveIsMetInTwoRacks) {
  SetRacks({"/a", "/b", "/b", "/a"});
  Begin(4);
  Fill(12, {.replication = 3}, {0, 1, 2});
  Choose(terms().mutable_sources()->mutable_only(), 0);
  const std::vector<Job> moves = Launch();
  ASSERT_THAT(moves, SizeIs(3));
  BlockRow fewer = RowOf(moves[0].row_id());
  BlockRow more = RowOf(moves[1].row_id());
  fewer.layout.replication = 2;
  more.layout.replication = 4;
  AtOnce([&] {
    Commit(fewer);
    Commit(more);
    for (const Job& move : moves) Do(move);
  });
  Heal();
  EXPECT_THAT(HoldersOf(fewer), ElementsAre(testing::AnyOf(1, 2), 3));
  EXPECT_THAT(HoldersOf(more), ElementsAre(0, 1, 2, 3));
}

TEST_F(BalancingTest, BlocksMoveWithinTheirRackWhileTheOtherRackIsFull) {
  SetRacks({"/a", "/a", "/a", "/b"});
  Begin(4);
  Fill(100, {.replication = 1}, {3});
  ShowUsage();
  Fill(12, {.replication = 2}, {0, 1});
  Choose(terms().mutable_nodes()->mutable_excepted(), 3);
  EXPECT_EQ(Finish().state(), Response::LEVEL);
  EXPECT_EQ(Pieces()[2], 7);
}

TEST_F(BalancingTest, NodesThatRepairUsesGetNoMoves) {
  Begin(2);
  Fill(10, {.replication = 1}, {0});
  Held({.replication = 2}, {0}, kMiB);
  const Job repair = OnlyJob();
  EXPECT_THAT(Launch(), SizeIs(1));
  EXPECT_EQ(Look().state(), Response::WORKING);
  Do(repair);
  EXPECT_EQ(Finish().state(), Response::LEVEL);
}

TEST_F(BalancingTest, SourceKeepsToItsBandwidthHoweverManyTargetsThereAre) {
  Begin(5);
  Fill(50, {.replication = 1}, {0});
  nodes_[0].heartbeat.set_balance_limit(kMiB);
  EXPECT_THAT(Launch(), SizeIs(1));
  for (int second = 1; second <= 3; ++second) {
    Pass(seconds(1));
    EXPECT_THAT(Jobs(), SizeIs(1 + second));
  }
}

TEST_F(BalancingTest, FailingTargetRestsAndTheFailureIsTold) {
  Begin(2);
  Fill(4, {.replication = 1}, {0});
  Refuse(Launch().at(0));
  const Response answer = Look();
  EXPECT_EQ(answer.failed_moves(), 1);
  EXPECT_THAT(answer.last_failure(), testing::HasSubstr("on fire"));
  EXPECT_THAT(Jobs(), IsEmpty());
  Pass(seconds(1));
  EXPECT_EQ(Finish().state(), Response::LEVEL);
}

TEST_F(BalancingTest, ColdBlocksGoFirstAndHotOnesIfTheyMust) {
  Begin(2);
  const std::vector<BlockRow> rows = Fill(8, {.replication = 1}, {0});
  for (int i = 0; i < 6; ++i) catalog_.NoteUse(rows[i].id, clock_.UnixMillis());
  terms().set_hot_interval_ms(3'600'000);
  EXPECT_EQ(Finish().moved_pieces(), 3);
  EXPECT_THAT(HoldersOf(rows[6]), ElementsAre(1));
  EXPECT_THAT(HoldersOf(rows[7]), ElementsAre(1));
}

TEST_F(BalancingTest, PiecesUnderTheLeastSizeStay) {
  Begin(2);
  Fill(8, {.replication = 1}, {0});
  terms().set_least_piece_bytes(kMiB + 1);
  EXPECT_EQ(Finish().state(), Response::STUCK);
  EXPECT_THAT(Pieces(), ElementsAre(8, 0));
}

TEST_F(BalancingTest, MovesOfAKilledBalancerEndWithItsLease) {
  Begin(2);
  Fill(8, {.replication = 1}, {0});
  ASSERT_THAT(Launch(), SizeIs(3));
  request_.set_run_id(2);
  request_.set_resumes(false);
  EXPECT_EQ(Hold().state(), Response::BARRED);
  Pass(balancer::RunLease::kTerm);
  EXPECT_THAT(Jobs(), IsEmpty());
  EXPECT_FALSE(manager_->balancing().Progress().running);
  EXPECT_EQ(Finish().state(), Response::LEVEL);
}

TEST_F(BalancingTest, NewActiveAdmitsOnlyTheRunThatWasUnderWayAndTrimsItsCopies) {
  Begin(6);
  const std::vector<BlockRow> groups = Fill(24, Rs32(), {0, 1, 2, 3, 4});
  const std::vector<Job> jobs = Launch();
  Follow();
  for (const Job& job : jobs) Do(job);
  Activate();
  proto::BalanceRequest rival = request_;
  rival.set_run_id(2);
  rival.set_resumes(false);
  EXPECT_EQ(Must(manager_->balancing().Hold(rival, "rival")).state(), Response::BARRED);
  EXPECT_EQ(Look().state(), Response::WORKING);
  EXPECT_EQ(Must(manager_->balancing().Hold(rival, "rival")).holder(), "me");
  EXPECT_THAT(Jobs(), IsEmpty());
  AtOnce([&] {
    for (const FakeDataNode& node : nodes_) node.ReportAll();
  });
  request_.set_ends(true);
  Hold();
  Heal();
  request_.set_ends(false);
  EXPECT_EQ(Finish().state(), Response::LEVEL);
  for (const BlockRow& group : groups) ExpectExactlyWhole(group);
}

// HDFS-16420 and HDFS-16423.
TEST_F(BalancingTest, CopiesOfOneIndexDoNotPileUpNorCostAnotherIndex) {
  Begin(10);
  const std::vector<BlockRow> groups = Fill(20, Rs32(), {0, 1, 2, 3, 4});
  for (int round = 0; round < 10; ++round) {
    for (const Job& job : Launch()) Do(job);  // No deletion is carried out.
    clock_.Advance(seconds(1));
  }
  for (const BlockRow& group : groups) {
    std::size_t pieces = 0;
    for (int index = 0; index < 5; ++index) pieces += HoldersOf(group, index).size();
    EXPECT_EQ(pieces, 6);
  }
  EXPECT_EQ(Finish().state(), Response::LEVEL);
  for (const BlockRow& group : groups) ExpectExactlyWhole(group);
}

// The same rows. Each run ends before its copy is made, and every copy is made all the same. The
// rack of index 0 then has the most pieces, and the node of index 1 is the fullest.
TEST_F(BalancingTest, CopiesThatAbandonedRunsPileUpCostNoOtherIndex) {
  SetRacks({"/a", "/a", "/b", "/b", "/c", "/a", "/a", "/a", "/c"});
  Begin(9);
  const std::vector<BlockRow> groups = Fill(20, Rs32(), {0, 1, 2, 3, 4});
  Fill(70, {.replication = 1}, {1});
  Choose(terms().mutable_sources()->mutable_only(), 0);
  terms().set_moves_per_node(1);
  std::vector<Job> abandoned;
  for (const int target : {5, 6, 7, 8}) {
    terms().clear_targets();
    Choose(terms().mutable_targets()->mutable_only(), target);
    abandoned.push_back(Launch().at(0));
    request_.set_ends(true);
    Hold();
    request_.set_ends(false);
    ASSERT_THAT(Jobs(), IsEmpty());
  }
  AtOnce([&] {
    for (const Job& job : abandoned) Do(job);
  });
  const BlockRow group = RowOf(abandoned[0].row_id());
  ASSERT_THAT(HoldersOf(group, 0), ElementsAre(0, 5, 6, 7, 8));
  EXPECT_EQ(Heal(), 0);
  EXPECT_THAT(HoldersOf(group, 0), ElementsAre(testing::AnyOf(0, 8)));
  for (const BlockRow& each : groups) ExpectExactlyWhole(each);
}

// HDFS-16333.
TEST_F(BalancingTest, DecommissionInMidMoveKeepsEachIndexInItsPlace) {
  Begin(8);
  const std::vector<BlockRow> groups = Fill(16, Rs32(), {0, 1, 2, 3, 4});
  terms().set_moves_per_node(2);
  const std::vector<Job> moves = Launch();
  const Nodes leaving = moves.at(0).sources();
  Decommission(leaving);
  const std::vector<Job> both = Jobs();
  // In some groups its own piece is in mid-move, and in some another.
  ASSERT_FALSE(
      std::ranges::all_of(moves, [&](const Job& job) { return job.sources() == leaving; }));
  for (const Job& job : both) {
    for (const proto::PiecePlace& source : job.task.restore().sources()) {
      EXPECT_EQ(source.uuid(), nodes_[source.index()].uuid());
    }
  }
  for (const Job& job : moves) Do(job);
  for (const Job& job : both) {
    if (!job.task.restore().balances()) Do(job);
  }
  Work();
  Finish();
  Heal();
  nodes_[leaving[0]].Disconnect();
  for (const BlockRow& group : groups) ExpectExactlyWhole(group);
}

TEST_F(BalancingTest, RandomClustersEndNoLessTolerantThanTheyBegan) {
  const std::vector<std::string> racks = {"/a", "/b", "/c", "/a", "/b", "/c",
                                          "/a", "/b", "/c", "/a", "/a", "/d"};
  SetRacks(racks);
  Begin(12);
  std::mt19937 random(7);
  Nodes order = {0, 1, 2, 3, 4, 5, 6, 7, 8};
  std::vector<BlockRow> rows;
  for (int i = 0; i < 60; ++i) {
    std::ranges::shuffle(order, random);
    rows.push_back(Fill(1, Rs32(), {order.begin(), order.begin() + 5})[0]);
    rows.push_back(Fill(1, {.replication = 3}, {order.begin() + 5, order.begin() + 8})[0]);
  }
  Heal();
  // The racks of a replicated block, or what a group keeps without its fullest.
  const auto tolerance = [&](const BlockRow& row) {
    std::map<std::string, int> by_rack;
    int fullest = 0;
    for (int index = 0; index < (row.layout.policy ? 5 : 1); ++index) {
      for (const int node : HoldersOf(row, index)) {
        fullest = std::max(fullest, ++by_rack[racks[node]]);
      }
    }
    return row.layout.policy ? 5 - fullest : static_cast<int>(by_rack.size());
  };
  std::vector<int> before;
  std::ranges::transform(rows, std::back_inserter(before), tolerance);
  EXPECT_GT(Finish().moved_pieces(), 30);
  EXPECT_EQ(Heal(), 0);
  for (std::size_t i = 0; i < rows.size(); ++i) EXPECT_GE(tolerance(rows[i]), before[i]);
}

TEST_F(BalancingTest, LargeClusterIsNotWalkedWhileItsTargetsAreBusy) {
  constexpr int kOld = 250;
  Begin(kOld + 2);
  for (int node = 0; node < kOld; ++node) Fill(20, {.replication = 1}, {node});
  terms().set_moves_per_node(4);
  ShowUsage();
  manager_->CatchUp();
  const std::size_t lookups = catalog_.lookups();
  EXPECT_THAT(Launch(), SizeIs(8));
  EXPECT_LT(catalog_.lookups() - lookups, 20);
}

}  // namespace
}  // namespace weft::namenode::test
