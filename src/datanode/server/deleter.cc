#include "datanode/server/deleter.h"

#include <algorithm>
#include <span>

#include "common/log.h"

namespace weft::datanode {
namespace {

// Enough to share a sync well, and few enough that a stop or a new epoch is noticed soon.
constexpr std::size_t kReplicasPerDelete = 256;

}  // namespace

Deleter::Deleter(ReplicaStore& store) : store_(store) {
  for (const DiskUsage& disk : store.Usage()) queues_.try_emplace(disk.disk_id);
}

Result<void> Deleter::Submit(const std::string& disk_id, Epoch epoch,
                             std::vector<ReplicaName> names) {
  const auto found = queues_.find(disk_id);
  if (found == queues_.end()) return Fail(Code::kNotFound, "there is no disk {} here", disk_id);
  Queue& queue = found->second;
  const std::size_t count = names.size();
  auto task = [this, &queue, disk_id, epoch, names = std::move(names)] {
    if (const Result<void> deleted = Delete(disk_id, epoch, names); !deleted) {
      LogWarning("Replicas on disk {} were not deleted: {}", disk_id, deleted.error().message());
    }
    queue.finished += names.size();
  };

  const std::scoped_lock lock(queue.submitting);
  if (queue.submitted - queue.finished >= kMaxWaitingReplicas ||
      !queue.thread.TrySubmit(std::move(task))) {
    return Fail(Code::kRetryLater, "{} deletions are already waiting for disk {}",
                kMaxWaitingReplicas, disk_id);
  }
  queue.submitted += count;
  return {};
}

std::uint64_t Deleter::Submitted(const std::string& disk_id) const {
  const Queue& queue = queues_.at(disk_id);
  // A task may begin before Submit has counted it.
  const std::scoped_lock lock(queue.submitting);
  return queue.submitted;
}

std::uint64_t Deleter::Finished(const std::string& disk_id) const {
  return queues_.at(disk_id).finished;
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
