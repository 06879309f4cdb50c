#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "namenode/blocks/census.h"
#include "namenode/blocks/replica.h"
#include "namenode/blocks/settings.h"

namespace weft::namenode {

struct StartupProgress {
  CensusCounts blocks;
  int live_nodes = 0;
  /// Every DataNode that was known before the start has reported again.
  bool all_nodes_back = false;
};

/// Replicas with an id or a stamp that the namespace has not issued.
struct FutureReplicas {
  std::uint64_t replicated = 0;
  std::uint64_t striped = 0;
};

/// Safe mode is on while the NameNode starts, while an operator wants it, and once DataNodes have
/// shown replicas that are newer than the namespace. Thread-safe.
class SafeMode {
 public:
  SafeMode(const BlockSettings& settings, const Clock& clock)
      : settings_(settings), clock_(clock) {}

  bool on() const { return on_; }
  bool starting() const;
  /// See BlockManager::SafeModeMayEndSoon.
  bool MayEndSoon() const;
  std::string Tip() const;

  void BeginStartup();
  /// Ends start-up if it has come far enough.
  void Observe(const StartupProgress& progress);

  /// Takes a slice of a disk's full report, and what was issued when it had arrived.
  void Inspect(DiskNumber disk, bool first_slice, std::span<const Replica> replicas,
               const IssuedIds& issued);
  FutureReplicas future_replicas() const;
  /// See BlockManager::NewestIds.
  IssuedIds RaiseToCoverFuture(IssuedIds issued) const;

  void Enter();
  Result<void> Leave();
  void ForceExit();

 private:
  // These need mutex_.
  std::uint64_t BlocksNeeded() const;
  std::string StartupTip() const;
  std::string FutureTip() const;
  FutureReplicas CountFuture() const;
  void Update();

  const BlockSettings settings_;
  const Clock& clock_;
  std::atomic<bool> on_ = true;

  mutable std::mutex mutex_;  // Guards all below, and changes to on_.
  bool starting_ = true;
  Instant started_;
  bool manual_ = false;
  std::optional<StartupProgress> progress_;
  std::optional<Instant> grace_ends_;
  std::map<DiskNumber, FutureReplicas> future_;
  bool held_by_future_ = false;
  IssuedIds newest_seen_;
  IssuedIds newest_in_reach_;  // Leaves out ids that the namespace will never come to.
  IssuedIds given_up_;         // What the last ForceExit accepted.
};

}  // namespace weft::namenode
