#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/monitor/monitor.h"
#include "datanode/mover/move_progress.h"
#include "datanode/server/namenode_session.h"
#include "datanode/store/disk_status.h"
#include "datanode/transfer/meters.h"

namespace weft::datanode {

/// What monitoring shows of a DataNode.
struct DataNodeStatus final : monitor::Status {
  void AddTo(monitor::Beans& beans) const override;
  void AddTo(monitor::Metrics& metrics) const override;

  void TakeTransfers(const TransferMeters& meters);
  /// Fails unless it has a NameNode, and a disk that answers.
  Result<void> JudgeHealth() const;

  std::string uuid;
  Endpoints endpoints;
  std::vector<SessionStatus> namenodes;
  std::vector<DiskStatus> disks;
  std::size_t transfers = 0;
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_written = 0;
  /// By Hadoop's name, of those that have been asked for.
  std::map<std::string_view, Latencies> operations;
  TaskRunner::RepairCounts repairs;
  ReplicaChecker::Totals checks;
  MoveProgress disk_balancer;
};

std::string_view NameOfState(DiskStatus::State state);

/// The part that each heartbeat tells the NameNodes.
void DescribeCondition(const ReplicaStore& store, const TransferMeters& meters,
                       proto::DataNodeCondition& condition);

}  // namespace weft::datanode
