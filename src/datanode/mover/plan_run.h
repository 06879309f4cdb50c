#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "balancer/disks/disk_settings.h"
#include "balancer/disks/plan_status.h"
#include "common/thread_pool.h"
#include "datanode/store/records.h"
#include "datanode/worker/replica_checker.h"
#include "datanode/worker/throttle.h"

namespace weft::datanode {

/// What moves between disks need. The references must outlive them.
struct MoverContext {
  ReplicaStore& store;
  ReplicaChecker& checker;
  const Clock& clock;
  /// Whether replicas may arrive on this disk just now. Copies wait for it.
  std::function<bool(const std::string& disk_id)> may_arrive;
};

/// Carries out a plan, on all its pairs of disks at once. Thread-safe.
class PlanRun {
 public:
  /// Goes on from the pairs' figures. `on_end` is called by the last thread to end.
  PlanRun(MoverContext context, const std::vector<balancer::PairWork>& pairs,
          const balancer::DiskBalancerSettings& settings, std::function<void()> on_end);
  /// Waits for calls to the disks.
  ~PlanRun() { Stop(); }

  void SetSettings(const balancer::DiskBalancerSettings& settings);
  /// Drops the copies that are under way. It does not wait.
  void Stop() { stop_.request_stop(); }
  bool stopped() const { return stop_.stop_requested(); }
  /// Whether the run has ended, or does within `patience`. Its figures are then final.
  bool AwaitEnd(Duration patience = {}) const;
  std::vector<balancer::PairWork> pairs() const;

 private:
  class Lane;

  struct Pair {
    // Guarded by the run's mutex.
    balancer::PairWork work;
    balancer::StepLimits limits;
    /// Of the replicas that lanes have taken on.
    std::uint64_t reserved_bytes = 0;
    /// Errors other than rot, which is no reason to leave sound replicas behind.
    std::uint64_t faults = 0;
    bool given_up = false;
    std::size_t lanes = 0;

    std::mutex listing_mutex;  // Guards the two below.
    std::deque<BlockKey> listed;
    BlockKey listed_through;
  };

  void EndLane(Pair& pair);

  const MoverContext context_;
  const std::function<void()> on_end_;
  std::stop_source stop_;
  /// By disk id: the limit is on each disk, however many pairs share it.
  std::map<std::string, Throttle> throttles_;
  std::deque<Pair> pairs_;

  mutable std::mutex mutex_;  // Guards the two below, and each pair's figures.
  std::set<BlockKey> taken_;
  std::size_t lanes_ = 0;
  mutable std::condition_variable ended_;

  ThreadPool threads_;
};

}  // namespace weft::datanode
