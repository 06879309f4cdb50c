#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include "balancer/cluster/run_lease.h"
#include "common/thread_pool.h"
#include "namenode/tiering/satisfier.h"
#include "weft/mover.pb.h"

namespace weft::namenode {

/// The thread that walks paths for `hdfs mover` and for satisfyStoragePolicy, while this NameNode
/// is the active and out of safe mode. Thread-safe. Destroy it before the namespace.
class TieringService {
 public:
  static constexpr int kMaxPaths = 100'000;

  explicit TieringService(Namespace& names);
  ~TieringService() { stopping_ = true; }

  /// See mover.proto. `caller` is how a second mover is told of this one.
  Result<proto::MoveResponse> Hold(const proto::MoveRequest& request, const std::string& caller);

 private:
  /// A run that has been granted. Its migration belongs to the thread.
  struct Run {
    Run(const proto::MoveRequest& request, std::string caller);

    const std::uint64_t id;
    const std::string holder;
    Migration migration;
    proto::MoveResponse answer;
    std::optional<Error> failure;
  };

  void Work();
  bool StepRun(const fsck::Errand& errand);
  bool StepWishes(const fsck::Errand& errand);
  /// Null if no lease is held.
  std::shared_ptr<Run> CurrentRun();
  Result<void> RequireMayWork() const;

  Namespace& names_;
  std::atomic<bool> stopping_ = false;
  // Belong to the thread.
  Satisfier satisfier_{names_};
  Instant next_warning_;

  std::mutex mutex_;  // Guards the two below, and each run's answer and failure.
  balancer::RunLease lease_;
  std::shared_ptr<Run> run_;

  PeriodicTask thread_;
};

}  // namespace weft::namenode
