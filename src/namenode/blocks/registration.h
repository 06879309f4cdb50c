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
#include "namenode/blocks/block_manager.h"
#include "namenode/blocks/data_node_session.h"
#include "namenode/blocks/replica.h"
#include "namenode/blocks/replica_table.h"

namespace weft::namenode {

/// The most deletions that one DataNode may leave unanswered, and the most in one command.
inline constexpr std::size_t kMaxUnansweredDeletions = 8000;
inline constexpr int kMaxDeletionsPerCommand = 1000;
/// The most tasks that it may leave unanswered.
inline constexpr std::size_t kMaxUnansweredTasks = 4096;

/// What lasts as long as a DataNode's stream: its link, and the deletions and tasks under way.
/// Thread-safe.
class Registration {
 public:
  explicit Registration(std::shared_ptr<DataNodeLink> link) : link_(std::move(link)) {}

  /// Runs `apply`, unless the registration has ended.
  Result<void> WhileCurrent(const std::function<Result<void>()>& apply);
  /// Breaks the stream, and fails its tasks. Nothing that came on it is applied after this returns.
  void End();

  /// Forgets the deletions under way, and fails the tasks. Later ones name `epoch`; zero is a
  /// follower's.
  void SetEpoch(Epoch epoch);
  Epoch epoch() const;
  /// Tells the DataNode of the epoch.
  void AnnouncePromotion();
  void AskForNextSlice();
  void SetBalanceLimit(std::uint64_t bytes_per_second);

  /// Call before a batch of changes is applied.
  void CountChanges() { ++changes_; }
  std::uint64_t changes() const { return changes_; }

  /// Whether a report could not be stored, so that the node's rows may be out of date.
  bool rows_lag() const { return rows_lag_; }
  /// True the first time.
  bool SetRowsLag() { return !rows_lag_.exchange(true); }

  /// Adds the task to the next command, and returns its id. `done` is called once, perhaps at once
  /// and under any lock.
  std::uint64_t QueueTask(proto::Task task, TaskDone done);
  void SendTasks();
  void NoteResult(const proto::TaskResult& result);
  /// The task fails now, and the DataNode is told to drop it.
  void CancelTask(std::uint64_t id, const Error& cause);
  void CancelTasks(const Error& cause);

  /// Adds the replica to the next command, unless it was in one that is not overdue. False if too
  /// many are unanswered. It is `garbage` if the namespace no longer has its block.
  bool QueueDeletion(const Replica& replica, const std::string& disk_id, Instant now, bool garbage);
  bool IsDeleting(const Replica& replica) const;
  void SendDeletions();
  /// Returns their row ids.
  std::vector<BlockId> CancelUnsentDeletions();
  /// Takes a reported change as the answer to a deletion, if it is one. True if that was of
  /// garbage.
  bool NoteAnswer(const ReplicaChange& change);
  /// Lets those queued before `cutoff` be queued again. They still count as under way, since a
  /// stalled disk may yet come to them.
  std::vector<Replica> OverdueDeletions(Instant cutoff);
  /// Has some of the replicas verified whose deletions are overdue and were not queued again,
  /// unless that was asked since `cutoff`. A DataNode refuses while it may still delete one, so a
  /// success ends the deletion, and `on_kept` gets the row id.
  void RecallDeletions(Instant cutoff, Instant now, const std::function<void(BlockId)>& on_kept);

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
    bool garbage = false;
    bool overdue = false;
    bool repeated = false;
    Instant recalled = Instant::min();
  };

  using Deletions = std::map<std::pair<BlockId, DiskNumber>, Deletion>;

  /// Needs mutex_. Returns the next.
  Deletions::iterator Forget(Deletions::iterator deletion);
  /// False if it has been answered or queued again since it was `recalled`.
  bool ForgetRecalled(const Replica& replica, Instant recalled);
  void Cancel(const std::map<std::uint64_t, TaskDone>& tasks, const Error& cause);

  const std::shared_ptr<DataNodeLink> link_;
  std::atomic<bool> rows_lag_ = false;
  std::atomic<std::uint64_t> changes_ = 0;
  std::atomic<std::size_t> deletions_in_use_ = 0;  // Those not of garbage. Changes under mutex_.
  std::atomic<std::size_t> recalls_ = 0;           // Unanswered.

  std::mutex applying_;  // Guards ended_, and is held while a message is applied.
  bool ended_ = false;

  mutable std::mutex mutex_;  // Guards all below.
  Epoch epoch_;
  Deletions deletions_;
  std::size_t striped_deletions_ = 0;
  std::vector<proto::FromNameNode> unsent_;
  std::uint64_t round_ = 0;
  std::map<std::uint64_t, TaskDone> tasks_;
  std::uint64_t last_task_ = 0;
  proto::FromNameNode unsent_tasks_;
};

}  // namespace weft::namenode
