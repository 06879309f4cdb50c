#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "namenode/blocks/block_manager.h"
#include "namenode/blocks/data_node_session.h"

namespace weft::namenode::test {

/// Records what the block manager sends.
class RecordingLink final : public DataNodeLink {
 public:
  std::string PeerIp() const override { return "127.0.0.1"; }
  void Send(proto::FromNameNode message) override;
  void Close() override { closed_ = true; }

  /// Without the requests for slices.
  std::vector<proto::FromNameNode> sent() const;
  /// The same, which it then forgets.
  std::vector<proto::FromNameNode> TakeSent();
  int slices_asked_for() const { return slices_asked_for_; }
  /// The last that the NameNode has named in a welcome or a promotion.
  std::uint64_t epoch() const { return epoch_; }
  bool closed() const { return closed_; }

 private:
  mutable std::mutex mutex_;  // Guards sent_.
  std::vector<proto::FromNameNode> sent_;
  std::atomic<bool> closed_ = false;
  std::atomic<int> slices_asked_for_ = 0;
  std::atomic<std::uint64_t> epoch_ = 0;
};

proto::ReportedReplica Finalized(BlockId id, GenerationStamp stamp, std::uint64_t length,
                                 std::optional<std::uint32_t> crc = {});

/// A DataNode with one disk that speaks to a block manager without gRPC. Methods that return
/// nothing throw if the manager refuses them. Disconnect it before the manager is destroyed.
class FakeDataNode {
 public:
  /// Node 3 is `dn3`, named `host3`, at 127.0.1.3, with the disk `DS-3`.
  explicit FakeDataNode(int number);

  const std::string& uuid() const { return hello.uuid(); }
  std::string disk_id() const { return heartbeat.disks(0).disk_id(); }
  BlockTarget target() const { return {.node_uuid = uuid(), .disk_id = disk_id()}; }

  /// Says Hello, sends a heartbeat, and reports all that it holds.
  void Join(BlockManager& manager);
  /// The same without the report.
  void Register(BlockManager& manager);
  /// Opens a new session, without saying anything.
  void Connect(BlockManager& manager);
  void Disconnect() { session.reset(); }

  Result<void> Say(const proto::Hello& message) const;
  Result<void> Say(const proto::Heartbeat& message) const;
  Result<void> Say(const proto::ReportSlice& message) const;
  void Beat() const;
  /// Under the epoch that it last heard of, unless another is given.
  void ReportAll(std::optional<Epoch> epoch = {}) const;

  /// Takes the change, and reports it if connected.
  void Change(const proto::ReportedReplica& replica);
  /// Holds its part of the block, finalized.
  void Store(const BlockRow& row, int index = 0, std::optional<std::uint32_t> crc = {});

  /// The ids that it has been told to delete in this session.
  std::vector<BlockId> Doomed() const;
  /// Carries out the deletions that it has not yet, and answers them.
  void Obey();

  proto::Hello hello;
  proto::Heartbeat heartbeat;
  std::map<BlockId, proto::ReportedReplica> replicas;
  std::shared_ptr<RecordingLink> link;
  std::unique_ptr<DataNodeSession> session;

 private:
  std::size_t obeyed_ = 0;
};

}  // namespace weft::namenode::test
