// Decommission and maintenance. The tests themselves make the copies that repair would.

#include "blocks_fixture.h"

namespace weft::namenode::test {
namespace {

using namespace std::chrono_literals;
using hadoop::DatanodeInfo;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;
using weft::test::Must;

class LeavingTest : public BlocksFixture {
 protected:
  static std::string Entry(int node, std::string_view more = "") {
    return fmt::format(R"({{"hostName": "127.0.1.{}"{}}})", node, more);
  }
  static std::string Leaver(int node) { return Entry(node, R"(, "adminState": "DECOMMISSIONED")"); }
  std::string Maintained(int node, std::chrono::milliseconds time = 1h) const {
    return Entry(node, fmt::format(R"(, "adminState": "IN_MAINTENANCE",
                                      "maintenanceExpireTimeInMS": {})",
                                   clock_.UnixMillis() + time.count()));
  }

  Result<void> TryRefresh(const std::string& hosts) {
    std::ofstream(dir_ / "hosts") << hosts;
    Set("dfs.namenode.hosts.provider.classname",
        "org.apache.hadoop.hdfs.server.blockmanagement.CombinedHostFileManager");
    Set("dfs.hosts", dir_ / "hosts");
    return manager_->RefreshNodes(config_);
  }
  void Refresh(const std::string& hosts) { Must(TryRefresh(hosts)); }

  /// Once the walk has had every chance.
  DatanodeInfo::AdminState StateOf(int node) {
    manager_->CatchUp();
    Pass(4s);
    const hadoop::DatanodeInfos report = manager_->DataNodeReport(hadoop::ALL);
    for (const DatanodeInfo& info : report.datanodes()) {
      if (info.id().datanode_uuid() == nodes_[node].uuid()) return info.admin_state();
    }
    throw std::runtime_error("the node is not in the report");
  }

  std::vector<std::string> Hosts(hadoop::DatanodeReportType type) const {
    manager_->CatchUp();
    const hadoop::DatanodeInfos report = manager_->DataNodeReport(type);
    std::vector<std::string> hosts;
    for (const DatanodeInfo& info : report.datanodes()) hosts.push_back(info.id().host_name());
    return hosts;
  }

  Uuids Chosen(int replication) const {
    Uuids uuids;
    const PlacementRequest request{.layout = {.replication = replication}};
    for (const auto& target : Must(manager_->ChooseTargets(request)))
      uuids.push_back(target.node_uuid);
    return uuids;
  }

  BlockRow OnFirst(int replication) { return StoredBlock({.replication = replication}); }
};

TEST_F(LeavingTest, ANodeIsDecommissionedOnceEveryBlockIsWholeWithoutIt) {
  Start(6);
  std::vector<BlockRow> rows;
  rows.reserve(250);
  for (int i = 0; i < 250; ++i) rows.push_back(OnFirst(2));
  const BlockRow group = StoredBlock(Rs32());
  Refresh(Leaver(0));
  EXPECT_THAT(Hosts(hadoop::DECOMMISSIONING), ElementsAre("host0"));
  EXPECT_THAT(Chosen(6),
              testing::AllOf(testing::SizeIs(5), testing::Not(testing::Contains("dn0"))));

  nodes_[5].Store(group, 0);
  for (const BlockRow& row : std::span(rows).first(rows.size() - 1)) nodes_[2].Store(row);
  EXPECT_EQ(StateOf(0), DatanodeInfo::DECOMMISSION_INPROGRESS);
  nodes_[2].Store(rows.back());
  EXPECT_EQ(StateOf(0), DatanodeInfo::DECOMMISSIONED);
  EXPECT_THAT(Hosts(hadoop::DECOMMISSIONING), IsEmpty());
  EXPECT_THAT(Hosts(hadoop::LIVE), testing::Contains("host0"));
  EXPECT_THAT(DoomedOn(0), IsEmpty());
  EXPECT_EQ(Stats().fs.capacity(), 5 * nodes_[0].heartbeat.disks(0).capacity_bytes());
}

TEST_F(LeavingTest, AGroupNeedsTheLeaversOwnIndexElsewhere) {
  Start(7);
  const BlockRow group = StoredBlock(Rs32());
  Refresh(Leaver(0));
  nodes_[5].Store(group, 1);
  EXPECT_EQ(StateOf(0), DatanodeInfo::DECOMMISSION_INPROGRESS);
  nodes_[6].Store(group, 0);
  EXPECT_EQ(StateOf(0), DatanodeInfo::DECOMMISSIONED);
}

TEST_F(LeavingTest, LeaversDoNotStandInForEachOther) {
  Start(3);
  const BlockRow row = OnFirst(1);
  Refresh(Leaver(0) + Leaver(1));
  nodes_[1].Store(row);
  nodes_[1].Join(*manager_);
  EXPECT_EQ(StateOf(0), DatanodeInfo::DECOMMISSION_INPROGRESS);
  EXPECT_EQ(StateOf(1), DatanodeInfo::DECOMMISSION_INPROGRESS);
}

TEST_F(LeavingTest, ACopyThatIsLostAgainHoldsTheNode) {
  Start(3);
  const BlockRow first = OnFirst(1);
  const BlockRow second = OnFirst(1);
  Refresh(Leaver(0));
  ASSERT_EQ(StateOf(0), DatanodeInfo::DECOMMISSION_INPROGRESS);
  nodes_[1].Store(first);
  manager_->CatchUp();
  nodes_[1].Disconnect();
  nodes_[2].Store(second);
  EXPECT_EQ(StateOf(0), DatanodeInfo::DECOMMISSION_INPROGRESS);
}

// HDFS-17658. No DataNode has even reported the block.
TEST_F(LeavingTest, ABlockBeingWrittenHoldsItsTargets) {
  Start(4);
  BlockRow row = NewBlock({.replication = 2}, 0, BlockState::kUnderConstruction);
  Refresh(Leaver(0) + Maintained(1));
  EXPECT_EQ(StateOf(0), DatanodeInfo::DECOMMISSION_INPROGRESS);
  EXPECT_EQ(StateOf(1), DatanodeInfo::ENTERING_MAINTENANCE);

  row.length = 7;
  row.state = BlockState::kComplete;
  for (const int node : {0, 1}) nodes_[node].Store(row);
  Commit(row);
  EXPECT_EQ(StateOf(0), DatanodeInfo::DECOMMISSION_INPROGRESS);
  for (const int node : {2, 3}) nodes_[node].Store(row);
  EXPECT_EQ(StateOf(0), DatanodeInfo::DECOMMISSIONED);
  EXPECT_EQ(StateOf(1), DatanodeInfo::IN_MAINTENANCE);
}

TEST_F(LeavingTest, ABlockThatWasPlacedBeforeTheReleaseUndoesIt) {
  Start(2);
  Refresh(Leaver(0));
  ASSERT_EQ(StateOf(0), DatanodeInfo::DECOMMISSIONED);
  const BlockRow row = NewBlock({.replication = 1}, 0, BlockState::kUnderConstruction);
  manager_->HoldRoom(row, kMiB);
  EXPECT_EQ(StateOf(0), DatanodeInfo::DECOMMISSION_INPROGRESS);
  Delete(row);
  EXPECT_EQ(StateOf(0), DatanodeInfo::DECOMMISSIONED);
}

TEST_F(LeavingTest, AfterARestartOnlyFreshReportsCount) {
  Start(2);
  const BlockRow row = OnFirst(1);
  Refresh(Leaver(0));
  nodes_[1].Store(row);
  ASSERT_EQ(StateOf(0), DatanodeInfo::DECOMMISSIONED);

  Restart();
  nodes_[0].Join(*manager_);
  nodes_[1].Register(*manager_);
  EXPECT_EQ(StateOf(0), DatanodeInfo::DECOMMISSION_INPROGRESS);
  ASSERT_FALSE(InSafeMode());
  nodes_[0].Register(*manager_);
  nodes_[1].ReportAll();
  EXPECT_EQ(StateOf(0), DatanodeInfo::DECOMMISSION_INPROGRESS);
  nodes_[0].ReportAll();
  EXPECT_EQ(StateOf(0), DatanodeInfo::DECOMMISSIONED);
}

TEST_F(LeavingTest, OnlyTheActiveReleasesAndEachAnew) {
  Start(2);
  Refresh(Leaver(0));
  ASSERT_EQ(StateOf(0), DatanodeInfo::DECOMMISSIONED);
  Follow();
  EXPECT_EQ(StateOf(0), DatanodeInfo::DECOMMISSION_INPROGRESS);
  Activate();
  EXPECT_EQ(StateOf(0), DatanodeInfo::DECOMMISSION_INPROGRESS);
  nodes_[0].ReportAll();
  EXPECT_EQ(StateOf(0), DatanodeInfo::DECOMMISSIONED);
}

TEST_F(LeavingTest, NothingIsReleasedInSafeModeOrOnAnUnreadableNamespace) {
  Start(2);
  const BlockRow row = OnFirst(1);
  manager_->EnterSafeMode();
  Refresh(Leaver(0));
  nodes_[1].Store(row);
  EXPECT_EQ(StateOf(0), DatanodeInfo::DECOMMISSION_INPROGRESS);
  catalog_.SetUnreadable(true);
  Must(manager_->LeaveSafeMode());
  EXPECT_EQ(StateOf(0), DatanodeInfo::DECOMMISSION_INPROGRESS);
  catalog_.SetUnreadable(false);
  EXPECT_EQ(StateOf(0), DatanodeInfo::DECOMMISSIONED);
}

TEST_F(LeavingTest, ADeadLeaverWaitsForItsBlocksAndForAnyThatAreMissing) {
  Start(3);
  const BlockRow known = OnFirst(2);
  Refresh(Leaver(0));
  nodes_[0].Disconnect();
  EXPECT_EQ(StateOf(0), DatanodeInfo::DECOMMISSION_INPROGRESS);
  const BlockRow unreported = OnFirst(1);
  nodes_[2].Store(known);
  EXPECT_EQ(StateOf(0), DatanodeInfo::DECOMMISSION_INPROGRESS);
  Delete(unreported);
  EXPECT_EQ(StateOf(0), DatanodeInfo::DECOMMISSIONED);

  Refresh("");
  EXPECT_THAT(Hosts(hadoop::ALL), ElementsAre("host1", "host2"));
  Restart();
  EXPECT_THAT(Hosts(hadoop::ALL), ElementsAre("host1", "host2"));
}

TEST_F(LeavingTest, ARecommissionedNodeTakesWritesAndItsSurplusGoes) {
  Start(2);
  const BlockRow row = OnFirst(1);
  Refresh(Leaver(0));
  manager_->CatchUp();
  nodes_[1].Store(row);
  // A block is not trimmed while a task for it is unanswered.
  proto::FromDataNode answers;
  for (const proto::FromNameNode& message : nodes_[1].link->sent()) {
    for (const proto::Task& task : message.tasks().tasks()) {
      answers.mutable_task_results()->add_results()->set_id(task.id());
    }
  }
  ASSERT_OK(nodes_[1].session->Receive(answers));
  ASSERT_EQ(StateOf(0), DatanodeInfo::DECOMMISSIONED);
  Refresh(Leaver(0));
  EXPECT_THAT(Hosts(hadoop::DECOMMISSIONING), IsEmpty());

  Refresh("");
  EXPECT_EQ(StateOf(0), DatanodeInfo::NORMAL);
  EXPECT_THAT(Chosen(2), UnorderedElementsAre("dn0", "dn1"));
  EXPECT_EQ(DoomedOn(0).size() + DoomedOn(1).size(), 1);
}

TEST_F(LeavingTest, MaintenanceNeedsOneReplicaOrEnoughToReadAGroup) {
  Start(6);
  const BlockRow lone = OnFirst(1);
  OnFirst(2);
  StoredBlock(Rs32());
  Refresh(Maintained(0));
  EXPECT_THAT(Hosts(hadoop::ENTERING_MAINTENANCE), ElementsAre("host0"));
  nodes_[5].Store(lone);
  EXPECT_EQ(StateOf(0), DatanodeInfo::IN_MAINTENANCE);
  EXPECT_THAT(Hosts(hadoop::IN_MAINTENANCE), ElementsAre("host0"));

  Refresh(Maintained(0) + Maintained(3) + Maintained(4));
  EXPECT_EQ(StateOf(3), DatanodeInfo::ENTERING_MAINTENANCE);
  Refresh(Maintained(0) + Maintained(3));
  EXPECT_EQ(StateOf(3), DatanodeInfo::IN_MAINTENANCE);
}

TEST_F(LeavingTest, ANodeInMaintenanceIsNotRebuiltUntilThatEnds) {
  Start(3);
  BlockRow row = NewBlock({.replication = 2});
  row.crcs[0] = 7;
  catalog_.Put(row);
  for (const int node : {0, 1}) nodes_[node].Store(row, 0, 7);
  const auto is_told_to_restore = [&] {
    return std::ranges::any_of(nodes_[2].link->sent(), [](const proto::FromNameNode& message) {
      return std::ranges::any_of(message.tasks().tasks(), &proto::Task::has_restore);
    });
  };
  Refresh(Maintained(0, 1h));
  ASSERT_EQ(StateOf(0), DatanodeInfo::IN_MAINTENANCE);
  nodes_[0].Disconnect();
  for (int i = 0; i < 118; ++i) Pass(29s);
  EXPECT_EQ(StateOf(0), DatanodeInfo::IN_MAINTENANCE);
  EXPECT_FALSE(is_told_to_restore());
  for (int i = 0; i < 8; ++i) Pass(29s);
  EXPECT_EQ(StateOf(0), DatanodeInfo::NORMAL);
  EXPECT_TRUE(is_told_to_restore());
}

TEST_F(LeavingTest, ReadersTryStaleAndLeavingHoldersLast) {
  Start(4);
  const BlockRow row = OnFirst(4);
  Refresh(Leaver(0) + Maintained(1));
  NewBlock({.replication = 2}, 0, BlockState::kUnderConstruction);
  for (const int node : {0, 1}) nodes_[node].Join(*manager_);
  clock_.Advance(30s);
  for (const int node : {0, 1, 3}) nodes_[node].Beat();
  const hadoop::LocatedBlock located = Locate(row, "127.0.1.0");
  EXPECT_THAT(UuidsIn(located), ElementsAre("dn3", "dn2", "dn1", "dn0"));
  EXPECT_EQ(located.locs(3).admin_state(), DatanodeInfo::DECOMMISSION_INPROGRESS);
  EXPECT_THAT(Chosen(4), ElementsAre("dn3"));
}

TEST_F(LeavingTest, ANodeInMaintenanceIsOfferedOnlyIfTheReadWouldFail) {
  Start(2);
  const BlockRow row = OnFirst(2);
  Refresh(Maintained(0));
  ASSERT_EQ(StateOf(0), DatanodeInfo::IN_MAINTENANCE);
  EXPECT_THAT(UuidsIn(Locate(row)), ElementsAre("dn1"));
  nodes_[1].Disconnect();
  EXPECT_THAT(UuidsIn(Locate(row)), ElementsAre("dn0"));
}

TEST_F(LeavingTest, ANodeThatIsNotIncludedIsRefusedAndNotShown) {
  Start(2);
  const BlockRow row = OnFirst(2);
  Refresh(Entry(1, R"(, "upgradeDomain": "ud1")") + Entry(9) + Entry(9));
  EXPECT_TRUE(nodes_[0].link->closed());
  EXPECT_THAT(UuidsIn(Locate(row)), ElementsAre("dn1"));
  EXPECT_EQ(Locate(row).locs(0).upgrade_domain(), "ud1");
  nodes_[0].Connect(*manager_);
  EXPECT_FAILS(nodes_[0].Say(nodes_[0].hello), Code::kPermissionDenied, "dfs.hosts");
  EXPECT_THAT(Hosts(hadoop::ALL), ElementsAre("host1", "127.0.1.9"));
  EXPECT_THAT(Hosts(hadoop::DEAD), ElementsAre("127.0.1.9"));

  Refresh("");
  nodes_[0].Join(*manager_);
  EXPECT_THAT(UuidsIn(Locate(row)), UnorderedElementsAre("dn0", "dn1"));
}

TEST_F(LeavingTest, ABadFileChangesNothingAndStopsAStart) {
  SetRacks({"/a", "/a"});
  Start(2);
  Refresh(Leaver(0));
  SetRacks({"/b", "/b"});
  EXPECT_FAILS(TryRefresh(Leaver(1) + "\n{"), Code::kInvalidArgument, "line 2");
  std::ofstream(dir_ / "racks") << "host1";
  EXPECT_FAILS(TryRefresh(Leaver(1)), Code::kInvalidArgument, "line 1");
  EXPECT_EQ(StateOf(0), DatanodeInfo::DECOMMISSIONED);
  EXPECT_EQ(StateOf(1), DatanodeInfo::NORMAL);
  nodes_[1].Join(*manager_);
  EXPECT_EQ(manager_->DataNodeReport(hadoop::ALL).datanodes(1).location(), "/a");

  SetRacks({"/b", "/b"});
  Refresh("");
  nodes_[1].Join(*manager_);
  EXPECT_EQ(manager_->DataNodeReport(hadoop::ALL).datanodes(1).location(), "/b");
  std::ofstream(dir_ / "hosts") << "{";
  EXPECT_FAILS(BlockManager::Open(config_, dir_ / "other", catalog_, clock_),
               Code::kInvalidArgument, "dfs.hosts");
}

}  // namespace
}  // namespace weft::namenode::test
