#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "quorum/membership.h"
#include "quorum/protocol.h"
#include "quorum/view.h"

namespace weft::quorum {

/// What a NameNode knows of one address, whichever its role.
struct Peer {
  /// A call that worked. Only one that wrote disproves a failure to write.
  void NoteAnswer(bool wrote);
  /// A call that failed, which may have been one that writes.
  void NoteFault(const Error& error, bool writing);
  /// Whether the seat's voter is known to be gone, with all that it held.
  bool lost() const { return blank || (met_id != 0 && met_id != voter_id); }
  bool busy(Lane lane) const { return outstanding[static_cast<std::size_t>(lane)]; }

  std::string address;
  bool seed = false;
  bool seated = false;
  std::uint64_t voter_id = 0;  // Of its seat. No other counts here.
  std::uint64_t met_id = 0;    // Of the voter that last answered here.
  bool blank = false;          // It is unformatted or damaged.
  bool cannot_write = false;
  std::optional<Position> unreadable{};  // Where a recovery last met damage in its log.
  std::optional<Error> fault{};
  std::array<bool, 2> outstanding{};  // By lane.
};

/// The membership that a NameNode goes by, and the peers that it has cause to talk to.
class Roster {
 public:
  /// Why a voter that has no fault cannot count; empty if it can.
  using Obstacle = std::function<std::string_view(std::size_t peer)>;

  explicit Roster(const std::vector<std::string>& seeds);

  std::size_t size() const { return peers_.size(); }
  Peer& operator[](std::size_t peer) { return peers_[peer]; }
  const Peer& operator[](std::size_t peer) const { return peers_[peer]; }

  /// Its format id is 0 until one is adopted.
  const Membership& membership() const { return membership_; }
  Stamp stamp() const { return StampOf(membership_); }
  /// The peers whose seats are not vacant; the seeds, until a membership is adopted.
  const std::vector<std::size_t>& voters() const { return voters_; }
  std::size_t majority() const { return MajorityOf(voters_.size()); }

  void Adopt(Membership membership);
  std::optional<std::size_t> Find(const std::string& address) const;
  /// Finds or adds. It may reuse an idle peer that is neither a seed nor seated.
  std::size_t Reach(const std::string& address);

  /// Notes who answered a Poll or a Promise, or what that failed with.
  void Meet(std::size_t peer, const Result<View>& view);
  /// Fails for a voter that can never count at this peer's address.
  Result<void> CheckIdentity(std::size_t peer, const View& view) const;
  /// Whether `view` is of the voter that has the peer's seat.
  bool Counts(std::size_t peer, const View& view) const;

  /// As in journal::Journal.
  Result<void> CheckAvailable(const Obstacle& obstacle) const;

 private:
  std::deque<Peer> peers_;
  Membership membership_;
  std::vector<std::size_t> voters_;
};

}  // namespace weft::quorum
