#pragma once

#include "common/result.h"
#include "datanode/store/replica.h"
#include "datanode/transfer/buffer_budget.h"
#include "datanode/transfer/pipeline.h"
#include "wire/socket.h"

namespace weft::datanode {

/// Verifies, forwards and stores packets up to the last. On success the replica is finalized and
/// every packet acked. A failure leaves what was stored, for recovery, and has been acked as one.
Result<void> ReceiveBlock(wire::Socket& upstream, ReplicaWriter& replica, Pipeline& pipeline,
                          BufferBudget& budget);

}  // namespace weft::datanode
