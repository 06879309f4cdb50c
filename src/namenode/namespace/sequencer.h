#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "namenode/namespace/apply.h"
#include "namenode/namespace/commit_queue.h"
#include "namenode/namespace/edit.h"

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
  /// How long it may wait for start-up, an election, the journal's return or a locked subtree.
  Duration patience = kParkLimit;
  /// Called just before `done`, if the plan succeeded and the recovery that it awaited is over.
  std::function<void()> on_recovered{};
};

/// During a term as the journal's writer, plans changes one at a time (sequencer.cc), commits their
/// edits to the journal, and then applies them to the store (sequencer_term.cc). Thread-safe; no
/// call but Resign waits for the journal.
class Sequencer {
 public:
  /// All must outlive it; `services.blocks` and the journal only until Stop.
  Sequencer(Store& store, const Services& services, Standing& standing, StateWatcher& watcher)
      : store_(store), services_(services), standing_(standing), watcher_(watcher) {}

  void Submit(Change change);

  /// The store must hold all edits up to `last`.
  Result<void> BeginTerm(Epoch epoch, TxId last);
  void OnCommitted(TxId txid);
  /// Drops every plan, and fails the calls that are in doubt. Says whether there was a term.
  bool EndTerm(const Error& cause);
  /// Holds new changes back, gives those in flight a moment to commit, and then ends the term and
  /// frees the lease, as Journal::Resign does.
  void Resign(const std::string& successor);

  /// Call often; it tries a failing store again, and fails the calls that have waited too long.
  void Tick();
  /// Fails the calls in flight, and all later ones.
  void Stop();

  /// Whether the edit is one of this term's that the store has yet to take.
  bool WillApply(TxId txid) const;
  /// Fails while the store does not take committed edits.
  Result<void> CheckStore() const;

 private:
  struct Call {
    Change change;
    Instant deadline;
    Epoch term;  // The one that `history` belongs to.
    PlanHistory history;
    Inquiry::Question question = 0;
    std::uint64_t round = 0;
    bool rehearsed = false;
  };
  using Lock = std::unique_lock<std::mutex>;

  // These need mutex_.
  std::optional<Obstacle> ObstacleToCommitting() const;
  std::optional<Obstacle> ObstacleTo(Call& call) const;
  Result<void> Append(const Change& change, Edit& edit);

  // These take over the lock on mutex_.
  void Run(const std::shared_ptr<Call>& call, Lock lock);
  void Conclude(Done done, Result<void> outcome, Lock lock);
  void CheckSubtree(const std::shared_ptr<Call>& call, const SubtreeCheck& check, Lock lock);

  void Run(const std::shared_ptr<Call>& call);
  void Rehearse(Call& call) const;
  WaitingRoom::Guest AsGuest(const std::shared_ptr<Call>& call);
  Done AfterRecovery(const std::shared_ptr<Call>& call, InodeId file);

  void ApplyCommitted();
  void FailStalledCalls();
  void FailInDoubt(const std::vector<CommitQueue::Answer>& answers, const Error& cause) const;

  Store& store_;
  const Services& services_;
  Standing& standing_;
  StateWatcher& watcher_;

  std::mutex apply_mutex_;    // Held to change the store or the term; taken before mutex_.
  mutable std::mutex mutex_;  // Guards all below, and changes to the standing's term.
  CommitQueue queue_;
  std::condition_variable drained_;
  proto::NamespaceCounters counters_;  // As the last planned edit left them.
  TxId last_committed_;
  std::optional<Error> store_failure_;
  Inquiry::Question lapse_question_ = 0;  // First asked since the lease lapsed.
  bool resigning_ = false;
  bool stopped_ = false;
  std::set<InodeId> locked_subtrees_;
};

}  // namespace weft::namenode
