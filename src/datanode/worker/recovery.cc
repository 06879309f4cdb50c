#include "datanode/worker/recovery.h"

#include <algorithm>

namespace weft::datanode {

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
  const auto settled =
      store.Settle({pool, BlockId(task.block_id()), GenerationStamp(task.recovery_stamp())},
                   task.length(), task.keep_damage() ? OnDamage::kKeep : OnDamage::kRefuse);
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
