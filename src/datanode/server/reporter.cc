#include "datanode/server/reporter.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "datanode/server/disk_report.h"

namespace weft::datanode {
namespace {

// How soon after the last heartbeat a change in usage may cause the next.
constexpr Duration kMinHeartbeatGap = std::chrono::milliseconds(200);
// How often a report that waits for deletions looks whether they are over.
constexpr Duration kDeletionPollPeriod = std::chrono::milliseconds(20);
// How long the first heartbeat waits for all disks to name their newest replicas.
constexpr Duration kNewestPatience = std::chrono::seconds(2);

class Reporter {
 public:
  Reporter(const SessionContext& context, const std::string& pool, Outbox& outbox,
           const SendToNameNode& send)
      : context_(context), pool_(pool), outbox_(outbox), send_(send) {}

  void Run() {
    if (!SendHeartbeat(/*first=*/true)) return;
    while (true) {
      Outbox::Mail mail = outbox_.Take(PrepareSlices());
      // A disk that has left and returned unnoticed must be reported like a new one.
      for (const std::string& disk_id : mail.changed_disks) disks_.erase(disk_id);
      if (!mail.changed_disks.empty() && !SendHeartbeat(/*first=*/false)) return;
      if (!SendChanges(mail.changes) || !SendDamage(mail.damaged)) return;
      if (!SendResults(std::move(mail.results)) || mail.closed) return;
      if (mail.report_afresh) BeginReports(mail.epoch);
      if (mail.next_slice) awaiting_turn_ = false;
      if (context_.clock.Now() >= NextHeartbeat() && !SendHeartbeat(/*first=*/false)) return;
      if (!SendSlice()) return;
    }
  }

 private:
  Instant NextHeartbeat() const {
    // A writer that is sent here now would shun this DataNode for minutes.
    if (context_.stopping() && !said_stopping_) return last_heartbeat_;
    const Duration interval = context_.heartbeat_interval;
    return last_heartbeat_ + (usage_changed_ ? std::min(interval, kMinHeartbeatGap) : interval);
  }

  // Returns for how long nothing is due unless the outbox wakes.
  Duration PrepareSlices() {
    Duration patience = NextHeartbeat() - context_.clock.Now();
    for (auto& [disk_id, report] : reports_) {
      if (report.awaits_deletions()) patience = std::min(patience, kDeletionPollPeriod);
      report.Prepare();
      if (report.ready() && !awaiting_turn_) patience = Duration::zero();
    }
    return patience;
  }

  bool SendHeartbeat(bool first) {
    last_heartbeat_ = context_.clock.Now();
    usage_changed_ = false;
    proto::FromDataNode message;
    proto::Heartbeat& heartbeat = *message.mutable_heartbeat();
    said_stopping_ = context_.stopping();
    heartbeat.set_stopping(said_stopping_);
    heartbeat.set_active_transfers(static_cast<std::uint32_t>(context_.active_transfers()));
    heartbeat.set_repair_limit(context_.repair_limit());
    if (context_.move_limit != nullptr) heartbeat.set_balance_limit(context_.move_limit->limit());
    if (context_.describe) context_.describe(*heartbeat.mutable_condition());
    const std::set<std::string> before = std::exchange(disks_, {});
    for (const DiskUsage& usage : context_.store.Usage()) {
      proto::DiskUsage& disk = *heartbeat.add_disks();
      disk.set_disk_id(usage.disk_id);
      disk.set_storage_type(usage.storage_type);
      disk.set_capacity_bytes(usage.capacity_bytes);
      disk.set_used_bytes(usage.used_bytes);
      disk.set_remaining_bytes(usage.remaining_bytes);
      disk.set_replica_count(usage.replica_count);
      disks_.insert(usage.disk_id);
      if (!first && !before.contains(usage.disk_id)) BeginReport(usage.disk_id);
    }
    std::erase_if(reports_, [this](const auto& entry) { return !disks_.contains(entry.first); });
    for (auto& [disk_id, report] : reports_) report.Retry();
    if (first) AddNewest(heartbeat);
    return send_(message);
  }

  // A disk that does not answer in time shows the same in its report, later.
  void AddNewest(proto::Heartbeat& heartbeat) const {
    using Search = std::packaged_task<std::vector<ReplicaInfo>()>;
    std::vector<std::pair<proto::DiskUsage*, std::future<std::vector<ReplicaInfo>>>> answers;
    for (proto::DiskUsage& disk : *heartbeat.mutable_disks()) {
      const auto search = std::make_shared<Search>(
          std::bind_front(NewestReplicas, std::ref(context_.store), disk.disk_id(), pool_));
      auto answer = search->get_future();
      if (context_.listers.TrySubmit(disk.disk_id(), [search] { (*search)(); })) {
        answers.emplace_back(&disk, std::move(answer));
      }
    }
    const auto deadline = std::chrono::steady_clock::now() + kNewestPatience;
    for (auto& [disk, answer] : answers) {
      if (answer.wait_until(deadline) != std::future_status::ready) continue;
      for (const ReplicaInfo& replica : answer.get())
        DescribeReported(replica, *disk->add_newest());
    }
  }

  bool SendChanges(const std::vector<ReplicaChange>& changes) {
    proto::FromDataNode message;
    for (const ReplicaChange& change : changes) {
      if (!disks_.contains(change.disk_id)) continue;
      usage_changed_ = true;
      proto::ReplicaChanges::Change& to = *message.mutable_changes()->add_changes();
      to.set_disk_id(change.disk_id);
      DescribeReported(change.replica, *to.mutable_replica());
      if (const auto report = reports_.find(change.disk_id); report != reports_.end()) {
        report->second.NoteSent(change.replica);
      }
    }
    return !message.has_changes() || send_(message);
  }

  bool SendDamage(const std::vector<DamagedReplica>& damaged) {
    proto::FromDataNode message;
    for (const DamagedReplica& replica : damaged) {
      if (!disks_.contains(replica.disk_id)) continue;
      proto::DamagedReplicas::Replica& to = *message.mutable_damaged()->add_replicas();
      to.set_disk_id(replica.disk_id);
      to.set_block_id(replica.name.id.value());
      to.set_generation_stamp(replica.name.stamp.value());
    }
    return !message.has_damaged() || send_(message);
  }

  bool SendResults(std::vector<proto::TaskResult> results) {
    if (results.empty()) return true;
    proto::FromDataNode message;
    for (proto::TaskResult& result : results) {
      *message.mutable_task_results()->add_results() = std::move(result);
    }
    return send_(message);
  }

  void BeginReports(Epoch epoch) {
    epoch_ = epoch;
    for (const std::string& disk_id : disks_) BeginReport(disk_id);
  }

  void BeginReport(const std::string& disk_id) {
    reports_.erase(disk_id);
    reports_.try_emplace(disk_id, context_, pool_, disk_id, outbox_);
  }

  bool SendSlice() {
    if (awaiting_turn_) return true;
    for (auto& [disk_id, report] : reports_) {
      std::optional<proto::ReportSlice> slice = report.TakeSlice();
      if (!slice) continue;
      awaiting_turn_ = true;
      slice->set_epoch(epoch_.value());
      if (slice->last()) {
        // The NameNode may not have known the replicas when it last heard.
        outbox_.RepeatDamage(slice->disk_id());
        reports_.erase(slice->disk_id());
      }
      proto::FromDataNode message;
      *message.mutable_report_slice() = *std::move(slice);
      return send_(message);
    }
    return true;
  }

  const SessionContext& context_;
  const std::string& pool_;
  Outbox& outbox_;
  const SendToNameNode& send_;

  Instant last_heartbeat_;
  bool usage_changed_ = false;
  bool said_stopping_ = false;
  std::set<std::string> disks_;                // Those of the last heartbeat.
  std::map<std::string, DiskReport> reports_;  // Unfinished ones, by disk.
  Epoch epoch_;                                // Of reports_.
  bool awaiting_turn_ = false;
};

}  // namespace

void ReportUntilClosed(const SessionContext& context, const std::string& pool, Outbox& outbox,
                       const SendToNameNode& send) {
  Reporter(context, pool, outbox, send).Run();
}

}  // namespace weft::datanode
