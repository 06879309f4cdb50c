#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <string>

#include "common/clock.h"
#include "journal/link.h"

namespace weft::journal {

/// A NameNode's links, by peer and lane. It opens them when they are needed, gives up on requests
/// that take too long, and drops links that are no longer used. Not thread-safe.
class Lanes {
 public:
  struct Timeouts {
    /// For what an election or a follower waits on, and for the lease.
    Duration prompt;
    /// For entries on their way to or from a voter that is known to be there.
    Duration transfer;
  };

  Lanes(Transport& transport, Timeouts timeouts) : transport_(transport), timeouts_(timeouts) {}

  /// The link on which to send `request`. End must follow.
  std::shared_ptr<Link> Begin(std::size_t peer, const std::string& address,
                              const quorum::Request& request, Instant now);
  void End(std::size_t peer, quorum::Lane lane, bool timed_out, Instant now);

  /// Call it several times per timeout.
  void Sweep(Instant now);
  /// Makes all that is outstanding fail.
  void Close();

 private:
  struct Slot {
    std::string address;
    std::shared_ptr<Link> link;
    bool busy = false;
    bool timed_out = false;  // The last request did.
    Instant deadline;        // Of the request, or else of the link.
    bool fetching = false;   // The request is a follower's for entries.
    // Grows while fetches time out. Plain polls come between them, and prove nothing.
    Duration fetch_timeout{};
  };

  Slot& At(std::size_t peer, quorum::Lane lane);
  Duration Lengthen(Duration timeout) const;

  Transport& transport_;
  const Timeouts timeouts_;
  std::deque<Slot> slots_;
};

}  // namespace weft::journal
