#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "journal/journal.h"
#include "namenode/namespace/inquiry.h"
#include "namenode/namespace/waiting_room.h"

namespace weft::namenode {

/// In the order of their numbers on the wire.
enum class Role : std::uint8_t {
  /// It has no namespace yet, or is the only NameNode and still recovering.
  kStarting,
  kActive,
  /// Also while it is being elected, and once its lease has lapsed.
  kStandby,
  kObserver,
};

/// Where this NameNode stands: its role, how far it has come in the journal, and the calls that
/// wait for either to change. Thread-safe; what every call asks takes no lock.
class Standing {
 public:
  /// `has_peers`: other NameNodes are configured.
  Standing(bool has_peers, const Clock& clock)
      : has_peers_(has_peers), waiting_(clock), catching_up_(clock) {}

  bool has_peers() const { return has_peers_; }
  Role role() const;

  /// A NameNode has a journal from the moment it has a namespace. It must last as long as calls do.
  void SetJournal(journal::Journal& journal) { journal_ = &journal; }
  bool has_namespace() const { return journal_ != nullptr; }
  /// Needs has_namespace.
  journal::Journal& journal() const { return *journal_; }

  /// The epoch in which this is the journal's writer, or zero.
  Epoch term() const { return term_; }
  void SetTerm(Epoch term) { term_ = term; }
  /// Whether `term` still lasts, with the store holding all that any NameNode has acknowledged.
  bool Serves(Epoch term) const {
    return term != Epoch() && (!has_peers_ || journal().HoldsLease()) && term == term_;
  }

  bool observing() const { return observing_; }
  void SetObserving(bool observing) { observing_ = observing; }

  /// No read has seen an edit after this one, which has committed.
  TxId state_id() const { return state_id_; }
  /// Every read from now on sees this edit.
  TxId applied() const { return applied_; }
  /// Call before and after the store takes the edits up to `txid`.
  void WillApply(TxId txid) { state_id_ = std::max(txid, state_id_.load()); }
  void HasApplied(TxId txid);

  /// What keeps the store from following the journal.
  std::optional<Error> fault() const;
  void SetFault(std::optional<Error> fault);
  /// Fails for that, or for what keeps the journal from working.
  Result<void> CheckFollowing() const;

  /// Why a call for the active, which found that Serves is false, is not served. `question` starts
  /// at zero, and stays with the call.
  Obstacle ObstacleToActing(Inquiry::Question& question);
  /// Asks the peers, and says whether one has claimed the role since `question` was first set.
  bool AnotherIsActive(Inquiry::Question& question);

  Inquiry& inquiry() { return inquiry_; }
  /// For calls that wait for anything but an edit to be applied.
  WaitingRoom& waiting() { return waiting_; }
  /// For reads that wait for that.
  WaitingRoom& catching_up() { return catching_up_; }
  void RetryAll();
  /// Refuses the calls that wait, now and later.
  void Close();

 private:
  const bool has_peers_;
  std::atomic<journal::Journal*> journal_ = nullptr;
  std::atomic<Epoch> term_{Epoch()};
  std::atomic<bool> observing_ = false;
  std::atomic<TxId> state_id_{TxId()};
  std::atomic<TxId> applied_{TxId()};

  mutable std::mutex mutex_;  // Guards fault_.
  std::optional<Error> fault_;

  Inquiry inquiry_;
  WaitingRoom waiting_;
  WaitingRoom catching_up_;
};

}  // namespace weft::namenode
