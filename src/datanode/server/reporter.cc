#include "datanode/server/reporter.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "common/log.h"
#include "ec/geometry.h"

namespace weft::datanode {
namespace {

constexpr std::size_t kReplicasPerSlice = 1024;
// How soon after the last heartbeat a change in usage may cause the next.
constexpr Duration kMinHeartbeatGap = std::chrono::milliseconds(200);
// How often a report that waits for deletions looks whether they are over.
constexpr Duration kDeletionPollPeriod = std::chrono::milliseconds(20);

void Describe(const ReplicaInfo& replica, proto::ReportedReplica& to) {
  to.set_block_id(replica.id.value());
  to.set_generation_stamp(replica.stamp.value());
  to.set_length(replica.length);
  switch (replica.state) {
    case ReplicaState::kBeingWritten:
      to.set_state(proto::ReportedReplica::BEING_WRITTEN);
      break;
    case ReplicaState::kFinalized:
      to.set_state(proto::ReportedReplica::FINALIZED);
      to.set_crc32c(replica.crc32c);
      break;
    case ReplicaState::kDeleted:
      to.set_state(proto::ReportedReplica::DELETED);
      break;
  }
}

class Reporter {
 public:
  Reporter(const SessionContext& context, const std::string& pool, const SendToNameNode& send)
      : context_(context), pool_(pool), send_(send) {}

  void Run(Outbox& outbox) {
    if (!SendHeartbeat(/*first=*/true)) return;
    while (true) {
      const Outbox::Mail mail = outbox.Take(Patience());
      if (!SendChanges(mail.changes) || mail.closed) return;
      if (mail.report_afresh) BeginReports(mail.epoch);
      if (mail.next_slice) awaiting_turn_ = false;
      if (context_.clock.Now() >= NextHeartbeat() && !SendHeartbeat(/*first=*/false)) return;
      if (!SendSlice()) return;
    }
  }

 private:
  struct DiskReport {
    std::string disk_id;
    // A report must not show replicas that an earlier command is about to delete: the NameNode
    // might count on them and delete the other copies.
    std::uint64_t deletions_before = 0;
    std::optional<BlockId> after{};
    // A disk that cannot be read is tried again after the next heartbeat.
    bool resting = false;
    bool has_failed = false;
  };

  Instant NextHeartbeat() const {
    const Duration interval = context_.heartbeat_interval;
    return last_heartbeat_ + (usage_changed_ ? std::min(interval, kMinHeartbeatGap) : interval);
  }

  Duration Patience() {
    if (NextReport() != reports_.end()) return Duration::zero();
    const Duration until_heartbeat = NextHeartbeat() - context_.clock.Now();
    const bool idle = awaiting_turn_ || std::ranges::all_of(reports_, &DiskReport::resting);
    return idle ? until_heartbeat : std::min(until_heartbeat, kDeletionPollPeriod);
  }

  bool SendHeartbeat(bool first) {
    last_heartbeat_ = context_.clock.Now();
    usage_changed_ = false;
    for (DiskReport& report : reports_) report.resting = false;
    proto::FromDataNode message;
    proto::Heartbeat& heartbeat = *message.mutable_heartbeat();
    heartbeat.set_active_transfers(static_cast<std::uint32_t>(context_.active_transfers()));
    for (const DiskUsage& usage : context_.store.Usage()) {
      proto::DiskUsage& disk = *heartbeat.add_disks();
      disk.set_disk_id(usage.disk_id);
      disk.set_storage_type(usage.storage_type);
      disk.set_capacity_bytes(usage.capacity_bytes);
      disk.set_used_bytes(usage.used_bytes);
      disk.set_remaining_bytes(usage.remaining_bytes);
      disk.set_replica_count(usage.replica_count);
      // A disk that cannot be read says so when it is reported.
      if (first) std::ignore = AddNewest(disk);
    }
    return send_(message);
  }

  Result<void> AddNewest(proto::DiskUsage& disk) {
    // Internal blocks have negative ids.
    for (const BlockId top : {BlockId(-1), BlockId(INT64_MAX)}) {
      ASSIGN_OR_RETURN(const auto id, context_.store.HighestId(disk.disk_id(), pool_, top));
      if (!id || ec::IsStriped(*id) != ec::IsStriped(top)) continue;
      std::optional<BlockId> before;
      if (*id != BlockId(INT64_MIN)) before = BlockId(id->value() - 1);
      ASSIGN_OR_RETURN(const auto found, context_.store.List(disk.disk_id(), pool_, before, 1));
      for (const ReplicaInfo& replica : found) Describe(replica, *disk.add_newest());
    }
    return {};
  }

  bool SendChanges(const std::vector<ReplicaChange>& changes) {
    if (changes.empty()) return true;
    usage_changed_ = true;
    proto::FromDataNode message;
    for (const ReplicaChange& change : changes) {
      proto::ReplicaChanges::Change& to = *message.mutable_changes()->add_changes();
      to.set_disk_id(change.disk_id);
      Describe(change.replica, *to.mutable_replica());
    }
    return send_(message);
  }

  void BeginReports(Epoch epoch) {
    epoch_ = epoch;
    reports_.clear();
    for (const DiskUsage& disk : context_.store.Usage()) {
      reports_.push_back(
          {.disk_id = disk.disk_id, .deletions_before = context_.deleter.Submitted(disk.disk_id)});
    }
  }

  std::vector<DiskReport>::iterator NextReport() {
    if (awaiting_turn_) return reports_.end();
    return std::ranges::find_if(reports_, [this](const DiskReport& report) {
      return !report.resting &&
             context_.deleter.Finished(report.disk_id) >= report.deletions_before;
    });
  }

  bool SendSlice() {
    const auto report = NextReport();
    if (report == reports_.end()) return true;
    const Result<std::vector<ReplicaInfo>> replicas =
        context_.store.List(report->disk_id, pool_, report->after, kReplicasPerSlice);
    if (!replicas) {
      report->resting = true;
      if (!std::exchange(report->has_failed, true)) {
        LogError("Disk {} cannot be reported for now: {}", report->disk_id,
                 replicas.error().message());
      }
      return true;
    }
    proto::FromDataNode message;
    proto::ReportSlice& slice = *message.mutable_report_slice();
    slice.set_disk_id(report->disk_id);
    slice.set_epoch(epoch_.value());
    awaiting_turn_ = true;
    if (const std::optional<BlockId> after = report->after) slice.set_after_id(after->value());
    for (const ReplicaInfo& replica : *replicas) Describe(replica, *slice.add_replicas());
    slice.set_last(replicas->size() < kReplicasPerSlice);
    if (slice.last()) {
      reports_.erase(report);
    } else {
      report->after = replicas->back().id;
    }
    return send_(message);
  }

  const SessionContext& context_;
  const std::string& pool_;
  const SendToNameNode& send_;

  Instant last_heartbeat_;
  bool usage_changed_ = false;
  std::vector<DiskReport> reports_;
  Epoch epoch_;  // Of reports_.
  bool awaiting_turn_ = false;
};

}  // namespace

void ReportUntilClosed(const SessionContext& context, const std::string& pool, Outbox& outbox,
                       const SendToNameNode& send) {
  Reporter(context, pool, send).Run(outbox);
}

}  // namespace weft::datanode
