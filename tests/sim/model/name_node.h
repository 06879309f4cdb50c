#pragma once

#include <array>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "quorum/participant.h"
#include "sim/model/network.h"
#include "sim/model/oracle.h"

namespace weft::sim {

/// Drives a real quorum::Participant, and tells the oracle all that it reports. Its namespace is
/// just a position, which a crash takes back to the last flush.
class NameNode final : public Process {
 public:
  NameNode(World& world, Network& network, Oracle& oracle, std::size_t index,
           quorum::Options options);

  std::size_t index() const { return index_; }
  /// For the next start.
  quorum::Options& options() { return options_; }
  bool is_writer() const { return epoch_ != Epoch(); }
  Epoch epoch() const { return epoch_; }
  /// What a reading thread would find, even in the middle of a pause.
  bool HoldsLease() const { return is_writer() && Now() < lease_end_; }
  Position stored() const { return stored_; }
  Position flushed() const { return flushed_; }
  bool needs_checkpoint() const { return needs_checkpoint_; }
  bool changes_members() const { return changing_.has_value(); }
  /// The host that it has been asked to remove, until it reports the outcome.
  std::optional<std::size_t> leaver() const { return removing_ ? changing_ : std::nullopt; }

  /// Answers a read if it may.
  void Read();
  void Flush() { flushed_ = stored_; }
  void SetStance(quorum::Stance stance);
  /// The Listener takes no event until then.
  void StallUntil(Duration time) { stalled_until_ = time; }

  /// The rest need it to be running.
  void Append(std::uint32_t bytes);
  void Purge(TxId through);
  void InstallCheckpoint(Position position);
  void Resign(const std::string& successor);
  void Abort();
  void ChangeMember(std::size_t host, bool remove);
  /// Whether it is a writer that finds nothing amiss with any member.
  bool IsContent() const;

 private:
  struct Slot {
    std::uint32_t call = 0;  // 0 if none is outstanding.
    Instant deadline;
  };
  struct Route {
    std::uint8_t peer;
    quorum::Lane lane;
    std::uint32_t call;
  };

  void OnStart() override;
  void OnCrash() override;

  // Requests and time, in name_node.cc.
  void Pump();
  bool SendRequests();
  void Send(std::size_t peer, quorum::Lane lane);
  void Transmit(Route route, std::shared_ptr<const quorum::Request> request);
  void Receive(Route route, Result<quorum::Response> response);
  void Finish(Route route, Result<quorum::Response> response);
  void SetAlarm();
  void Wake();
  Slot& SlotOf(Route route) { return slots_[route.peer][static_cast<std::size_t>(route.lane)]; }

  // Events, in name_node_events.cc.
  void Follow();
  void On(const quorum::Replayed& replayed);
  void On(const quorum::Elected& elected);
  void On(const quorum::Committed& committed);
  void On(const quorum::MembersChanged& changed);
  void On(const quorum::Ended& ended);
  void Apply(const Edit& edit);

  Network& network_;
  Oracle& oracle_;
  const std::size_t index_;
  quorum::Options options_;
  quorum::Stance stance_ = quorum::Stance::kCandidate;

  std::optional<quorum::Participant> participant_;
  std::vector<std::array<Slot, 2>> slots_;  // By peer and lane.
  std::uint32_t calls_ = 0;
  std::optional<Duration> alarm_;
  Duration stalled_until_{};

  Position delivered_;
  Position stored_;  // The last edit: the journal's own entries never reach a namespace.
  Position flushed_;
  bool needs_checkpoint_ = false;
  bool aborted_ = false;

  Epoch epoch_;  // 0 unless it is the writer.
  Instant lease_end_;
  bool lapsed_ = false;
  std::deque<Edit> uncommitted_;
  std::optional<std::size_t> changing_;
  bool removing_ = false;
};

}  // namespace weft::sim
