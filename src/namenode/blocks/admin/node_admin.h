#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "common/thread_pool.h"
#include "namenode/blocks/admin/departure.h"

namespace weft::namenode {

/// Decommission and maintenance: applies the hosts files, and on a thread of its own releases the
/// nodes that are no longer needed and ends expired maintenance. Thread-safe.
class NodeAdmin {
 public:
  NodeAdmin(BlockParts& parts, Upkeep& upkeep);
  ~NodeAdmin();

  /// See BlockManager::RefreshNodes.
  Result<void> Refresh(const Config& config);

  /// Does all that is due, without resting. Says whether there was anything.
  bool CatchUp();

  /// Those whose blocks have been walked. Waits for no walk.
  LeavingNodes Leaving() const;

 private:
  /// Does a slice for each leaving node, with a call of `rest` after each that had work. Says
  /// whether any had.
  bool Step(const std::function<void()>& rest);
  /// Needs stepping_.
  bool StepDeparture(const NodeRef& node);
  /// Needs stepping_.
  void PublishLeaving();
  void WorkAndRest();

  BlockParts& parts_;
  Upkeep& upkeep_;
  std::atomic<bool> stopping_ = false;

  std::mutex refreshing_;  // So that the files that were read last are those that hold.

  mutable std::mutex publishing_;  // Guards leaving_.
  LeavingNodes leaving_;

  std::mutex stepping_;  // Guards all below but the worker.
  std::map<std::string, Departure> departures_;
  std::string last_failure_;

  PeriodicTask worker_;
};

}  // namespace weft::namenode
