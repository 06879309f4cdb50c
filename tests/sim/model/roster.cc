#include "sim/model/roster.h"

#include <utility>

namespace weft::sim {
namespace {

Roster::Stamp StampOf(const quorum::Membership& membership) {
  return {membership.epoch(), membership.version()};
}

const Roster::Seat* SeatAt(const quorum::Membership& membership, std::size_t host) {
  for (const Roster::Seat& seat : membership.seats()) {
    if (HostAt(seat.address()) == host) return &seat;
  }
  return nullptr;
}

}  // namespace

void Roster::Propose(const quorum::Membership& membership) {
  const auto place = std::ranges::lower_bound(memberships_, StampOf(membership), {}, StampOf);
  if (place != memberships_.end() && StampOf(*place) == StampOf(membership)) return;
  if (!memberships_.empty() && StampOf(membership) < StampOf(settled())) ++settled_;
  memberships_.insert(place, membership);
}

bool Roster::Stores(const Seat& seat, const quorum::Membership& membership) const {
  const quorum::VoterRecord& record = StorageAt(seat).durable_record();
  return record.voter_id() == seat.voter_id() &&
         StampOf(record.membership()) == StampOf(membership);
}

void Roster::Update() {
  for (std::size_t i = settled_ + 1; i < memberships_.size(); ++i) {
    const auto has_stored_it = [&](const Seat& seat) {
      const std::pair key(seat.voter_id(), StampOf(memberships_[i]));
      if (Stores(seat, memberships_[i])) ever_stored_.insert(key);
      return ever_stored_.contains(key);
    };
    if (!IsMajority(memberships_[i], has_stored_it)) continue;
    CountChanges(settled(), memberships_[i]);
    settled_ = i;
  }
}

void Roster::CountChanges(const quorum::Membership& from, const quorum::Membership& to) {
  for (const Seat& seat : to.seats()) {
    const Seat* before = SeatAt(from, HostAt(seat.address()));
    // A seat that is new also starts vacant.
    bool& vacated = vacated_[seat.address()];
    if (before == nullptr) {
      vacated = false;
    } else if (before->voter_id() != 0 && before->voter_id() != seat.voter_id()) {
      vacated = true;
    }
    if (seat.voter_id() != 0 && std::exchange(vacated, false)) world_.Count(Feat::kReadmission);
  }
  if (to.seats_size() > from.seats_size()) world_.Count(Feat::kAddedMember);
  if (to.seats_size() < from.seats_size()) world_.Count(Feat::kRemovedMember);
}

bool Roster::IsSeated(std::size_t host) const {
  return std::ranges::any_of(in_force(), [&](const quorum::Membership& membership) {
    return SeatAt(membership, host) != nullptr;
  });
}

bool Roster::Tolerates(std::optional<std::size_t> victim, std::optional<std::size_t> leaver) const {
  return std::ranges::all_of(in_force(), [&](const quorum::Membership& membership) {
    // A vacant seat counts against, since a voter that has just lost its data may yet get it.
    int lead = 0;
    int leavers_part = 0;
    for (const Seat& seat : membership.seats()) {
      const int part = IsSound(seat) && HostAt(seat.address()) != victim ? 1 : -1;
      lead += part;
      if (HostAt(seat.address()) == leaver) leavers_part = part;
    }
    return lead > 0 && lead > leavers_part;
  });
}

}  // namespace weft::sim
