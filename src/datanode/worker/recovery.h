#pragma once

#include <string>

#include "datanode/store/replica_store.h"
#include "weft/tasks.pb.h"

// A DataNode's part in lease recovery. Both wait for the disk, and leave the result's id unset.
namespace weft::datanode {

/// Without its disk.
void DescribeForTask(const ReplicaInfo& info, proto::TaskResult::Replica& replica);

proto::TaskResult Fence(ReplicaStore& store, const std::string& pool, const proto::FenceTask& task);
proto::TaskResult Settle(ReplicaStore& store, const std::string& pool,
                         const proto::SettleTask& task);

}  // namespace weft::datanode
