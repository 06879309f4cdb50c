#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "common/nameservice.h"
#include "namenode/namespace/namespace.h"
#include "weft/ha.pb.h"

namespace weft::namenode {

/// Another NameNode, and what it last said.
struct Peer {
  NameNodeEntry entry;
  Result<proto::HaState> state = Error(Code::kUnreachable, "it has not answered yet");
  /// As it last said, even if it is away now.
  TxId flushed;
  /// How many edits it was surely ahead of this NameNode when it gave `state`; negative if behind.
  std::int64_t lead = 0;
  /// `state` is from a probe that started after this question.
  Inquiry::Question answered = 0;

  bool Is(proto::HaState::Role role) const { return state && state->role() == role; }
};

/// Probes each of the other NameNodes: now and then, and at once whenever a call wants to know
/// whether one is active. One that hangs delays no other's answer. Thread-safe.
class Peers {
 public:
  /// `names` must outlive it.
  Peers(const std::vector<NameNodeEntry>& entries, Namespace& names);

  std::vector<Peer> LastKnown() const;
  /// Asks all of them afresh. Returns once one has given an answer that is `enough`, or all have
  /// answered or failed to; those that have not yet are left out.
  std::vector<Peer> Survey(const std::function<bool(const Peer&)>& enough);

  /// Both wait for the peer to have done it.
  Result<void> AskToHandOver(const NameNodeEntry& active, const std::string& successor) const;
  Result<void> AskToBecomeActive(const NameNodeEntry& peer) const;

 private:
  proto::HaRequest NewRequest() const;
  void Probe(std::size_t index, const NameNodeEntry& entry, const std::stop_token& stop);
  void Record(std::size_t index, Inquiry::Question question, TxId applied_before,
              Result<proto::HaState> state);

  Namespace& names_;
  mutable std::mutex mutex_;  // Guards peers_.
  std::condition_variable answered_;
  std::vector<Peer> peers_;
  std::vector<std::jthread> probers_;
};

}  // namespace weft::namenode
