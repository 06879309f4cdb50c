#include "datanode_fixture.h"

namespace weft::datanode {
namespace {

/// One DataNode. The fixture's NameNode is the first of three, and active in epoch 1.
class SeveralNameNodes : public DataNodeFixture {
 protected:
  Nodes StartWith(const FakeNameNode::Options& second, const FakeNameNode::Options& third) {
    second_ = FakeNameNode::Start(second);
    third_ = FakeNameNode::Start(third);
    const std::string first = ConfigOf(0).GetString("fs.defaultFS", "").substr(strlen("hdfs://"));
    Configure("dfs.nameservices", "ns");
    Configure("dfs.ha.namenodes.ns", "a,b,c");
    Configure("dfs.namenode.rpc-address.ns.a", first);
    Configure("dfs.namenode.rpc-address.ns.b", fmt::format("127.0.0.1:{}", second_->port()));
    Configure("dfs.namenode.rpc-address.ns.c", fmt::format("127.0.0.1:{}", third_->port()));
    return StartNodes(1);
  }

  static bool Hears(const FakeNameNode& namenode, std::int64_t id) {
    return test::Eventually([&] {
      return namenode.Heard("dn0").replicas[id].state() == proto::ReportedReplica::FINALIZED;
    });
  }

  static bool GetsReportIn(FakeNameNode& namenode, std::uint64_t promoted, std::uint64_t epoch) {
    if (!test::Eventually([&] { return namenode.Heard("dn0").full_reports > 0; })) return false;
    const int reports = namenode.Heard("dn0").full_reports;
    proto::FromNameNode message;
    message.mutable_promotion()->set_epoch(promoted);
    namenode.Send("dn0", message);
    return test::Eventually([&] { return namenode.Heard("dn0").full_reports > reports; }) &&
           namenode.Heard("dn0").report_epoch == epoch;
  }

  std::unique_ptr<FakeNameNode> second_;
  std::unique_ptr<FakeNameNode> third_;
};

TEST_F(SeveralNameNodes, AllAreToldAndOnlyTheHighestEpochIsObeyed) {
  const Nodes nodes = StartWith({.epoch = 0}, {.epoch = 0});
  for (const int id : {1, 2}) RawWriter(nodes, CreateRequest(TestBlock(id))).PutRest("data");
  ASSERT_TRUE(Hears(*second_, 2) && Hears(*third_, 2));
  EXPECT_EQ(Heard(0).report_epoch, 1);
  EXPECT_EQ(second_->Heard("dn0").report_epoch, 0);

  EXPECT_TRUE(GetsReportIn(*second_, 3, 3));
  EXPECT_TRUE(GetsReportIn(*third_, 2, 0));
  EXPECT_EQ(second_->Heard("dn0").hellos, 1);
  Command(0, Deletion(1, 1, 1));
  third_->Send("dn0", Deletion(2, 1, 1));
  // Each stream is obeyed in order, so these show that both deletions have been taken in.
  EXPECT_TRUE(GetsReportIn(namenode(), 1, 0) && GetsReportIn(*third_, 2, 0));
  second_->Send("dn0", Deletion(3, 2, 1));
  EXPECT_TRUE(test::Eventually([this] { return !third_->Heard("dn0").replicas.contains(2); }));
  ExpectHolds(0, TestBlock(1), "data");
}

TEST_F(SeveralNameNodes, APausedOrDeadOneDelaysNoOther) {
  Configure("dfs.heartbeat.interval", "1ms");
  const Nodes nodes = StartWith({.epoch = 0, .paused = true}, {.epoch = 0});
  const std::uint16_t port = third_->port();
  third_.reset();
  for (int id = 1; id <= 50; ++id) RawWriter(nodes, CreateRequest(TestBlock(id))).PutRest("data");
  EXPECT_TRUE(Hears(namenode(), 50));
  EXPECT_EQ(second_->Heard("dn0").heartbeats, 0);

  third_ = FakeNameNode::Start({.port = port, .epoch = 0});
  EXPECT_TRUE(Hears(*third_, 50));
}

TEST_F(SeveralNameNodes, OneOfAnotherClusterIsNeitherToldNorObeyed) {
  RawWriter(StartNodes(1), CreateRequest(TestBlock(1))).PutRest("data");
  StopNode(0);
  StartWith({.cluster_id = "CID-2", .epoch = 9}, {.epoch = 0});
  ASSERT_TRUE(test::Eventually([this] { return second_->Heard("dn0").hellos > 1; }));
  EXPECT_EQ(second_->Heard("dn0").heartbeats, 0);
  EXPECT_TRUE(GetsReportIn(*third_, 2, 2));
}

}  // namespace
}  // namespace weft::datanode
