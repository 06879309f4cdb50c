// Which membership a Follower goes by.

#include <algorithm>

#include "quorum/follower.h"

namespace weft::quorum {

bool Follower::HasLiveMajority(const Membership& membership) const {
  const std::size_t live = std::ranges::count_if(membership.seats(), [&](const auto& seat) {
    const std::optional<std::size_t> peer = roster_.Find(seat.address());
    return peer && contacts_[*peer].view && contacts_[*peer].view->voter_id == seat.voter_id();
  });
  return live >= MajorityOf(CountVoters(membership));
}

bool Follower::ShouldAdopt(const Membership& other) const {
  const Membership& current = roster_.membership();
  if (current.format_id() == 0) return true;
  if (other.format_id() != current.format_id()) {
    return HasLiveMajority(other) && !HasLiveMajority(current);
  }
  if (StampOf(other) >= roster_.stamp()) return StampOf(other) > roster_.stamp();
  // A change that reached only voters which are now gone must not be waited for. Going back is
  // safe: had it been completed, a majority of the older membership would tell of it.
  const bool still_told = std::ranges::any_of(contacts_, [&](const Contact& contact) {
    return contact.view && contact.view->membership.format_id() == current.format_id() &&
           StampOf(contact.view->membership) > StampOf(other);
  });
  return !still_told && HasLiveMajority(other);
}

void Follower::LearnMembership() {
  for (std::size_t peer = 0; peer < contacts_.size(); ++peer) {
    const std::optional<View>& view = contacts_[peer].view;
    if (!view || !ShouldAdopt(view->membership)) continue;
    if (view->membership.format_id() != roster_.membership().format_id()) {
      confirmed_ = false;
      committed_ = {};
    }
    roster_.Adopt(view->membership);
    contacts_.resize(roster_.size());
    for (std::size_t other = 0; other < contacts_.size(); ++other) {
      if (!IsWanted(other)) contacts_[other] = {};
    }
  }
  confirmed_ = confirmed_ ||
               (roster_.membership().format_id() != 0 && HasLiveMajority(roster_.membership()));
}

}  // namespace weft::quorum
