#pragma once

#include <cstddef>
#include <deque>
#include <utility>
#include <vector>

#include "quorum/outgoing.h"
#include "quorum/outline.h"
#include "quorum/protocol.h"

namespace weft::quorum {

/// The log as its writer knows it: the outline of all, and the newest entries in memory.
class WriterLog {
 public:
  explicit WriterLog(Outline adopted = Outline()) : outline_(std::move(adopted)) {}

  const Outline& outline() const { return outline_; }
  TxId base() const { return outline_.base().txid; }
  TxId last() const { return outline_.last().txid; }
  /// Entries up to this one are only on voters.
  TxId last_evicted() const { return TxId(last().value() - tail_.size()); }
  /// The weight of the entries in memory after `txid`.
  std::size_t WeightAfter(TxId txid) const;

  void Add(SharedEntry entry);
  /// The entries after `previous`, which are in memory, up to a full batch.
  std::vector<SharedEntry> EntriesAfter(TxId previous) const;
  /// Evicts the entries up to `unneeded`, then those up to `committed` while they weigh more than
  /// `retained_bytes`.
  void Evict(TxId unneeded, TxId committed, std::size_t retained_bytes);
  void MoveBase(TxId txid) { outline_.DropThrough(txid); }

 private:
  struct Held {
    SharedEntry entry;
    std::size_t weight_before = 0;
  };

  Outline outline_;
  std::deque<Held> tail_;
  std::size_t total_weight_ = 0;  // Of all ever added.
};

}  // namespace weft::quorum
