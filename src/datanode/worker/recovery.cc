#include "datanode/worker/recovery.h"

#include <algorithm>
#include <vector>

namespace weft::datanode {
namespace {

constexpr std::size_t kKeptCopyStepBytes = 256 * kKiB;

// With the stored checksums, so that any rot stays detectable.
Result<void> CopyAsStored(const ReplicaReader& source, ReplicaWriter& copy) {
  const ec::ChecksumSpec spec = source.checksum();
  const std::uint64_t length = source.info().length;
  std::vector<std::uint8_t> data;
  std::vector<std::uint8_t> sums;
  for (std::uint64_t at = 0; at < length; at += data.size()) {
    data.resize(
        std::min<std::uint64_t>(RoundUp(kKeptCopyStepBytes, spec.chunk_bytes), length - at));
    sums.resize(spec.SumsBytes(data.size()));
    RETURN_IF_ERROR(source.Read(at, data));
    if (!sums.empty()) RETURN_IF_ERROR(source.ReadSums(at, sums));
    RETURN_IF_ERROR(copy.Append(at, data, sums));
  }
  RETURN_IF_ERROR(copy.Finalize());
  return {};
}

// Leaves a fenced copy, which may be that of an earlier attempt.
Result<void> PrepareCopy(ReplicaStore& store, const std::string& pool,
                         const proto::SettleTask& task) {
  ASSIGN_OR_RETURN(const auto source, store.Read({pool, BlockId(task.block_id()), {}}));
  const ReplicaInfo& original = source->info();
  const ReplicaName name{pool, BlockId(task.copy_id()), original.stamp};
  if (!store.DiskOf(name)) {
    ASSIGN_OR_RETURN(const auto copy, store.Create({.name = name,
                                                    .checksum = source->checksum(),
                                                    .size_hint = original.length,
                                                    .temporary = true}));
    RETURN_IF_ERROR(CopyAsStored(*source, *copy));
  }
  ASSIGN_OR_RETURN(const auto fenced, store.Fence(name, GenerationStamp(task.recovery_stamp())));
  const bool differs = fenced && fenced->replica.stamp == original.stamp &&
                       fenced->replica.crc32c != original.crc32c;
  if (!differs || task.keep_damage()) return {};
  return Fail(Code::kChecksum, "the copy of blk_{} does not match its CRC", original.id);
}

Result<ReplicaInfo> SettleReplica(ReplicaStore& store, const std::string& pool,
                                  const proto::SettleTask& task) {
  if (task.has_copy_id()) RETURN_IF_ERROR(PrepareCopy(store, pool, task));
  const BlockId id(task.has_copy_id() ? task.copy_id() : task.block_id());
  return store.Settle({pool, id, GenerationStamp(task.recovery_stamp())}, task.length(),
                      task.keep_damage() ? OnDamage::kKeep : OnDamage::kRefuse);
}

}  // namespace

void DescribeForTask(const ReplicaInfo& info, proto::TaskResult::Replica& replica) {
  replica.set_generation_stamp(info.stamp.value());
  replica.set_length(info.length);
  replica.set_finalized(info.state == ReplicaState::kFinalized);
  replica.set_crc32c(info.crc32c);
}

proto::TaskResult Fence(ReplicaStore& store, const std::string& pool,
                        const proto::FenceTask& task) {
  const auto fenced =
      store.Fence({pool, BlockId(task.block_id()), GenerationStamp(task.generation_stamp())},
                  GenerationStamp(task.recovery_stamp()));
  proto::TaskResult result;
  if (!fenced) {
    result.set_failure(fenced.error().message());
  } else if (const std::optional<FencedReplica>& found = *fenced) {
    DescribeForTask(found->replica, *result.mutable_replica());
    result.mutable_replica()->set_disk_id(found->disk_id);
    result.mutable_replica()->set_survived_restart(found->survived_restart);
  } else {
    const std::vector<DiskUsage> disks = store.Usage();
    result.set_disk_lost(std::ranges::count(disks, task.disk_id(), &DiskUsage::disk_id) == 0);
  }
  return result;
}

proto::TaskResult Settle(ReplicaStore& store, const std::string& pool,
                         const proto::SettleTask& task) {
  const Result<ReplicaInfo> settled = SettleReplica(store, pool, task);
  proto::TaskResult result;
  if (settled) {
    DescribeForTask(*settled, *result.mutable_replica());
  } else {
    result.set_failure(settled.error().message());
    if (settled.error().code() == Code::kChecksum) result.add_damaged();
  }
  return result;
}

}  // namespace weft::datanode
