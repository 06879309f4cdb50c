#include "datanode/server/deleter.h"

#include <algorithm>
#include <span>

#include "common/log.h"

namespace weft::datanode {
namespace {

// Enough to share a sync well, and few enough that a stop or a new epoch is noticed soon.
constexpr std::size_t kReplicasPerDelete = 256;

}  // namespace

Result<void> Deleter::Submit(const std::string& disk_id, Epoch epoch,
                             std::vector<ReplicaName> names) {
  // Only the first time: the store refuses a disk that has left since.
  if (Submitted(disk_id) == 0 &&
      std::ranges::count(store_.Usage(), disk_id, &DiskUsage::disk_id) == 0) {
    return Fail(Code::kNotFound, "there is no disk {} here", disk_id);
  }
  const std::scoped_lock lock(mutex_);
  const auto batch = unfinished_.insert(unfinished_.end(), std::move(names));
  auto job = [this, disk_id, epoch, batch] {
    if (const Result<void> deleted = Delete(disk_id, epoch, *batch); !deleted) {
      LogWarning("Replicas on disk {} were not deleted: {}", disk_id, deleted.error().message());
    }
    const std::scoped_lock finishing(mutex_);
    counts_[disk_id].finished += batch->size();
    unfinished_.erase(batch);
  };
  Counts& counts = counts_[disk_id];
  if (counts.submitted - counts.finished >= kMaxWaitingReplicas ||
      !threads_.TrySubmit(disk_id, std::move(job))) {
    unfinished_.erase(batch);
    return Fail(Code::kRetryLater, "{} deletions are already waiting for disk {}",
                kMaxWaitingReplicas, disk_id);
  }
  counts.submitted += batch->size();
  return {};
}

bool Deleter::Threatens(const std::string& pool, BlockId id) const {
  const auto is_it = [&](const ReplicaName& name) { return name.id == id && name.pool == pool; };
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(unfinished_,
                             [&](const auto& batch) { return std::ranges::any_of(batch, is_it); });
}

Deleter::Counts Deleter::CountsOf(const std::string& disk_id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = counts_.find(disk_id);
  return found == counts_.end() ? Counts() : found->second;
}

Result<void> Deleter::Delete(const std::string& disk_id, Epoch epoch,
                             const std::vector<ReplicaName>& names) {
  for (std::span<const ReplicaName> rest = names; !rest.empty() && !stopping_;) {
    const std::span batch = rest.first(std::min(rest.size(), kReplicasPerDelete));
    RETURN_IF_ERROR(store_.AcceptEpoch(batch.front().pool, epoch));
    RETURN_IF_ERROR(store_.Delete(disk_id, {batch.begin(), batch.end()}));
    rest = rest.subspan(batch.size());
  }
  return {};
}

}  // namespace weft::datanode
