#pragma once

#include <deque>
#include <memory>
#include <string>

#include "daemon/daemon.h"
#include "fake_namenode.h"
#include "raw_transfer.h"
#include "support/eventually.h"
#include "support/faulty_disk.h"
#include "support/pattern.h"
#include "support/results.h"
#include "support/temp_dir.h"

namespace weft::datanode {

/// Real DataNodes in this process, on loopback, under a fake NameNode.
class DataNodeFixture : public testing::Test {
 protected:
  DataNodeFixture();

  /// Each has joined and reported on return.
  Nodes StartNodes(int count);
  hadoop::DatanodeInfo StartNode(int node);
  /// Does not wait for the NameNode.
  Result<void> Launch(int node);
  void StopNode(int node) { nodes_.at(node).daemon.reset(); }
  void RestartNameNode(FakeNameNode::Options options);

  /// For DataNodes started afterwards.
  void Configure(std::string_view key, std::string_view value);
  Config ConfigOf(int node) const;

  test::FaultyDisk& disk(int node) { return nodes_.at(node).disk; }
  HeardFrom Heard(int node) const { return namenode_->Heard(NodeName(node)); }
  void Command(int node, const proto::FromNameNode& command) {
    namenode_->Send(NodeName(node), command);
  }

  FakeNameNode& namenode() { return *namenode_; }
  /// Of a replica on the first node's first disk.
  proto::FromNameNode Deletion(std::uint64_t epoch, std::int64_t id, std::uint64_t stamp) const;

  /// Whether the NameNode comes to know the replica as finalized, with this stamp and content.
  bool ReportsFinalized(int node, const hadoop::ExtendedBlock& block, std::string_view data) const;
  /// Both in the node's report and to a reader.
  void ExpectHolds(int node, const hadoop::ExtendedBlock& block, std::string_view data) const;
  Result<std::uint64_t> VisibleLength(int node, const hadoop::ExtendedBlock& block) const;
  Result<void> CallIpc(int node, std::string_view method,
                       const google::protobuf::MessageLite& request,
                       google::protobuf::MessageLite& response) const;

 private:
  struct Node {
    test::FaultyDisk disk;
    std::unique_ptr<Daemon> daemon;
  };

  static std::string NodeName(int node) { return "dn" + std::to_string(node); }

  test::TempDir directory_;
  Config config_;
  std::unique_ptr<FakeNameNode> namenode_ = FakeNameNode::Start({});
  std::deque<Node> nodes_;
};

}  // namespace weft::datanode
