#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "balancer/disks/plan_check.h"
#include "datanode/mover/move_progress.h"
#include "datanode/mover/plan_keeper.h"
#include "datanode/mover/plan_run.h"

namespace weft::datanode {

/// Takes plans for this DataNode's disks, or makes its own, and has one at a time carried out.
/// Thread-safe.
class DiskBalancer {
 public:
  DiskBalancer(MoverContext context, Disk& disk);
  /// A plan that is running goes on at the next Start.
  ~DiskBalancer() { Stop(); }

  /// Takes up the plan that the last process left running. Call it once, before the rest.
  Result<void> Start(const Config& config);
  /// Waits until nothing moves, and takes no more plans.
  void Stop();
  /// Also for the plan that is running. To disable the balancer cancels it, and to turn the
  /// automatic setting off cancels an automatic one.
  Result<void> Configure(const Config& config);

  /// On return the plan is running, and a restart takes it up.
  Result<void> Submit(const balancer::SubmittedPlan& plan);
  /// Durable on return. One that has ended stays as it is.
  Result<void> Cancel(const std::string& plan_id);

  // These never wait for a disk.
  Result<void> RequireEnabled() const;
  balancer::DiskBalancerSettings settings() const;
  balancer::PlanStatus status() const;
  MoveProgress Progress() const;

  /// With the disks in service, measured anew.
  balancer::DiskNode Describe() const;

 private:
  void Tend();
  std::shared_ptr<PlanRun> run() const;
  // These need changing_.
  Result<void> Begin(const balancer::SubmittedPlan& plan);
  void Launch(const balancer::PlanStatus& status);
  Result<void> Record(const balancer::PlanStatus& status);
  void FollowRun();
  bool IsTimeToLook();
  void Level();
  bool IsOutdated(const balancer::PlanStatus& status) const;

  const MoverContext context_;

  std::mutex changing_;  // Held across saves, and guards the three below.
  PlanKeeper keeper_;
  balancer::PlanStatus saved_;
  std::optional<Instant> last_looked_;

  mutable std::mutex mutex_;  // Guards the four below; taken after changing_.
  balancer::DiskBalancerSettings settings_;
  balancer::PlanStatus status_;  // While there is a run, that has the pairs' figures.
  std::shared_ptr<PlanRun> run_;
  std::unique_ptr<PeriodicTask> tending_;
};

}  // namespace weft::datanode
