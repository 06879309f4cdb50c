#pragma once

#include <mutex>
#include <optional>

#include "namenode/namespace/sequencer.h"

namespace weft::namenode {

/// Takes the NameNode through one run of the journal after another: applies what other writers
/// have committed, starts the sequencer's term on election, and follows again once it has ended.
/// Thread-safe.
class Follower final : private journal::Listener {
 public:
  /// All must outlive it, and it the journal.
  Follower(Store& store, const Clock& clock, Standing& standing, Sequencer& sequencer,
           StateWatcher& watcher)
      : store_(store),
        clock_(clock),
        standing_(standing),
        sequencer_(sequencer),
        watcher_(watcher) {}

  /// Follows on from what the store holds. Call it first, and again only if `needs_checkpoint`.
  void Start();
  /// From its return, the journal is ignored.
  void Stop();
  /// Call often; it tries again after a failure.
  void Tick();

  /// The journal no longer reaches back to the store, which is left alone until Start.
  bool needs_checkpoint() const { return needs_checkpoint_; }

  /// Fails for the active, which is never an observer too. Needs a namespace.
  Result<void> SetObserving(bool observing);

 private:
  Result<void> OnEntries(std::span<const journal::Entry> entries) override;
  void OnWriter(Epoch epoch, TxId last) override;
  void OnCommitted(TxId txid) override { sequencer_.OnCommitted(txid); }
  void OnEnded(journal::Ending ending, const Error& cause) override;

  // These need mutex_.
  void Follow();
  void NoteFault(const Error& cause);

  Store& store_;
  const Clock& clock_;
  Standing& standing_;
  Sequencer& sequencer_;
  StateWatcher& watcher_;
  std::atomic<bool> needs_checkpoint_ = false;

  std::mutex mutex_;  // Guards all below, and is held while the store or the role changes.
  bool stopped_ = false;
  bool promotion_failed_ = false;
  std::optional<Instant> follow_at_;
  std::optional<Instant> recovered_at_;  // A run that lasts until then is past the last fault.
};

}  // namespace weft::namenode
