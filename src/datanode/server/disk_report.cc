#include "datanode/server/disk_report.h"

#include <chrono>
#include <memory>
#include <utility>

#include "common/log.h"
#include "datanode/worker/indexed_replica.h"
#include "ec/geometry.h"

namespace weft::datanode {
namespace {

constexpr std::size_t kReplicasPerSlice = 1024;
// Past this many, the slice is read afresh.
constexpr std::size_t kMaxChangesSinceListing = 16 * kKiB;

}  // namespace

void DescribeReported(const ReplicaInfo& replica, proto::ReportedReplica& to) {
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

DiskReport::DiskReport(const SessionContext& context, std::string pool, std::string disk_id,
                       Outbox& outbox)
    : context_(context),
      pool_(std::move(pool)),
      disk_id_(std::move(disk_id)),
      outbox_(outbox),
      deletions_before_(context.deleter.Submitted(disk_id_)) {}

bool DiskReport::awaits_deletions() const {
  return context_.deleter.Finished(disk_id_) < deletions_before_;
}

void DiskReport::Prepare() {
  ready_ = listing_.valid() && listing_.wait_for(Duration::zero()) == std::future_status::ready;
  if (listing_.valid() || resting_ || awaits_deletions()) return;
  const auto promise = std::make_shared<std::promise<Listing>>();
  listing_ = promise->get_future();
  sent_since_.clear();
  // It may outlast the report, and the stream too.
  const auto list = [promise, &store = context_.store, &outbox = outbox_, disk_id = disk_id_,
                     pool = pool_, after = after_] {
    promise->set_value(store.List(disk_id, pool, after, kReplicasPerSlice));
    outbox.Wake();
  };
  if (context_.listers.TrySubmit(disk_id_, list)) return;
  listing_ = {};
  Rest(Error(Code::kRetryLater, "it has not answered earlier listings"));
}

void DiskReport::NoteSent(const ReplicaInfo& change) {
  if (!listing_.valid() || change.id <= after_) return;
  sent_since_[change.id] = change;
  if (sent_since_.size() > kMaxChangesSinceListing) listing_ = {};
}

std::optional<proto::ReportSlice> DiskReport::TakeSlice() {
  if (!std::exchange(ready_, false) || !listing_.valid()) return std::nullopt;
  const Listing listed = listing_.get();
  if (listed) return Merge(*listed);
  Rest(listed.error());
  return std::nullopt;
}

std::optional<proto::ReportSlice> DiskReport::Merge(const std::vector<ReplicaInfo>& listed) {
  const bool reaches_end = listed.size() < kReplicasPerSlice;
  std::map<BlockId, ReplicaInfo> replicas = std::exchange(sent_since_, {});
  if (!reaches_end) replicas.erase(replicas.upper_bound(listed.back().id), replicas.end());
  for (const ReplicaInfo& replica : listed) replicas.try_emplace(replica.id, replica);
  std::erase_if(replicas,
                [](const auto& entry) { return entry.second.state == ReplicaState::kDeleted; });
  // Only its last replica says how far a slice goes.
  if (replicas.empty() && !reaches_end) return std::nullopt;

  proto::ReportSlice slice;
  slice.set_disk_id(disk_id_);
  slice.set_last(reaches_end && replicas.size() <= kReplicasPerSlice);
  if (after_) slice.set_after_id(after_->value());
  for (const auto& [id, replica] : replicas) {
    if (std::cmp_equal(slice.replicas_size(), kReplicasPerSlice)) break;
    DescribeReported(replica, *slice.add_replicas());
    after_ = id;
  }
  return slice;
}

void DiskReport::Rest(const Error& cause) {
  resting_ = true;
  if (std::exchange(has_failed_, true)) return;
  LogError("Disk {} cannot be reported for now: {}", disk_id_, cause.message());
}

std::vector<ReplicaInfo> NewestReplicas(ReplicaStore& store, const std::string& disk_id,
                                        const std::string& pool) {
  std::vector<ReplicaInfo> newest;
  // Internal blocks have negative ids.
  for (const BlockId top : {BlockId(-1), BlockId(INT64_MAX)}) {
    const Result<std::optional<BlockId>> id = store.HighestId(disk_id, pool, top);
    if (!id || !*id || ec::IsStriped(**id) != ec::IsStriped(top)) continue;
    if (const auto found = FindIndexed(store, disk_id, pool, **id)) newest.push_back(*found);
  }
  return newest;
}

}  // namespace weft::datanode
