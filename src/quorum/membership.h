#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

#include "quorum/protocol.h"

namespace weft::quorum {

/// Orders the memberships of one format of the journal.
struct Stamp {
  Epoch epoch;
  std::uint64_t version = 0;

  auto operator<=>(const Stamp&) const = default;
};

Stamp StampOf(const Membership& membership);

/// How many seats are not vacant.
std::size_t CountVoters(const Membership& membership);

constexpr std::size_t MajorityOf(std::size_t voters) { return (voters / 2) + 1; }

/// Fails unless there is a voter, and no address or voter has two seats.
Result<void> CheckMembership(const Membership& membership);

}  // namespace weft::quorum
