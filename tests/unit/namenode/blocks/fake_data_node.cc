#include "fake_data_node.h"

#include "common/bytes.h"
#include "namenode/blocks/replica.h"
#include "support/results.h"

namespace weft::namenode::test {

using weft::test::Must;

void RecordingLink::Send(proto::FromNameNode message) {
  if (message.has_next_slice()) {
    ++slices_asked_for_;
    return;
  }
  if (message.has_welcome()) epoch_ = message.welcome().epoch();
  if (message.has_promotion()) epoch_ = message.promotion().epoch();
  const std::lock_guard lock(mutex_);
  sent_.push_back(std::move(message));
}

std::vector<proto::FromNameNode> RecordingLink::sent() const {
  const std::lock_guard lock(mutex_);
  return sent_;
}

std::vector<proto::FromNameNode> RecordingLink::TakeSent() {
  const std::lock_guard lock(mutex_);
  return std::exchange(sent_, {});
}

proto::ReportedReplica Finalized(BlockId id, GenerationStamp stamp, std::uint64_t length,
                                 std::optional<std::uint32_t> crc) {
  proto::ReportedReplica replica;
  replica.set_block_id(id.value());
  replica.set_generation_stamp(stamp.value());
  replica.set_length(length);
  replica.set_state(proto::ReportedReplica::FINALIZED);
  if (crc) replica.set_crc32c(*crc);
  return replica;
}

FakeDataNode::FakeDataNode(int number) {
  hello.set_protocol_version(proto::DATA_NODE_PROTOCOL_CURRENT);
  hello.set_uuid(fmt::format("dn{}", number));
  hello.set_host_name(fmt::format("host{}", number));
  hello.set_ip(fmt::format("127.0.1.{}", number));
  hello.set_transfer_port(9866);
  hello.set_ipc_port(9867);
  proto::DiskUsage& disk = *heartbeat.add_disks();
  disk.set_disk_id(fmt::format("DS-{}", number));
  disk.set_storage_type("DISK");
  disk.set_capacity_bytes(100 * kGiB);
  disk.set_used_bytes(10 * kGiB);
  disk.set_remaining_bytes(80 * kGiB);
}

void FakeDataNode::Join(BlockManager& manager) {
  Register(manager);
  ReportAll();
}

void FakeDataNode::Register(BlockManager& manager) {
  Connect(manager);
  Must(Say(hello));
  proto::Heartbeat first = heartbeat;
  if (!replicas.empty()) *first.mutable_disks(0)->add_newest() = replicas.rbegin()->second;
  Must(Say(first));
}

void FakeDataNode::Connect(BlockManager& manager) {
  link = std::make_shared<RecordingLink>();
  session = manager.OpenSession(link);
  obeyed_ = 0;
}

Result<void> FakeDataNode::Say(const proto::Hello& message) const {
  proto::FromDataNode envelope;
  *envelope.mutable_hello() = message;
  return session->Receive(envelope);
}

Result<void> FakeDataNode::Say(const proto::Heartbeat& message) const {
  proto::FromDataNode envelope;
  *envelope.mutable_heartbeat() = message;
  return session->Receive(envelope);
}

Result<void> FakeDataNode::Say(const proto::ReportSlice& message) const {
  proto::FromDataNode envelope;
  *envelope.mutable_report_slice() = message;
  return session->Receive(envelope);
}

void FakeDataNode::Beat() const { Must(Say(heartbeat)); }

void FakeDataNode::ReportAll(std::optional<Epoch> epoch) const {
  constexpr int kSliceReplicas = 700;
  proto::ReportSlice slice;
  slice.set_disk_id(disk_id());
  slice.set_epoch(epoch ? epoch->value() : link->epoch());
  for (const auto& [id, replica] : replicas) {
    *slice.add_replicas() = replica;
    if (slice.replicas_size() < kSliceReplicas) continue;
    Must(Say(slice));
    slice.clear_replicas();
    slice.set_after_id(id.value());
  }
  slice.set_last(true);
  Must(Say(slice));
}

void FakeDataNode::Change(const proto::ReportedReplica& replica) {
  if (replica.state() == proto::ReportedReplica::DELETED) {
    replicas.erase(BlockId(replica.block_id()));
  } else {
    replicas[BlockId(replica.block_id())] = replica;
  }
  if (!session) return;
  proto::FromDataNode message;
  auto& change = *message.mutable_changes()->add_changes();
  change.set_disk_id(disk_id());
  *change.mutable_replica() = replica;
  Must(session->Receive(message));
}

void FakeDataNode::Store(const BlockRow& row, int index, std::optional<std::uint32_t> crc) {
  Change(Finalized(BlockId(row.id.value() + index), row.stamp, BytesAtIndex(row, index), crc));
}

std::vector<BlockId> FakeDataNode::Doomed() const {
  std::vector<BlockId> ids;
  for (const proto::FromNameNode& message : link->sent()) {
    for (const auto& replica : message.delete_replicas().replicas()) {
      ids.emplace_back(replica.block_id());
    }
  }
  return ids;
}

void FakeDataNode::Obey() {
  const std::vector<BlockId> doomed = Doomed();
  for (; obeyed_ < doomed.size(); ++obeyed_) {
    proto::ReportedReplica gone;
    gone.set_block_id(doomed[obeyed_].value());
    gone.set_state(proto::ReportedReplica::DELETED);
    Change(gone);
  }
}

}  // namespace weft::namenode::test
