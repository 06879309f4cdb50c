#pragma once

#include <functional>
#include <string_view>

#include "common/thread_pool.h"
#include "namenode/namespace/sequencer.h"
#include "namenode/namespace/trash_emptier.h"

namespace weft::namenode {

/// The namespace's background work: flushing, and on the active reclaiming what was deleted,
/// emptying the trash and expiring leases. Stop the sequencer before destroying it, so that it
/// waits for no commit.
class Housekeeper {
 public:
  Housekeeper(Sequencer& sequencer, const Standing& standing, Store& store,
              const Services& services);

  /// Both are thread-safe.
  void NoteGarbage() { reclaimer_.Wake(); }
  TxId flushed() const { return flushed_; }

 private:
  bool MayChange() const;
  /// Waits for the commit, and says whether there was one.
  bool Commit(std::string_view operation, std::function<Result<void>(Edit&)> plan);

  void Reclaim();
  void ExpireLeases();
  void CheckpointIfDue();

  Sequencer& sequencer_;
  const Standing& standing_;
  Store& store_;
  const Services& services_;

  std::atomic<TxId> flushed_;
  // Only the checkpointer's thread uses these.
  TxId checkpointed_;
  Instant checkpointed_at_;

  TrashEmptier trash_;
  PeriodicTask reclaimer_;
  PeriodicTask lease_checker_;
  PeriodicTask checkpointer_;
  PeriodicTask trash_emptier_;
};

}  // namespace weft::namenode
