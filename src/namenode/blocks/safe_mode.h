#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "namenode/blocks/replica.h"
#include "namenode/blocks/sample.h"
#include "namenode/blocks/settings.h"

namespace weft::namenode {

struct StartupProgress {
  BlockSample blocks;
  int live_nodes = 0;
  /// Those that were known before the start, and how many of them are not yet live again.
  int known_nodes = 0;
  int absent_nodes = 0;
};

/// Replicas with an id or a stamp that the namespace has not issued.
struct FutureReplicas {
  std::uint64_t replicated = 0;
  std::uint64_t striped = 0;
};

/// Safe mode is on while the NameNode starts, while an operator wants it, and once DataNodes have
/// shown the active replicas that are newer than the namespace. A follower expects such replicas,
/// and judges them when it is promoted. Thread-safe.
class SafeMode {
 public:
  SafeMode(const BlockSettings& settings, const BlockCatalog& catalog, const Clock& clock)
      : settings_(settings), catalog_(catalog), clock_(clock) {}

  bool on() const { return on_; }
  bool starting() const;
  /// See BlockManager::SafeModeMayEndSoon.
  bool MayEndSoon() const;
  bool NeedsOperator() const;
  std::string Tip() const;

  void Follow();
  /// The catalog holds every committed edit.
  void Lead();
  void BeginStartup();
  /// Ends start-up if it has come far enough.
  void Observe(const StartupProgress& progress);

  /// The replicas with a disk's highest ids.
  void InspectNewest(const std::string& disk_id, std::span<const Replica> replicas);
  void InspectSlice(const proto::ReportSlice& slice, std::span<const Replica> replicas);
  FutureReplicas future_replicas() const;
  /// See BlockManager::NewestIds.
  IssuedIds RaiseToCoverFuture(IssuedIds issued) const;

  void Enter();
  Result<void> Leave();
  void ForceExit();

 private:
  struct DiskFuture {
    FutureReplicas known;
    FutureReplicas in_report;  ///< So far, in the one under way.
    /// The one with the highest stamp, and those with the highest id of each kind.
    std::optional<Replica> by_stamp, replicated, striped;
  };

  // These need mutex_.
  /// Records those that are newer than the namespace, and counts them.
  FutureReplicas NoteFuture(const std::string& disk_id, std::span<const Replica> replicas);
  /// Read under mutex_, so that a follower's lagging ids are never judged by after a promotion.
  IssuedIds Accepted() const;
  void HoldIfFuture();
  bool MayEndWithoutGrace(const StartupProgress& progress) const;
  std::uint64_t BlocksNeeded() const;
  std::string StartupTip() const;
  std::string FutureTip() const;
  FutureReplicas CountFuture() const;
  void Update();

  const BlockSettings settings_;
  const BlockCatalog& catalog_;
  const Clock& clock_;
  std::atomic<bool> on_ = true;

  mutable std::mutex mutex_;  // Guards all below, and changes to on_.
  bool starting_ = true;
  bool held_by_future_ = false;
  bool leading_ = false;
  bool manual_ = false;
  Instant started_;
  std::optional<StartupProgress> progress_;
  std::optional<Instant> grace_ends_;
  std::map<std::string, DiskFuture> future_;  // By disk id.
  IssuedIds newest_seen_;
  IssuedIds newest_in_reach_;  // Leaves out ids that the namespace will never come to.
  IssuedIds given_up_;         // What the last ForceExit accepted.
};

}  // namespace weft::namenode
