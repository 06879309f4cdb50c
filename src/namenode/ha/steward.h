#pragma once

#include <cstdint>
#include <span>
#include <stop_token>
#include <string>

#include "namenode/ha/roles.h"

namespace weft::namenode {

/// What a NameNode does unasked with what its peers say: copies a checkpoint when it needs one, and
/// as the active purges the journal and makes way if its store fails.
class Steward {
 public:
  /// All must outlive it.
  Steward(const Ensemble& ensemble, Namespace& names, Peers& peers, Roles& roles);
  ~Steward() { stop_.request_stop(); }

 private:
  Result<void> Tend();
  Result<void> CopyCheckpoint();

  const Ensemble& ensemble_;
  Namespace& names_;
  Peers& peers_;
  Roles& roles_;
  std::stop_source stop_;

  // Only the task's thread uses these.
  std::optional<proto::NamespaceIdentity> installed_;  // And yet to be resumed from.
  std::chrono::steady_clock::time_point next_copy_;
  Position purged_;
  std::string last_complaint_;

  PeriodicTask task_;
};

/// Up to where the journal may go: what every NameNode has flushed, except that no more than
/// `retained` edits before this one's `flushed` are kept for a peer that is away or stuck.
TxId PurgePoint(TxId flushed, std::span<const Peer> peers, std::uint64_t retained);

}  // namespace weft::namenode
