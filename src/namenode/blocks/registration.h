#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "common/clock.h"
#include "namenode/blocks/data_node_session.h"
#include "namenode/blocks/replica.h"
#include "namenode/blocks/replica_table.h"

namespace weft::namenode {

/// The most deletions that one DataNode may leave unanswered, and the most in one command.
inline constexpr std::size_t kMaxUnansweredDeletions = 8000;
inline constexpr int kMaxDeletionsPerCommand = 1000;

/// What lasts as long as a DataNode's stream: its link, and the deletions under way. Thread-safe.
class Registration {
 public:
  explicit Registration(std::shared_ptr<DataNodeLink> link) : link_(std::move(link)) {}

  /// Runs `apply`, unless the registration has ended.
  Result<void> WhileCurrent(const std::function<Result<void>()>& apply);
  /// Breaks the stream. Nothing that came on it is applied after this returns.
  void End();

  /// Forgets the deletions under way. Later ones name `epoch`; zero is a follower's.
  void SetEpoch(Epoch epoch);
  Epoch epoch() const;
  /// Tells the DataNode of the epoch.
  void AnnouncePromotion();
  void AskForNextSlice();

  /// Whether a report could not be stored, so that the node's rows may be out of date.
  bool rows_lag() const { return rows_lag_; }
  /// True the first time.
  bool SetRowsLag() { return !rows_lag_.exchange(true); }

  /// Adds the replica to the next command, unless it was in an earlier one. False if too many are
  /// unanswered.
  bool QueueDeletion(const Replica& replica, const std::string& disk_id, Instant now);
  void SendDeletions();
  /// Returns their row ids.
  std::vector<BlockId> CancelUnsentDeletions();
  /// Takes a reported change as the answer to a deletion, if it is one.
  void NoteAnswer(const ReplicaChange& change);
  /// Forgets the deletions queued before `cutoff`, and returns the ids of their blocks' rows.
  std::vector<BlockId> GiveUpDeletions(Instant cutoff);

  struct Unanswered {
    std::size_t replicated = 0;
    std::size_t striped = 0;
  };
  Unanswered unanswered() const;

 private:
  struct Deletion {
    GenerationStamp stamp;
    Instant queued;
    std::uint64_t round = 0;  ///< How many times deletions had been sent before.
  };

  /// Needs mutex_. Returns the row ids of those that it forgot.
  std::vector<BlockId> ForgetDeletions(const std::function<bool(const Deletion&)>& matches);

  const std::shared_ptr<DataNodeLink> link_;
  std::atomic<bool> rows_lag_ = false;

  std::mutex applying_;  // Guards ended_, and is held while a message is applied.
  bool ended_ = false;

  mutable std::mutex mutex_;  // Guards all below.
  Epoch epoch_;
  std::map<std::pair<BlockId, DiskNumber>, Deletion> deletions_;
  std::size_t striped_deletions_ = 0;
  std::vector<proto::FromNameNode> unsent_;
  std::uint64_t round_ = 0;
};

}  // namespace weft::namenode
