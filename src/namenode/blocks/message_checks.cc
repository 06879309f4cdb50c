#include "namenode/blocks/message_checks.h"

#include <arpa/inet.h>

#include <algorithm>
#include <optional>
#include <set>

#include "ec/geometry.h"
#include "hadoop/hdfs.pb.h"
#include "namenode/blocks/locator.h"

namespace weft::namenode {
namespace {

constexpr std::size_t kMaxNodeNameBytes = 255;

Result<void> CheckNodeName(std::string_view what, std::string_view name) {
  const bool plain = std::ranges::all_of(name, [](unsigned char c) { return c > ' '; });
  if (plain && !name.empty() && name.size() <= kMaxNodeNameBytes) return {};
  return Fail(Code::kProtocol, "{} must be 1 to {} bytes, without spaces or control characters",
              what, kMaxNodeNameBytes);
}

bool IsIpAddress(const std::string& text) {
  in6_addr address{};
  return inet_pton(AF_INET, text.c_str(), &address) == 1 ||
         inet_pton(AF_INET6, text.c_str(), &address) == 1;
}

Result<void> CheckReplicaState(const proto::ReportedReplica& replica, bool may_be_deleted) {
  const proto::ReportedReplica::State state = replica.state();
  if (state == proto::ReportedReplica::BEING_WRITTEN ||
      state == proto::ReportedReplica::FINALIZED ||
      (state == proto::ReportedReplica::DELETED && may_be_deleted)) {
    return {};
  }
  return Fail(Code::kProtocol, "block {} is reported in state {}", replica.block_id(),
              static_cast<int>(state));
}

}  // namespace

Result<void> CheckHello(const proto::Hello& hello) {
  if (hello.protocol_version() != proto::DATA_NODE_PROTOCOL_CURRENT) {
    return Fail(Code::kProtocol, "the DataNode speaks protocol version {}, and this NameNode {}",
                hello.protocol_version(), static_cast<int>(proto::DATA_NODE_PROTOCOL_CURRENT));
  }
  RETURN_IF_ERROR(CheckNodeName("a DataNode's uuid", hello.uuid()));
  RETURN_IF_ERROR(CheckNodeName("a DataNode's host name", hello.host_name()));
  RETURN_IF_ERROR(CheckNodeName("a DataNode's IP address", hello.ip()));
  if (hello.cluster_id().size() > kMaxNodeNameBytes) {
    return Fail(Code::kProtocol, "the cluster id is longer than {} bytes", kMaxNodeNameBytes);
  }
  if (hello.uuid() == kNoNodeUuid) return Fail(Code::kProtocol, "{} is not a uuid", kNoNodeUuid);
  if (!IsIpAddress(hello.ip())) return Fail(Code::kProtocol, "{} is not an IP address", hello.ip());
  if (hello.transfer_port() == 0 ||
      std::max({hello.transfer_port(), hello.ipc_port(), hello.http_port()}) > UINT16_MAX) {
    return Fail(Code::kProtocol, "the DataNode's ports ({}, {}, {}) are out of range",
                hello.transfer_port(), hello.ipc_port(), hello.http_port());
  }
  return {};
}

Result<void> CheckHeartbeat(const proto::Heartbeat& heartbeat) {
  if (heartbeat.disks_size() > kMaxDisksPerNode) {
    return Fail(Code::kProtocol, "a DataNode may have {} disks, not {}", kMaxDisksPerNode,
                heartbeat.disks_size());
  }
  std::set<std::string_view> seen;
  for (const proto::DiskUsage& disk : heartbeat.disks()) {
    RETURN_IF_ERROR(CheckNodeName("a disk's id", disk.disk_id()));
    if (!seen.insert(disk.disk_id()).second) {
      return Fail(Code::kProtocol, "disk {} is listed twice", disk.disk_id());
    }
    if (hadoop::StorageType type{}; !hadoop::StorageType_Parse(disk.storage_type(), &type)) {
      return Fail(Code::kProtocol, "disk {} has an unknown storage type", disk.disk_id());
    }
  }
  return {};
}

Result<void> CheckSlice(const proto::ReportSlice& slice) {
  RETURN_IF_ERROR(CheckNodeName("a disk's id", slice.disk_id()));
  std::optional<std::int64_t> previous;
  if (slice.has_after_id()) previous = slice.after_id();
  for (const proto::ReportedReplica& replica : slice.replicas()) {
    RETURN_IF_ERROR(CheckReplicaState(replica, /*may_be_deleted=*/false));
    if (previous >= replica.block_id()) {
      return Fail(Code::kProtocol, "the report of disk {} is out of order at block {}",
                  slice.disk_id(), replica.block_id());
    }
    previous = replica.block_id();
  }
  return {};
}

Result<void> CheckResults(const proto::TaskResults& results) {
  for (const proto::TaskResult& result : results.results()) {
    std::uint32_t highest = 0;
    for (const auto& [index, crc] : result.crcs()) highest = std::max(highest, index);
    for (const auto& place : result.damaged()) highest = std::max(highest, place.index());
    if (std::cmp_greater_equal(highest, ec::kMaxWidth)) {
      return Fail(Code::kProtocol, "the result of task {} names index {}", result.id(), highest);
    }
  }
  return {};
}

Result<void> CheckChanges(const proto::ReplicaChanges& changes) {
  for (const auto& change : changes.changes()) {
    RETURN_IF_ERROR(CheckReplicaState(change.replica(), /*may_be_deleted=*/true));
  }
  return {};
}

}  // namespace weft::namenode
