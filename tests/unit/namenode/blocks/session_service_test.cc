#include "blocks_fixture.h"
#include "daemon/grpc.h"
#include "support/eventually.h"
#include "weft/datanode.grpc.pb.h"

namespace weft::namenode::test {
namespace {

using weft::test::Eventually;

// The DataNode's end of one real stream.
struct GrpcDataNode {
  GrpcDataNode(const GrpcServer& server, const proto::Hello& hello)
      : stub(proto::DataNodeSessions::NewStub(
            NewChannel({.host = "127.0.0.1", .port = server.port()}))) {
    context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(60));
    stream = stub->Session(&context);
    proto::FromDataNode message;
    *message.mutable_hello() = hello;
    stream->Write(message);
  }

  proto::FromNameNode Read() const {
    proto::FromNameNode message;
    stream->Read(&message);
    return message;
  }

  std::unique_ptr<proto::DataNodeSessions::Stub> stub;
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientReaderWriter<proto::FromDataNode, proto::FromNameNode>> stream;
};

class SessionServiceTest : public BlocksFixture {
 protected:
  SessionServiceTest() {
    Open();
    server_ = weft::test::Must(GrpcServer::Listen({.host = "127.0.0.1"}, manager_->service()));
    script_.hello.clear_ip();
  }

  FakeDataNode script_{0};
  std::unique_ptr<GrpcServer> server_;
};

TEST_F(SessionServiceTest, NodeWaitsForActivationReportsAndIsToldToDelete) {
  GrpcDataNode node(*server_, script_.hello);
  Activate();
  ASSERT_EQ(node.Read().welcome().cluster_id(), "CID-1");

  const BlockRow row = NewBlock({.replication = 1});
  proto::FromDataNode message;
  *message.mutable_heartbeat() = script_.heartbeat;
  node.stream->Write(message);
  proto::ReportSlice& slice = *message.mutable_report_slice();
  slice.set_disk_id(script_.disk_id());
  *slice.add_replicas() = Finalized(row.id, row.stamp, row.length);
  slice.set_last(true);
  slice.set_epoch(epoch_.value());
  node.stream->Write(message);
  ASSERT_TRUE(node.Read().has_next_slice());
  EXPECT_EQ(Locate(row).locs_size(), 1);
  EXPECT_EQ(Locate(row).locs(0).id().ip_addr(), "127.0.0.1");

  catalog_.Remove(row.id);
  manager_->BlocksChanged({&row.id, 1});
  const proto::DeleteReplicas command = node.Read().delete_replicas();
  ASSERT_EQ(command.replicas_size(), 1);
  EXPECT_EQ(command.replicas(0).block_id(), row.id.value());

  node.context.TryCancel();
  EXPECT_TRUE(Eventually([&] { return manager_->Topology().data_nodes == 0; }));
}

TEST_F(SessionServiceTest, RefusalCarriesItsCause) {
  Activate();
  script_.hello.set_cluster_id("CID-other");
  const GrpcDataNode node(*server_, script_.hello);
  EXPECT_FALSE(node.Read().has_welcome());
  EXPECT_FAILS(FromStatus(node.stream->Finish()), Code::kInvalidArgument, "CID-other");
}

TEST_F(SessionServiceTest, ReplacedStreamIsBrokenAndTheServerStopsWithOthersOpen) {
  Activate();
  const GrpcDataNode old(*server_, script_.hello);
  ASSERT_TRUE(old.Read().has_welcome());
  const GrpcDataNode current(*server_, script_.hello);
  ASSERT_TRUE(current.Read().has_welcome());
  EXPECT_EQ(old.stream->Finish().error_code(), grpc::StatusCode::CANCELLED);
  server_.reset();
  EXPECT_FALSE(current.stream->Finish().ok());
}

}  // namespace
}  // namespace weft::namenode::test
