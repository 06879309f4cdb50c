#include "datanode_fixture.h"

#include "datanode/datanode.h"
#include "hadoop/client_datanode.pb.h"
#include "wire/ipc.h"
#include "wire/ipc_client.h"

namespace weft::datanode {

DataNodeFixture::DataNodeFixture() {
  Configure("fs.defaultFS", "hdfs://127.0.0.1:" + std::to_string(namenode_->port()));
  Configure("dfs.datanode.address", "127.0.0.1:0");
  Configure("dfs.datanode.ipc.address", "127.0.0.1:0");
  Configure("dfs.datanode.http.address", "127.0.0.1:0");
  Configure("weft.datanode.drain.timeout", "0");
}

void DataNodeFixture::Configure(std::string_view key, std::string_view value) {
  test::Must(config_.Set(key, value));
}

Config DataNodeFixture::ConfigOf(int node) const {
  Config config = config_;
  test::Must(config.Set("dfs.datanode.data.dir", directory_ / NodeName(node)));
  test::Must(config.Set("dfs.datanode.hostname", NodeName(node)));
  return config;
}

Result<void> DataNodeFixture::Launch(int node) {
  while (std::ssize(nodes_) <= node) nodes_.emplace_back();
  ASSIGN_OR_RETURN(nodes_.at(node).daemon, StartOn(ConfigOf(node), disk(node), SystemClock()));
  return {};
}

hadoop::DatanodeInfo DataNodeFixture::StartNode(int node) {
  const int hellos = Heard(node).hellos;
  test::Must(Launch(node));
  EXPECT_TRUE(test::Eventually([&] {
    const HeardFrom heard = Heard(node);
    return heard.hellos > hellos && heard.full_reports > 0;
  }));
  return NodeAtPort(static_cast<std::uint16_t>(Heard(node).hello.transfer_port()));
}

Nodes DataNodeFixture::StartNodes(int count) {
  Nodes nodes;
  for (int node = 0; node < count; ++node) nodes.push_back(StartNode(node));
  return nodes;
}

void DataNodeFixture::RestartNameNode(FakeNameNode::Options options) {
  options.port = namenode_->port();
  namenode_.reset();
  namenode_ = FakeNameNode::Start(options);
}

proto::FromNameNode DataNodeFixture::Deletion(std::uint64_t epoch, std::int64_t id,
                                              std::uint64_t stamp) const {
  proto::FromNameNode command;
  command.mutable_delete_replicas()->set_epoch(epoch);
  proto::DeleteReplicas::Replica& replica = *command.mutable_delete_replicas()->add_replicas();
  replica.set_disk_id(Heard(0).heartbeat.disks(0).disk_id());
  replica.set_block_id(id);
  replica.set_generation_stamp(stamp);
  return command;
}

bool DataNodeFixture::ReportsFinalized(int node, const hadoop::ExtendedBlock& block,
                                       std::string_view data) const {
  return test::Eventually([&] {
    const proto::ReportedReplica replica =
        Heard(node).replicas[static_cast<std::int64_t>(block.block_id())];
    return replica.state() == proto::ReportedReplica::FINALIZED &&
           replica.generation_stamp() == block.generation_stamp() &&
           replica.length() == data.size() && replica.crc32c() == ec::Crc32c(AsBytes(data));
  });
}

void DataNodeFixture::ExpectHolds(int node, const hadoop::ExtendedBlock& block,
                                  std::string_view data) const {
  EXPECT_TRUE(ReportsFinalized(node, block, data)) << NodeName(node);
  const auto port = static_cast<std::uint16_t>(Heard(node).hello.transfer_port());
  EXPECT_TRUE(ReadStart(NodeAtPort(port), block, data.size()) == data) << NodeName(node);
}

Result<std::uint64_t> DataNodeFixture::VisibleLength(int node,
                                                     const hadoop::ExtendedBlock& block) const {
  hadoop::GetReplicaVisibleLengthRequest request;
  *request.mutable_block() = block;
  hadoop::GetReplicaVisibleLengthResponse response;
  RETURN_IF_ERROR(CallIpc(node, "getReplicaVisibleLength", request, response));
  return response.length();
}

Result<void> DataNodeFixture::CallIpc(int node, std::string_view method,
                                      const google::protobuf::MessageLite& request,
                                      google::protobuf::MessageLite& response) const {
  const auto port = static_cast<std::uint16_t>(Heard(node).hello.ipc_port());
  wire::IpcClient client({.server = {"127.0.0.1", port},
                          .protocol = std::string(wire::kClientDatanodeProtocol),
                          .user = "test"});
  return client.Call(method, request, response);
}

}  // namespace weft::datanode
