#include "quorum/membership.h"

#include <algorithm>

namespace weft::quorum {

Stamp StampOf(const Membership& membership) {
  return {Epoch(membership.epoch()), membership.version()};
}

std::size_t CountVoters(const Membership& membership) {
  return std::ranges::count_if(membership.seats(),
                               [](const Membership::Seat& seat) { return seat.voter_id() != 0; });
}

Result<void> CheckMembership(const Membership& membership) {
  const auto& seats = membership.seats();
  if (CountVoters(membership) == 0 || seats.size() > kMaxMembers) {
    return Fail(Code::kInvalidArgument, "a journal takes 1 to {} JournalNodes", kMaxMembers);
  }
  if (membership.format_id() == 0 || membership.epoch() >= kCounterLimit ||
      membership.version() >= kCounterLimit) {
    return Fail(Code::kInvalidArgument, "the membership's id, epoch or version is out of range");
  }
  for (auto seat = seats.begin(); seat != seats.end(); ++seat) {
    const bool repeated = std::any_of(seats.begin(), seat, [&](const Membership::Seat& other) {
      return other.address() == seat->address() ||
             (other.voter_id() != 0 && other.voter_id() == seat->voter_id());
    });
    if (repeated) return Fail(Code::kInvalidArgument, "{} is listed twice", seat->address());
  }
  return {};
}

}  // namespace weft::quorum
