#pragma once

#include <cstdint>

#include "balancer/disks/plan_status.h"
#include "common/clock.h"
#include "datanode/store/replica_store.h"

namespace weft::datanode {

/// Keeps the status of the latest plan on one of the disks. For one thread at a time.
class PlanKeeper {
 public:
  PlanKeeper(ReplicaStore& store, Disk& disk, const Clock& clock)
      : store_(store), disk_(disk), clock_(clock) {}

  /// The newest that the disks have. A damaged one is passed over; that of a newer Weft is refused.
  Result<balancer::PlanStatus> Load();
  /// Durable on return. It fails only if no disk takes it.
  Result<void> Save(const balancer::PlanStatus& status);

 private:
  ReplicaStore& store_;
  Disk& disk_;
  const Clock& clock_;
  std::uint64_t serial_ = 0;
};

}  // namespace weft::datanode
