#include "datanode/status/status.h"

#include <algorithm>
#include <array>

#include "common/version.h"
#include "daemon/monitor/disks.h"
#include "weft/datanode.pb.h"

namespace weft::datanode {
namespace {

using State = DiskStatus::State;

void AddDiskMetrics(const DiskStatus& disk, monitor::Metrics& metrics) {
  const monitor::Labels labels = {{"disk", disk.usage.directory}};
  for (const State state : {State::kWorking, State::kStalled, State::kFailed}) {
    metrics.Add("weft_datanode_disk_state", "1 for the state that the disk is in.",
                disk.state == state, {labels.front(), {"state", std::string(NameOfState(state))}});
  }
  if (disk.state == State::kFailed) return;
  metrics.Add("weft_datanode_disk_capacity_bytes", "Size, less what is reserved.",
              disk.usage.capacity_bytes, labels);
  metrics.Add("weft_datanode_disk_used_bytes", "Taken by replicas.", disk.usage.used_bytes, labels);
  metrics.Add("weft_datanode_disk_remaining_bytes", "Free for replicas.",
              disk.usage.remaining_bytes, labels);
  metrics.Add("weft_datanode_disk_replicas", "Replicas and internal blocks.",
              disk.usage.replica_count, labels);
  metrics.Add("weft_datanode_sync_duration_seconds", "Time to sync a file.", disk.syncs, labels);
}

void AddDiskBalancerMetrics(const MoveProgress& progress, monitor::Metrics& metrics) {
  MoveProgress::Pair all;
  for (const MoveProgress::Pair& pair : progress.pairs) {
    all.planned_bytes += pair.planned_bytes;
    all.moved_bytes += pair.moved_bytes;
    all.errors += pair.errors;
  }
  metrics.Add("weft_datanode_disk_balancer_running", "1 while a plan is carried out.",
              progress.state == "PLAN_UNDER_PROGRESS");
  metrics.Add("weft_datanode_disk_balancer_planned_bytes", "What the latest plan is to move.",
              all.planned_bytes);
  metrics.Add("weft_datanode_disk_balancer_moved_bytes", "What it has moved.", all.moved_bytes);
  metrics.Add("weft_datanode_disk_balancer_errors", "Its moves that failed.", all.errors);
}

}  // namespace

std::string_view NameOfState(State state) {
  using monitor::DiskFigures;
  constexpr std::array kNames = {DiskFigures::kWorking, DiskFigures::kStalled,
                                 DiskFigures::kFailed};
  return kNames.at(static_cast<std::size_t>(state));
}

void DescribeCondition(const ReplicaStore& store, const TransferMeters& meters,
                       proto::DataNodeCondition& condition) {
  condition.set_release(std::string(Version()));
  condition.set_bytes_read(meters.bytes_read.value());
  condition.set_bytes_written(meters.bytes_written.value());
  for (const DiskStatus& disk : store.Statuses()) {
    if (disk.state == State::kFailed) {
      condition.add_failed_directories(disk.usage.directory);
      continue;
    }
    (*condition.mutable_directories())[disk.usage.disk_id] = disk.usage.directory;
    if (disk.state == State::kStalled) condition.add_stalled_disk_ids(disk.usage.disk_id);
  }
}

void DataNodeStatus::TakeTransfers(const TransferMeters& meters) {
  bytes_read = meters.bytes_read.value();
  bytes_written = meters.bytes_written.value();
  for (std::size_t i = 0; i < kOpNames.size(); ++i) {
    const Latencies done = meters.operations[i].Read();
    if (done.count() > 0) operations[kOpNames[i]] = done;
  }
}

Result<void> DataNodeStatus::JudgeHealth() const {
  if (std::ranges::count(disks, State::kWorking, &DiskStatus::state) == 0) {
    return Fail(Code::kIo, "no disk is answering");
  }
  std::vector<std::string> faults;
  for (const SessionStatus& session : namenodes) {
    if (session.fault.empty()) return {};
    faults.push_back(fmt::format("{}: {}", session.namenode.ToString(), session.fault));
  }
  return Fail(Code::kUnreachable, "it has joined no NameNode: {}", fmt::join(faults, "; "));
}

void DataNodeStatus::AddTo(monitor::Metrics& metrics) const {
  for (const SessionStatus& session : namenodes) {
    metrics.Add("weft_datanode_namenode_connected", "1 while its stream to the NameNode is open.",
                session.fault.empty(), {{"namenode", session.namenode.ToString()}});
  }
  for (const DiskStatus& disk : disks) AddDiskMetrics(disk, metrics);
  metrics.Add("weft_datanode_read_bytes_total", "Block data sent to readers.", bytes_read);
  metrics.Add("weft_datanode_written_bytes_total", "Block data received and stored.",
              bytes_written);
  metrics.Add("weft_datanode_transfers", "Transfers under way.", transfers);
  for (const auto& [name, done] : operations) {
    const monitor::Labels labels = {{"operation", std::string(name)}};
    metrics.Add("weft_datanode_transfer_duration_seconds", "Time of a whole transfer.", done,
                labels);
    metrics.Add("weft_datanode_transfer_failures_total", "Transfers that failed.", done.failures,
                labels);
  }
  metrics.Add("weft_datanode_repair_queued_tasks", "Repairs that wait.", repairs.queued);
  metrics.Add("weft_datanode_repair_running_tasks", "Repairs under way.", repairs.running);
  metrics.Add("weft_datanode_repairs_total", "Repairs done.", repairs.completed);
  metrics.Add("weft_datanode_repair_failures_total", "Repairs that failed.", repairs.failed);
  metrics.Add("weft_datanode_scanned_replicas_total", "Replicas checked.", checks.replicas);
  metrics.Add("weft_datanode_scanned_bytes_total", "Their bytes.", checks.bytes);
  metrics.Add("weft_datanode_damaged_replicas_total", "Checks that found damage.", checks.damaged);
  AddDiskBalancerMetrics(disk_balancer, metrics);
}

}  // namespace weft::datanode
