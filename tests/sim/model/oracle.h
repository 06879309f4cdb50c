#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "sim/model/edit.h"
#include "sim/model/journal_node.h"
#include "sim/model/roster.h"

namespace weft::sim {

/// Judges what NameNodes are told and what they send, against the disks and against each other.
/// It shares no reasoning with src/quorum.
class Oracle {
 public:
  /// The journal was formatted to start after `base`.
  Oracle(World& world, const JournalNodes& hosts, Position base)
      : world_(world), hosts_(hosts), roster_(world, hosts), history_{.base = base} {}

  Roster& roster() { return roster_; }
  Position last_committed() const;
  /// The furthest that a writer has been allowed to purge.
  TxId purged() const { return purged_; }

  void OnSent(const Process& sender, const quorum::Request& request);
  void OnElected(const Process& writer, Epoch epoch);
  /// An edit that no other equals, for a writer to append.
  Edit NewEdit(Epoch epoch, std::uint32_t bytes);
  void OnAppended(TxId txid) { appended_.back().txid = txid; }
  /// A NameNode is told that `edit` is committed at `txid`, having been told of all before it.
  void OnCommitted(const Process& learner, TxId txid, const Edit& edit);
  void OnPurge(TxId through) { purged_ = std::max(purged_, through); }
  /// The writer of `epoch` answers a read from its own copy.
  void OnRead(const Process& writer, Epoch epoch);

  /// No majority that could elect a writer may lack a committed entry.
  void CheckDisks();
  /// Each seated voter's log must equal the history, up to a txid that they all have.
  void CheckLogs(TxId through);

 private:
  struct Owner {
    const Process* process;
    int life;

    bool operator==(const Owner&) const = default;
  };
  struct Appended {
    Edit edit;
    TxId txid;
  };

  void Own(const Process& writer, Epoch epoch);
  bool WasOnMajority(Position position) const;

  World& world_;
  const JournalNodes& hosts_;
  Roster roster_;
  Storage::Log history_;
  std::vector<Appended> appended_;       // By serial, from 1.
  std::map<std::uint64_t, Epoch> bids_;  // By writer id.
  std::map<Epoch, Owner> owners_;
  Epoch newest_elected_;
  TxId purged_;
  std::uint64_t checked_changes_ = 0;
};

}  // namespace weft::sim
