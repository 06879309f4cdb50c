#pragma once

#include "common/result.h"
#include "weft/datanode.pb.h"

// Whether a DataNode's message makes sense on its own. Errors are kProtocol.
namespace weft::namenode {

inline constexpr int kMaxDisksPerNode = 1024;

/// The IP address must have been filled in.
Result<void> CheckHello(const proto::Hello& hello);
Result<void> CheckHeartbeat(const proto::Heartbeat& heartbeat);
Result<void> CheckSlice(const proto::ReportSlice& slice);
Result<void> CheckChanges(const proto::ReplicaChanges& changes);
Result<void> CheckResults(const proto::TaskResults& results);

}  // namespace weft::namenode
