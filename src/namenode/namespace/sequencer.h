#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "journal/journal.h"
#include "namenode/namespace/commit_queue.h"
#include "namenode/namespace/edit.h"
#include "namenode/namespace/waiting_room.h"

namespace weft::namenode {

/// A request to change the namespace.
struct Change {
  std::string_view operation;  ///< Must be a literal.
  Caller caller;
  std::function<Result<void>(Edit&)> plan;
  /// Called once, on any thread, when all that the outcome depends on has committed. Must not
  /// block.
  Done done;
  bool allowed_in_safe_mode = false;
  /// How long it may wait for start-up, for the journal's return or for a locked subtree.
  Duration patience = kParkLimit;
};

/// Plans changes one at a time, commits their edits to the journal, and then applies them to the
/// store. Thread-safe; no call waits for the journal.
class Sequencer final : private journal::Listener {
 public:
  /// Told of committed state, one call at a time, before any client is.
  class Observer {
   public:
    virtual ~Observer() = default;
    /// The store holds every committed edit, and no change has been planned yet.
    virtual Result<void> OnRecovered(Epoch epoch) = 0;
    /// The store holds this edit, made since then.
    virtual void OnApplied(const proto::NamespaceEdit& edit) = 0;
  };

  /// All must outlive it; `services.blocks` only until Stop.
  Sequencer(Store& store, const Services& services, Observer& observer,
            std::unique_ptr<journal::Journal> journal);
  ~Sequencer() override;

  /// Recovers the journal in the background.
  void Start();
  /// Fails every call that is waiting, and all later ones.
  void Stop();

  void Submit(Change change);

  /// Whether the store holds all that was ever acknowledged.
  bool serving() const { return serving_; }
  /// Calls `done` once that is so, or with the reason why it is not, after a short wait.
  void WhenServing(const Done& done);

  /// Flushes the store, and lets the journal drop what that made durable.
  Result<void> Checkpoint();

 private:
  struct Call {
    Change change;
    Instant deadline;
    PlanHistory history;
  };
  struct Obstacle {
    Error cause;
    bool may_pass = false;  // Soon enough to be worth waiting for.
  };
  using Lock = std::unique_lock<std::mutex>;

  Result<void> OnEntries(std::span<const journal::Entry> entries) override;
  void OnWriter(Epoch epoch, TxId last) override;
  void OnCommitted(TxId txid) override;
  void OnEnded(journal::Ending ending, const Error& cause) override;

  // These need mutex_.
  std::optional<Obstacle> ObstacleToReading() const;
  std::optional<Obstacle> ObstacleToChanging() const;
  std::optional<Obstacle> ObstacleTo(const Change& change) const;
  Result<void> Append(const Change& change, Edit& edit);

  // These take over the lock on mutex_.
  void Conclude(Done done, Result<void> outcome, Lock lock);
  void CheckSubtree(const std::shared_ptr<Call>& call, const SubtreeCheck& check, Lock lock);

  void Run(const std::shared_ptr<Call>& call);
  void Run(const std::shared_ptr<Call>& call, Lock lock);
  void AwaitServing(const Done& done, Instant deadline);
  WaitingRoom::Guest AsGuest(const std::shared_ptr<Call>& call);
  void Hinder(WaitingRoom::Guest guest, Instant deadline, const Obstacle& obstacle);

  void ApplyCommitted();
  void FailStalledCalls();
  void End(const Error& cause);

  Store& store_;
  const Services& services_;
  Observer& observer_;
  std::unique_ptr<journal::Journal> journal_;  // Used only while ended_ is empty.
  WaitingRoom waiting_;
  std::atomic<bool> serving_ = false;

  std::mutex apply_mutex_;    // Held to take edits from queue_ to the store; taken before mutex_.
  mutable std::mutex mutex_;  // Guards the fields from here to locked_subtrees_.
  CommitQueue queue_;
  proto::NamespaceCounters counters_;  // As the last planned edit left them.
  Epoch epoch_;
  TxId last_committed_;
  std::optional<Error> store_failure_;
  std::optional<Error> ended_;
  std::set<InodeId> locked_subtrees_;

  std::optional<PeriodicTask> ticker_;
};

}  // namespace weft::namenode
