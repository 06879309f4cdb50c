#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <string>

#include "datanode/store/replica_store.h"

namespace weft::datanode {

struct DamagedReplica {
  ReplicaName name;
  std::string disk_id;
};

/// Reads this DataNode's replicas against their chunks' checksums and their whole CRCs.
/// Thread-safe.
class ReplicaChecker {
 public:
  /// Must be quick, and must not call the store.
  using DamageListener = std::function<void(const DamagedReplica&)>;
  /// Called before so many bytes are read, to pace the check or to end it.
  using Pacer = std::function<Result<void>(std::size_t bytes)>;

  struct Finding {
    ReplicaInfo replica;
    std::string disk_id;
    bool damaged = false;
  };

  /// Of the checks that have come to a finding.
  struct Totals {
    std::uint64_t replicas = 0;
    std::uint64_t bytes = 0;
    std::uint64_t damaged = 0;
  };

  ReplicaChecker(ReplicaStore& store, DamageListener on_damage)
      : store_(store), on_damage_(std::move(on_damage)) {}

  /// Must hear of each change before those who hear of damage do. Then no accusation reaches them
  /// after the change that outdates it.
  void NoteChange(const ReplicaChange& change);

  /// Damage counts, and is announced, if it shows twice and the replica has not changed meanwhile.
  /// Fails if nothing can be said: the replica is gone, unfinished or changed, or the DataNode is
  /// short of something.
  Result<Finding> Check(const ReplicaName& name, const Pacer& pace);

  Totals totals();

 private:
  struct Watch {
    const ReplicaName& name;
    bool changed = false;
  };

  Result<Finding> Inspect(const ReplicaName& name, const Pacer& pace, const Watch& watch);
  Result<ReplicaInfo> ReadThrough(const ReplicaName& name, const Pacer& pace);

  ReplicaStore& store_;
  const DamageListener on_damage_;
  std::mutex mutex_;  // Guards the two below.
  std::list<Watch> watches_;
  Totals totals_;
};

}  // namespace weft::datanode
