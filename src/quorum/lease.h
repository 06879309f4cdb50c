#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "quorum/role.h"

namespace weft::quorum {

/// A writer's side of its lease. Renewals also carry the commit point to the voters.
class Lease {
 public:
  Lease(Context& context, std::uint64_t writer_id) : context_(context), writer_id_(writer_id) {}

  /// The voter at `peer` has just shown its promise.
  void Start(std::size_t peer, std::uint64_t voter_id);
  void Stop(std::size_t peer);
  /// Call it when the membership has changed.
  void Recount();

  bool HasRequest(std::size_t peer, Position committed) const;
  Request TakeRequest(std::size_t peer, Position committed, Instant sent);
  /// False unless the voter has confirmed its promise.
  bool OnResponse(std::size_t peer, const Result<Response>& response);
  void SetAlarm(Alarm& alarm) const;

  /// Until then a majority refuses all bids.
  Instant end() const { return context_.uses_leases() ? end_ : Instant::max(); }
  bool held() const { return context_.now < end(); }
  /// Whether this voter's share of the lease is in force.
  bool Covers(std::size_t peer) const;
  /// Null unless the last renewal failed to reach the peer.
  const Error* OutageOf(std::size_t peer) const;

 private:
  struct Share {
    std::uint64_t voter_id = 0;
    Instant until = Instant::min();
    Instant confirmed_at = Instant::min();
    Instant next_renewal{};
    Instant sent{};
    std::uint64_t sent_to = 0;
    bool extending = false;  // The last request asked for more time.
    bool confirmed = false;  // By the last response.
    bool observed = false;
    Position told{};
    std::optional<Error> outage{};
  };

  bool Counts(std::size_t peer) const;
  bool HearsMajority() const;
  Duration length() const { return context_.options.lease; }

  Context& context_;
  const std::uint64_t writer_id_;
  std::vector<Share> shares_;  // By peer, as far as any was started.
  Instant end_ = Instant::min();
};

}  // namespace weft::quorum
