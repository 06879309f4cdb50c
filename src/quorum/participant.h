#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/clock.h"
#include "quorum/event.h"
#include "quorum/options.h"
#include "quorum/outgoing.h"
#include "quorum/protocol.h"
#include "quorum/run.h"

namespace weft::quorum {

/// A NameNode's whole part in the protocol, from one start to the next: it follows, stands for
/// election, writes, holds the lease and keeps the membership in repair.
///
/// It does no I/O and is not thread-safe. After any call that is not const, its driver publishes
/// LeaseEnd before it sends or reports anything, and looks again at peers, HasRequest, HasEvent and
/// NextTick. What is const changes only through such calls, never by time alone.
class Participant {
 public:
  Participant(Options options, const Clock& clock);
  ~Participant();

  /// How many peers there are so far. They are numbered from 0, and the count never falls.
  std::size_t peers() const;
  /// A peer that is no longer needed may get another address, while nothing is outstanding to it.
  const std::string& address(std::size_t peer) const;
  /// Why the peer is not taking part, if that is known.
  const std::optional<Error>& fault(std::size_t peer) const;

  /// Each lane of each peer has one request outstanding at most. Taking one may withdraw another.
  bool HasRequest(std::size_t peer, Lane lane) const;
  /// Needs HasRequest. Exactly one OnResponse must follow, even if the run has ended by then.
  Outgoing TakeRequest(std::size_t peer, Lane lane);
  /// An error stands for a refusal (see UnlessRefused), or with kUnreachable or kTimeout for a
  /// request that may or may not have arrived. On Lane::kLease, time out after about a lease.
  void OnResponse(std::size_t peer, Lane lane, Result<Response> response);

  /// When Tick is due. A call that comes early does no harm.
  Instant NextTick() const;
  void Tick();

  /// Events wait until they are taken, and little is read ahead of them.
  bool HasEvent() const;
  /// Needs HasEvent.
  Event TakeEvent();

  /// No other writer can be elected before this instant. In the past unless Elected has been taken
  /// and the run goes on. It can move back as well as forward.
  Instant LeaseEnd() const;

  /// Starts a run. Call it first, and again only once Ended has been taken.
  void Follow(Position applied);
  /// Ends any run with kFailed, dropping the entries not yet taken, and frees any lease.
  void Abort(Error cause);
  /// Whether a lease that was given up is still to be freed on a voter that seems to be in reach.
  /// To stop, Abort, and serve Lane::kLease until this is false or patience runs out.
  bool IsReleasing() const;

  /// The rest are as in journal::Journal, but the caller limits the size of a payload.
  void SetStance(Stance stance);
  /// Does nothing unless Elected has been taken. What has committed is still reported.
  void Resign(const std::string& successor);
  Result<TxId> Append(std::string payload);
  Result<void> CheckAvailable() const;
  void Purge(TxId flushed);
  Result<std::vector<Member>> Members() const;
  /// If one of these two succeeds, exactly one MembersChanged follows.
  Result<void> AddMember(const std::string& address);
  Result<void> RemoveMember(const std::string& address);

 private:
  class Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace weft::quorum
