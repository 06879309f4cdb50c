#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sim/model/journal_node.h"

namespace weft::sim {

/// Every membership that was ever proposed, and which of them could still elect a writer.
class Roster {
 public:
  using Seat = quorum::Membership::Seat;
  using Stamp = std::pair<std::uint64_t, std::uint64_t>;

  Roster(World& world, const JournalNodes& hosts) : world_(world), hosts_(hosts) {}

  void Propose(const quorum::Membership& membership);
  /// Looks at the disks again.
  void Update();

  /// Oldest first.
  std::span<const quorum::Membership> all() const { return memberships_; }
  /// The newest that a majority of its own seats has stored, and those after it.
  std::span<const quorum::Membership> in_force() const { return all().subspan(settled_); }
  const quorum::Membership& settled() const { return memberships_[settled_]; }
  bool IsSeated(std::size_t host) const;

  /// Whether sound voters remain a majority if `victim` loses data and `leaver` is removed. No
  /// protocol survives more, so the faults stop there.
  bool Tolerates(std::optional<std::size_t> victim, std::optional<std::size_t> leaver) const;

  const Storage& StorageAt(const Seat& seat) const {
    return hosts_[HostAt(seat.address())].storage();
  }
  bool IsSound(const Seat& seat) const { return StorageAt(seat).IsSound(seat.voter_id()); }

  bool Stores(const Seat& seat, const quorum::Membership& membership) const;

  /// A vacant seat has no vote.
  template <typename Predicate>
  static bool IsMajority(const quorum::Membership& membership, Predicate predicate) {
    int lead = 0;
    for (const Seat& seat : membership.seats()) {
      if (seat.voter_id() != 0) lead += predicate(seat) ? 1 : -1;
    }
    return lead > 0;
  }

 private:
  void CountChanges(const quorum::Membership& from, const quorum::Membership& to);

  World& world_;
  const JournalNodes& hosts_;
  std::vector<quorum::Membership> memberships_;
  std::size_t settled_ = 0;
  std::map<std::string, bool> vacated_;                    // By address.
  std::set<std::pair<std::uint64_t, Stamp>> ever_stored_;  // With the voter id.
};

}  // namespace weft::sim
