#include "common/log.h"
#include "datanode/server/outbox.h"
#include "datanode/store/replica_store.h"
#include "datanode_fixture.h"

namespace weft::datanode {
namespace {

class NameNodeSessions : public DataNodeFixture {
 protected:
  void Delete(std::uint64_t epoch, std::int64_t id, std::uint64_t stamp) {
    Command(0, Deletion(epoch, id, stamp));
  }

  bool ReportsAgain() const {
    return test::Eventually([this] { return Heard(0).full_reports > 0; });
  }
};

TEST_F(NameNodeSessions, HelloNamesTheNodeAndRemembersTheCluster) {
  StartNode(0);
  const proto::Hello first = Heard(0).hello;
  EXPECT_EQ(first.cluster_id(), "");
  EXPECT_EQ(first.ip(), "127.0.0.1");
  EXPECT_NE(first.http_port(), 0);

  StopNode(0);
  EXPECT_TRUE(test::Eventually([this] { return !Heard(0).connected; }));
  StartNode(0);
  EXPECT_EQ(Heard(0).hello.cluster_id(), "CID-1");
  EXPECT_EQ(Heard(0).hello.uuid(), first.uuid());
}

TEST_F(NameNodeSessions, HeartbeatsComeAtTheInterval) {
  Configure("dfs.heartbeat.interval", "10ms");
  StartNode(0);
  EXPECT_TRUE(test::Eventually([this] { return Heard(0).heartbeats > 30; }));
}

TEST_F(NameNodeSessions, UsageIsToldSoonAfterItChanges) {
  Configure("dfs.heartbeat.interval", "1h");
  RawWriter(StartNodes(1), CreateRequest(TestBlock(1))).PutRest(test::Pattern(kMiB));
  EXPECT_TRUE(
      test::Eventually([this] { return Heard(0).heartbeat.disks(0).used_bytes() >= kMiB; }));
  EXPECT_EQ(Heard(0).heartbeat.disks(0).replica_count(), 1);
}

TEST_F(NameNodeSessions, ARestartedNameNodeLearnsWhatItMissed) {
  const Nodes nodes = StartNodes(1);
  RawWriter(nodes, CreateRequest(TestBlock(1))).PutRest("before");
  RestartNameNode({.refusal = Error(Code::kRetryLater, "starting")});
  RawWriter(nodes, CreateRequest(TestBlock(-16))).PutRest("meanwhile");
  RestartNameNode({.epoch = 2});
  ExpectHolds(0, TestBlock(1), "before");
  ExpectHolds(0, TestBlock(-16), "meanwhile");
}

TEST_F(NameNodeSessions, AFullReportComesInSlices) {
  constexpr int kReplicas = 2049;
  {
    const auto store = test::Must(ReplicaStore::Open(ConfigOf(0), LocalDisk()));
    for (int id = 1; id <= kReplicas; ++id) {
      ASSERT_OK(store->Create({.name = {std::string(kTestPool), BlockId(id), GenerationStamp(1)}}));
    }
  }
  Configure("dfs.heartbeat.interval", "10ms");
  StartNode(0);
  EXPECT_EQ(Heard(0).slices, 3);
  EXPECT_EQ(Heard(0).replicas.size(), kReplicas);

  RestartNameNode({.asks_for_slices = false});
  EXPECT_TRUE(test::Eventually([this] { return Heard(0).heartbeats > 10; }));
  EXPECT_EQ(Heard(0).slices, 1);
}

TEST_F(NameNodeSessions, TheFirstHeartbeatNamesTheNewestReplicas) {
  const Nodes nodes = StartNodes(1);
  for (const int id : {7, -32, 9, -16}) RawWriter(nodes, CreateRequest(TestBlock(id))).PutRest("x");
  RestartNameNode({});
  ASSERT_TRUE(ReportsAgain());
  std::vector<std::int64_t> ids;
  const proto::DiskUsage disk = Heard(0).first_heartbeat.disks(0);
  for (const proto::ReportedReplica& replica : disk.newest()) ids.push_back(replica.block_id());
  EXPECT_THAT(ids, testing::ElementsAre(-16, 9));
}

TEST_F(NameNodeSessions, DeletionsSpareNewerStampsAndIgnoreOlderEpochs) {
  RestartNameNode({.epoch = 5});
  const Nodes nodes = StartNodes(1);
  for (const int id : {1, 2, 3}) RawWriter(nodes, CreateRequest(TestBlock(id, 2))).PutRest("data");
  ASSERT_TRUE(ReportsFinalized(0, TestBlock(3, 2), "data"));
  Delete(4, 1, 2);
  Delete(5, 2, 1);
  Delete(5, 3, 2);
  EXPECT_TRUE(test::Eventually([this] { return !Heard(0).replicas.contains(3); }));
  EXPECT_FAILS(VisibleLength(0, TestBlock(3, 2)), Code::kReplicaNotFound, "");
  ExpectHolds(0, TestBlock(1, 2), "data");
  ExpectHolds(0, TestBlock(2, 2), "data");
}

TEST_F(NameNodeSessions, ASupersededNameNodeIsToldButNotObeyed) {
  RestartNameNode({.epoch = 5});
  const Nodes nodes = StartNodes(1);
  for (const int id : {1, 2}) RawWriter(nodes, CreateRequest(TestBlock(id))).PutRest("data");
  StopNode(0);
  RestartNameNode({.epoch = 4});
  StartNode(0);
  Delete(4, 1, 1);
  Delete(5, 2, 1);
  EXPECT_TRUE(test::Eventually([this] { return !Heard(0).replicas.contains(2); }));
  ExpectHolds(0, TestBlock(1), "data");
}

TEST_F(NameNodeSessions, AnotherClusterOrVersionIsToldNothing) {
  RawWriter(StartNodes(1), CreateRequest(TestBlock(1))).PutRest("data");
  for (const FakeNameNode::Options& stranger :
       {FakeNameNode::Options{.cluster_id = "CID-2"}, {.protocol_version = 99}}) {
    RestartNameNode(stranger);
    EXPECT_TRUE(test::Eventually([this] {
      EXPECT_EQ(Heard(0).heartbeats, 0);
      return Heard(0).hellos > 1;
    }));
  }
  RestartNameNode({});
  ExpectHolds(0, TestBlock(1), "data");
}

TEST_F(NameNodeSessions, ARefusedNodeServesWhatItHasAndKeepsTrying) {
  RawWriter(StartNodes(1), CreateRequest(TestBlock(1))).PutRest("data");
  StopNode(0);
  RestartNameNode({.refusal = Error(Code::kPermissionDenied, "not on the list")});
  ASSERT_OK(Launch(0));
  ASSERT_TRUE(test::Eventually([this] { return Heard(0).hellos > 0; }));
  const auto node = NodeAtPort(static_cast<std::uint16_t>(Heard(0).hello.transfer_port()));
  EXPECT_EQ(ReadStart(node, TestBlock(1), 4), "data");
  EXPECT_REFUSED(RawWriter({node}, CreateRequest(TestBlock(2))).response(), hadoop::ERROR,
                 "no NameNode has accepted");
  RestartNameNode({});
  EXPECT_TRUE(ReportsAgain());
}

TEST_F(NameNodeSessions, ARefusalIsLoggedOnce) {
  RestartNameNode({.refusal = Error(Code::kRetryLater, "still loading")});
  testing::internal::CaptureStderr();
  SetLogLevel(LogLevel::kWarning);
  EXPECT_OK(Launch(0));
  EXPECT_TRUE(test::Eventually([this] { return Heard(0).hellos > 3; }));
  StopNode(0);
  SetLogLevel(LogLevel::kOff);
  const std::string log = testing::internal::GetCapturedStderr();
  EXPECT_THAT(log, testing::HasSubstr("still loading"));
  EXPECT_EQ(log.find("still loading"), log.rfind("still loading")) << log;
}

TEST_F(NameNodeSessions, BadSettingsAndTakenPortsAreNamedAtStart) {
  const hadoop::DatanodeInfo running = StartNode(0);
  Configure("dfs.datanode.ipc.address", LinkOf(running));
  const Result<void> taken = Launch(1);
  ASSERT_FALSE(taken.ok());
  EXPECT_THAT(taken.error().message(), testing::HasSubstr(LinkOf(running)));
  Configure("dfs.heartbeat.interval", "0");
  EXPECT_FAILS(Launch(1), Code::kInvalidArgument, "dfs.heartbeat.interval");
}

ReplicaChange ChangeOf(std::string pool, std::size_t id) {
  return {.pool = std::move(pool),
          .disk_id = "DS-1",
          .replica = {.id = BlockId(static_cast<std::int64_t>(id)), .stamp = GenerationStamp(1)}};
}

TEST(OutboxTest, ANewStreamBeginsWithThePoolsLatestChanges) {
  Outbox outbox;
  outbox.Open("BP-1", {});
  for (std::size_t id = 0; id < 2 * Outbox::kRepeatedChanges; ++id)
    outbox.Add(ChangeOf("BP-1", id));
  outbox.Close();
  EXPECT_TRUE(outbox.Take(std::chrono::hours(1)).closed);
  outbox.Add(ChangeOf("BP-1", 9000));
  outbox.Add(ChangeOf("BP-2", 9001));
  outbox.Open("BP-1", {});
  const Outbox::Mail mail = outbox.Take({});
  ASSERT_EQ(mail.changes.size(), Outbox::kRepeatedChanges + 1);
  EXPECT_EQ(mail.changes.back().replica.id, BlockId(9000));
  EXPECT_THAT(outbox.Take({}).changes, testing::IsEmpty());
}

TEST(OutboxTest, TradesAnOverflowForAFullReport) {
  Outbox outbox;
  outbox.Open("BP-1", Epoch(3));
  EXPECT_TRUE(outbox.Take({}).report_afresh);
  EXPECT_FALSE(outbox.Take({}).report_afresh);
  for (std::size_t id = 0; id <= Outbox::kMaxChanges; ++id) outbox.Add(ChangeOf("BP-1", id));
  const Outbox::Mail mail = outbox.Take({});
  EXPECT_TRUE(mail.report_afresh);
  EXPECT_EQ(mail.epoch, Epoch(3));
  ASSERT_EQ(mail.changes.size(), Outbox::kMaxChanges);
  EXPECT_EQ(mail.changes.front().replica.id, BlockId(1));
}

// Within one stream, the NameNode would trust its rows of the new disk, and take the block for
// lost.
TEST(OutboxTest, AnOverflowThatDropsAMoveEndsTheStreamOnce) {
  for (const std::size_t changes_before : {std::size_t{0}, Outbox::kMaxChanges + 5}) {
    Outbox outbox;
    outbox.Open("BP-1", {});
    outbox.Take({});
    std::size_t id = 0;
    const auto add = [&](std::size_t count) {
      for (; count > 0; --count) outbox.Add(ChangeOf("BP-1", ++id));
    };
    add(changes_before);
    ReplicaChange departure = ChangeOf("BP-1", 0);
    outbox.Add(departure);
    departure.disk_id = "DS-old";
    departure.replica.state = ReplicaState::kDeleted;
    outbox.Add(departure);
    add(Outbox::kMaxChanges - 1);
    const Outbox::Mail last = outbox.Take({});
    EXPECT_TRUE(last.closed);
    EXPECT_EQ(last.changes.size(), 0);

    outbox.Add(ChangeOf("BP-1", 0));
    outbox.Add(departure);
    outbox.Open("BP-1", {});
    add(1);
    const Outbox::Mail first = outbox.Take({});
    EXPECT_FALSE(first.closed);
    EXPECT_EQ(first.changes.size(), Outbox::kMaxChanges);
  }
}

}  // namespace
}  // namespace weft::datanode
