#include "namenode/blocks/intake.h"

#include <absl/container/flat_hash_set.h>

#include <map>

#include "common/log.h"
#include "namenode/blocks/message_checks.h"

namespace weft::namenode {
namespace {

using ChangesByDisk = std::map<DiskNumber, std::vector<ReplicaChange>>;

Replica ReplicaFromReport(const proto::ReportedReplica& reported, DiskNumber disk) {
  Replica replica{.id = BlockId(reported.block_id()),
                  .disk = disk,
                  .stamp = GenerationStamp(reported.generation_stamp()),
                  .length = reported.length(),
                  .finalized = reported.state() == proto::ReportedReplica::FINALIZED};
  if (replica.finalized && reported.has_crc32c()) replica.crc = reported.crc32c();
  return replica;
}

template <typename Reported>
std::vector<Replica> ReplicasFromReport(const Reported& reported, DiskNumber disk) {
  std::vector<Replica> replicas;
  replicas.reserve(reported.size());
  for (const auto& replica : reported) replicas.push_back(ReplicaFromReport(replica, disk));
  return replicas;
}

class Intake final : public DataNodeSession {
 public:
  Intake(BlockParts& parts, Upkeep& upkeep, std::shared_ptr<DataNodeLink> link)
      : parts_(parts), upkeep_(upkeep), link_(std::move(link)) {}

  ~Intake() override { Unregister(); }

  bool AwaitActivation(Duration limit) override {
    return parts_.roster.AwaitIdentity(limit).has_value();
  }

  Result<void> Receive(const proto::FromDataNode& message) override {
    if (failure_) return *failure_;
    Result<void> outcome = registration_
                               ? registration_->WhileCurrent([&] { return Apply(message); })
                               : Greet(message);
    if (!outcome) {
      failure_ = outcome.error();
      LogWarning("ending the session of the DataNode at {}: {}", link_->PeerIp(),
                 outcome.error().message());
      Unregister();
    }
    return outcome;
  }

 private:
  Result<void> Greet(const proto::FromDataNode& message) {
    if (!message.has_hello()) return Fail(Code::kProtocol, "a session must open with Hello");
    proto::Hello hello = message.hello();
    if (hello.ip().empty()) hello.set_ip(link_->PeerIp());
    if (hello.host_name().empty()) hello.set_host_name(hello.ip());
    RETURN_IF_ERROR(CheckHello(hello));
    ASSIGN_OR_RETURN(const std::string rack,
                     parts_.racks->RackOfDataNode(hello.ip(), hello.host_name(),
                                                  parts_.roster.RackAt(hello.ip())));
    ASSIGN_OR_RETURN(registration_, parts_.roster.Register(hello, rack, link_));
    uuid_ = hello.uuid();
    LogInfo("DataNode {} registered from {}:{} in {}", uuid_, hello.ip(), hello.transfer_port(),
            rack);
    return {};
  }

  void Unregister() {
    if (!registration_) return;
    parts_.roster.Unregister(uuid_, *registration_);
    std::exchange(registration_, nullptr)->SetEpoch(Epoch());
    LogInfo("the session of DataNode {} has ended", uuid_);
    parts_.parked.RecheckAll();
    parts_.reclaimer.SuspectAll();  // For repair, and for the census's counts.
    upkeep_.NoteReports();
  }

  Result<void> Apply(const proto::FromDataNode& message) {
    const NodeRef node = parts_.roster.Find(uuid_);
    if (!node) return Fail(Code::kRetryLater, "another DataNode has taken this one's address");
    if (message.has_heartbeat()) return ApplyHeartbeat(*node, message.heartbeat());
    if (message.has_report_slice()) {
      const Instant began = parts_.clock.Now();
      RETURN_IF_ERROR(ApplySlice(*node, message.report_slice()));
      upkeep_.QueueNextSlice(registration_, parts_.clock.Now() - began);
      return {};
    }
    if (message.has_changes()) return ApplyChanges(*node, message.changes());
    if (message.has_damaged()) return ApplyDamage(*node, message.damaged());
    if (!message.has_task_results()) {
      return Fail(Code::kProtocol, "expected a heartbeat or a report");
    }
    RETURN_IF_ERROR(CheckResults(message.task_results()));
    for (const auto& result : message.task_results().results()) registration_->NoteResult(result);
    return {};
  }

  Result<void> ApplyDamage(const RosterNode& node, const proto::DamagedReplicas& damaged) {
    for (const auto& replica : damaged.replicas()) {
      const RosterDisk* disk = node.FindDisk(replica.disk_id());
      if (disk == nullptr) continue;
      const BlockId id(replica.block_id());
      Tolerate(parts_.table->SetDamaged(disk->number, id,
                                        GenerationStamp(replica.generation_stamp()), true));
      LogWarning("DataNode {}:{} reports its blk_{} as damaged", node.hello.ip(),
                 node.hello.transfer_port(), id);
      if (parts_.leading) upkeep_.NoteDamage(RowIdOf(id));
    }
    return {};
  }

  Result<void> ApplyHeartbeat(const RosterNode& node, const proto::Heartbeat& heartbeat) {
    RETURN_IF_ERROR(CheckHeartbeat(heartbeat));
    if (registration_->rows_lag() && parts_.table->Writable()) {
      return Fail(Code::kRetryLater, "the NameNode could not store a report, and needs it again");
    }
    for (const proto::DiskUsage& disk : heartbeat.disks()) {
      if (disk.newest().empty()) continue;
      parts_.safe_mode.InspectNewest(disk.disk_id(), ReplicasFromReport(disk.newest(), {}));
    }
    parts_.roster.Heartbeat(uuid_, *registration_, heartbeat);
    if (!node.LiveAt(parts_.clock.Now())) upkeep_.NoteReports();
    return {};
  }

  Result<void> ApplySlice(const RosterNode& node, const proto::ReportSlice& slice) {
    RETURN_IF_ERROR(CheckSlice(slice));
    const RosterDisk* disk = node.FindDisk(slice.disk_id());
    if (disk == nullptr) {
      return Fail(Code::kProtocol, "disk {} is reported, but no heartbeat lists it",
                  slice.disk_id());
    }
    parts_.roster.NoteSlice();
    std::optional<BlockId>& reached = report_reached_[disk->number];
    if (!slice.has_after_id()) {
      // A DataNode reports anew when it has had to drop changes, so the old rows prove nothing.
      parts_.roster.NoteReport(uuid_, *registration_, disk->number, std::nullopt);
      reached.reset();
    } else if (reached != BlockId(slice.after_id())) {
      return Fail(Code::kProtocol, "the report of disk {} has a gap before block {}",
                  slice.disk_id(), slice.after_id());
    }

    const std::vector<Replica> replicas = ReplicasFromReport(slice.replicas(), disk->number);
    if (replicas.empty() && !slice.last()) return {};
    parts_.safe_mode.InspectSlice(slice, replicas);
    const BlockId through = slice.last() ? BlockId(INT64_MAX) : replicas.back().id;
    Tolerate(parts_.table->Replace(disk->number, reached, through, replicas));
    parts_.parked.RecheckBetween(RowIdOf(reached.value_or(BlockId(INT64_MIN))), through);
    reached = through;
    if (slice.last()) FinishReport(disk->number, Epoch(slice.epoch()));
    upkeep_.NoteReports();
    return {};
  }

  void FinishReport(DiskNumber disk, Epoch epoch) {
    report_reached_.erase(disk);
    parts_.roster.NoteReport(uuid_, *registration_, disk, epoch);
    parts_.reclaimer.SuspectAll();
  }

  Result<void> ApplyChanges(const RosterNode& node, const proto::ReplicaChanges& changes) {
    RETURN_IF_ERROR(CheckChanges(changes));
    registration_->CountChanges();
    ChangesByDisk by_disk;
    absl::flat_hash_set<std::int64_t> arrived;
    for (const auto& change : changes.changes()) {
      const RosterDisk* disk = node.FindDisk(change.disk_id());
      if (disk == nullptr) continue;  // A change may trail the heartbeat that dropped its disk.
      const bool deleted = change.replica().state() == proto::ReportedReplica::DELETED;
      if (!deleted && node.disks.size() > 1) arrived.insert(change.replica().block_id());
      // A replica that changes disks must be on the new one before it leaves the old.
      if (deleted && arrived.contains(change.replica().block_id())) {
        ApplyByDisk(std::exchange(by_disk, {}));
        arrived.clear();
      }
      by_disk[disk->number].push_back(
          {.replica = ReplicaFromReport(change.replica(), disk->number), .deleted = deleted});
    }
    ApplyByDisk(by_disk);
    upkeep_.NoteReports();
    return {};
  }

  void ApplyByDisk(const ChangesByDisk& by_disk) {
    std::vector<BlockId> present;
    std::vector<BlockId> gone;  // Of blocks that may still exist.
    for (const auto& [disk, on_disk] : by_disk) {
      Tolerate(parts_.table->Apply(disk, on_disk));
      for (const ReplicaChange& change : on_disk) {
        const BlockId row_id = RowIdOf(change.replica.id);
        const bool was_garbage = registration_->NoteAnswer(change);
        if (change.deleted && !was_garbage) gone.push_back(row_id);
        if (change.replica.finalized) parts_.held_room.ReleaseOnNode(row_id, uuid_);
        if (!change.deleted) present.push_back(row_id);
      }
    }
    parts_.parked.Recheck(present);
    if (parts_.leading) {
      parts_.reclaimer.Suspect(present);
      if (!gone.empty()) parts_.reclaimer.Suspect(gone);
    }
  }

  // With the NameNode's disk full, the node stays in service so that files can still be read. It
  // is asked to report again once there is room.
  void Tolerate(const Result<void>& stored) {
    if (stored || !registration_->SetRowsLag()) return;
    LogError("cannot store what DataNode {} reports: {}", uuid_, stored.error().message());
  }

  BlockParts& parts_;
  Upkeep& upkeep_;
  const std::shared_ptr<DataNodeLink> link_;
  std::string uuid_;
  std::shared_ptr<Registration> registration_;
  std::optional<Error> failure_;
  std::map<DiskNumber, std::optional<BlockId>> report_reached_;  // Of reports under way.
};

}  // namespace

std::unique_ptr<DataNodeSession> NewIntake(BlockParts& parts, Upkeep& upkeep,
                                           std::shared_ptr<DataNodeLink> link) {
  return std::make_unique<Intake>(parts, upkeep, std::move(link));
}

}  // namespace weft::namenode
