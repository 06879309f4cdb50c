#include "blocks_fixture.h"

namespace weft::namenode::test {
namespace {

using std::chrono_literals::operator""min;
using std::chrono_literals::operator""s;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

class DataNodeSessionTest : public BlocksFixture {
 protected:
  Uuids Listed(hadoop::DatanodeReportType type) const {
    Uuids uuids;
    const hadoop::DatanodeInfos report = manager_->DataNodeReport(type);
    for (const auto& node : report.datanodes()) uuids.push_back(node.id().datanode_uuid());
    return uuids;
  }

  Result<void> Greet(const proto::Hello& hello) {
    FakeDataNode node(9);
    node.Connect(*manager_);
    return node.Say(hello);
  }

  // A slice of node 0's disk, in a new session.
  Result<void> Report(std::optional<std::int64_t> after, const std::vector<std::int64_t>& ids) {
    nodes_[0].Join(*manager_);
    proto::ReportSlice slice;
    slice.set_disk_id("DS-0");
    if (after) slice.set_after_id(*after);
    for (const auto id : ids) *slice.add_replicas() = Finalized(BlockId(id), {}, 1);
    return nodes_[0].Say(slice);
  }
};

TEST_F(DataNodeSessionTest, WelcomeNamesClusterPoolAndEpoch) {
  Start(1);
  const proto::Welcome welcome = nodes_[0].link->sent().at(0).welcome();
  EXPECT_EQ(welcome.cluster_id(), "CID-1");
  EXPECT_EQ(welcome.block_pool_id(), "BP-1");
  EXPECT_EQ(welcome.epoch(), 1);
}

TEST_F(DataNodeSessionTest, ForeignAndMalformedHellosAreRefusedWithTheCause) {
  Start(0);
  const proto::Hello good = FakeDataNode(1).hello;
  proto::Hello hello = good;
  hello.set_cluster_id("CID-other");
  EXPECT_FAILS(Greet(hello), Code::kInvalidArgument, "CID-other, but this NameNode serves");
  hello = good;
  hello.set_protocol_version(7);
  EXPECT_FAILS(Greet(hello), Code::kProtocol, "version 7, and this NameNode 1");
  hello = good;
  hello.set_ip("--help");
  EXPECT_FAILS(Greet(hello), Code::kProtocol, "not an IP address");
  hello = good;
  hello.set_uuid("");
  EXPECT_FAILS(Greet(hello), Code::kProtocol, "uuid");
  hello = good;
  hello.set_ipc_port(70000);
  EXPECT_FAILS(Greet(hello), Code::kProtocol, "out of range");
  EXPECT_THAT(Listed(hadoop::ALL), IsEmpty());
}

TEST_F(DataNodeSessionTest, ReportShowsUsageAndTheStreamsAddress) {
  Start(0);
  FakeDataNode& node = nodes_.emplace_back(0);
  node.hello.clear_ip();
  node.Join(*manager_);
  const hadoop::DatanodeInfo info = manager_->DataNodeReport(hadoop::LIVE).datanodes(0);
  EXPECT_EQ(info.id().ip_addr(), "127.0.0.1");
  EXPECT_EQ(info.location(), "/default-rack");
  EXPECT_EQ(info.capacity(), 100 * kGiB);
  EXPECT_EQ(info.non_dfs_used(), 10 * kGiB);
  EXPECT_EQ(info.last_update(), clock_.UnixMillis());
}

TEST_F(DataNodeSessionTest, BrokenStreamMakesTheNodeDeadAtOnce) {
  Start(2);
  const BlockRow row = StoredBlock({.replication = 2});
  nodes_[0].Disconnect();
  EXPECT_THAT(Listed(hadoop::DEAD), ElementsAre("dn0"));
  EXPECT_THAT(Listed(hadoop::LIVE), ElementsAre("dn1"));
  EXPECT_THAT(Listed(hadoop::DECOMMISSIONING), IsEmpty());
  EXPECT_THAT(UuidsIn(Locate(row)), ElementsAre("dn1"));
  EXPECT_EQ(Stats().fs.capacity(), 100 * kGiB);
}

TEST_F(DataNodeSessionTest, SilentNodeIsDeadUntilItsNextHeartbeat) {
  Start(1);
  const BlockRow row = StoredBlock({.replication = 1});
  clock_.Advance(10min + 29s);
  EXPECT_EQ(manager_->Topology().data_nodes, 1);
  clock_.Advance(1s);
  EXPECT_THAT(Listed(hadoop::DEAD), ElementsAre("dn0"));
  EXPECT_THAT(UuidsIn(Locate(row)), IsEmpty());
  nodes_[0].Beat();
  EXPECT_THAT(UuidsIn(Locate(row)), ElementsAre("dn0"));
}

TEST_F(DataNodeSessionTest, SameUuidReplacesTheOldSession) {
  Start(1);
  FakeDataNode& again = nodes_.emplace_back(0);
  again.hello.set_transfer_port(1234);
  again.Join(*manager_);
  EXPECT_TRUE(nodes_[0].link->closed());
  EXPECT_FAILS(nodes_[0].Say(nodes_[0].heartbeat), Code::kRetryLater, "replaced");
  nodes_[0].Disconnect();
  ASSERT_THAT(Listed(hadoop::LIVE), ElementsAre("dn0"));
  EXPECT_EQ(manager_->DataNodeReport(hadoop::LIVE).datanodes(0).id().xfer_port(), 1234);
}

TEST_F(DataNodeSessionTest, NewUuidAtAnOldAddressReplacesTheNodeForGood) {
  Start(1);
  const BlockRow row = StoredBlock({.replication = 1});
  FakeDataNode& wiped = nodes_.emplace_back(1);
  wiped.hello.set_ip(nodes_[0].hello.ip());
  wiped.Join(*manager_);
  EXPECT_TRUE(nodes_[0].link->closed());
  EXPECT_THAT(UuidsIn(Locate(row)), IsEmpty());
  Restart();
  EXPECT_THAT(Listed(hadoop::ALL), ElementsAre("dn1"));
}

TEST_F(DataNodeSessionTest, MalformedMessageEndsOnlyThatSession) {
  Start(2);
  EXPECT_FAILS(Report({}, {5, 4}), Code::kProtocol, "out of order at block 4");
  EXPECT_THAT(Listed(hadoop::LIVE), ElementsAre("dn1"));
  EXPECT_FAILS(nodes_[0].Say(nodes_[0].heartbeat), Code::kProtocol, "out of order");
  EXPECT_FAILS(Report(3, {4}), Code::kProtocol, "gap");

  nodes_[0].Join(*manager_);
  proto::Heartbeat twice = nodes_[0].heartbeat;
  *twice.add_disks() = twice.disks(0);
  EXPECT_FAILS(nodes_[0].Say(twice), Code::kProtocol, "listed twice");
  nodes_[0].Join(*manager_);
  EXPECT_FAILS(nodes_[0].Say(nodes_[0].hello), Code::kProtocol, "expected a heartbeat");
  nodes_[0].Connect(*manager_);
  EXPECT_FAILS(nodes_[0].Say(nodes_[0].heartbeat), Code::kProtocol, "open with Hello");
  EXPECT_THAT(Listed(hadoop::LIVE), ElementsAre("dn1"));
}

TEST_F(DataNodeSessionTest, FailedDiskTakesItsReplicasWithIt) {
  Start(2);
  const BlockRow row = StoredBlock({.replication = 2});
  ASSERT_OK(nodes_[0].Say(proto::Heartbeat()));
  nodes_[0].Store(row);
  EXPECT_THAT(UuidsIn(Locate(row)), ElementsAre("dn1"));
  nodes_[0].Beat();
  nodes_[0].ReportAll();
  manager_->CatchUp();
  EXPECT_THAT(UuidsIn(Locate(row)), UnorderedElementsAre("dn0", "dn1"));
}

TEST_F(DataNodeSessionTest, RestartServesFromStoredRowsUntilTheReportCorrectsThem) {
  Start(1);
  const BlockRow row = StoredBlock({.replication = 1});
  Restart();
  EXPECT_THAT(Listed(hadoop::DEAD), ElementsAre("dn0"));
  nodes_[0].Connect(*manager_);
  ASSERT_OK(nodes_[0].Say(nodes_[0].hello));
  nodes_[0].Beat();
  EXPECT_THAT(UuidsIn(Locate(row)), ElementsAre("dn0"));
  nodes_[0].replicas.clear();
  nodes_[0].ReportAll();
  EXPECT_THAT(UuidsIn(Locate(row)), IsEmpty());
}

TEST_F(DataNodeSessionTest, RowsOfAnotherPoolAreForgotten) {
  Start(1);
  const BlockRow row = StoredBlock({.replication = 1});
  Open();
  Activate("BP-2");
  EXPECT_THAT(Listed(hadoop::ALL), IsEmpty());
  nodes_[0].replicas.clear();
  nodes_[0].Connect(*manager_);
  ASSERT_OK(nodes_[0].Say(nodes_[0].hello));
  nodes_[0].Beat();
  EXPECT_THAT(UuidsIn(Locate(row)), IsEmpty());
}

}  // namespace
}  // namespace weft::namenode::test
