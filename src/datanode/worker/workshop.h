#pragma once

#include <cstddef>
#include <stop_token>
#include <string>

#include "client/transfer_context.h"
#include "client/write/heartbeats.h"
#include "datanode/store/replica_store.h"
#include "datanode/transfer/buffer_budget.h"
#include "datanode/worker/right_of_way.h"
#include "datanode/worker/throttle.h"

namespace weft::datanode {

/// The part of a DataNode's buffers that repair may take. Thread-safe.
class RepairMemory {
 public:
  /// The right to some equally long buffers.
  struct Lanes {
    std::size_t lane_bytes = 0;
    BufferBudget::Share of_repair;
    BufferBudget::Share of_all;
  };

  /// `all` has `all_bytes`.
  RepairMemory(BufferBudget& all, std::size_t all_bytes);

  /// Waits for room for `count` lanes through blocks of `block_bytes`.
  Result<Lanes> Take(std::size_t count, std::uint64_t block_bytes);

 private:
  BufferBudget& all_;
  const std::size_t capacity_;
  BufferBudget own_;
};

/// What restores and verifications work with.
struct Workshop {
  ReplicaStore& store;
  /// It has no client name, which is how other DataNodes know repair.
  client::TransferContext& peers;
  client::Heartbeats& heartbeats;
  RepairMemory& memory;
  RepairLimits& limits;
  const RightOfWay& right_of_way;
};

}  // namespace weft::datanode
