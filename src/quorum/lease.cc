#include "quorum/lease.h"

#include <algorithm>
#include <functional>

namespace weft::quorum {
namespace {

constexpr int kRenewalsPerLease = 10;
// The writer stops this fraction of a lease early, for clocks that run at different rates.
constexpr int kMarginsPerLease = 10;
// After this fraction of a lease with no word from a majority, it asks for no more time. Otherwise
// a writer that is heard but cannot hear would keep all others out for ever.
constexpr int kSilencesPerLease = 3;

}  // namespace

void Lease::Start(std::size_t peer, std::uint64_t voter_id) {
  if (peer >= shares_.size()) shares_.resize(peer + 1);
  Share& share = shares_[peer];
  if (share.voter_id != voter_id) share = {.voter_id = voter_id};
  share.confirmed_at = context_.now;
  if (!share.confirmed) share.next_renewal = context_.now;
  Recount();
}

void Lease::Stop(std::size_t peer) {
  if (peer < shares_.size()) shares_[peer] = {};
}

bool Lease::Counts(std::size_t peer) const {
  return peer < shares_.size() && shares_[peer].voter_id == context_.roster[peer].voter_id;
}

void Lease::Recount() {
  const Roster& roster = context_.roster;
  std::vector<Instant> ends;
  ends.reserve(roster.voters().size());
  for (const std::size_t voter : roster.voters()) {
    ends.push_back(Counts(voter) ? shares_[voter].until : Instant::min());
  }
  std::ranges::sort(ends, std::greater());
  end_ = ends[roster.majority() - 1];
}

bool Lease::HearsMajority() const {
  const Instant since = context_.now - length() / kSilencesPerLease;
  const std::size_t heard = std::ranges::count_if(context_.roster.voters(), [&](std::size_t voter) {
    return Counts(voter) && shares_[voter].confirmed_at >= since;
  });
  return heard >= context_.roster.majority();
}

bool Lease::HasRequest(std::size_t peer, Position committed) const {
  if (!context_.uses_leases() || peer >= shares_.size()) return false;
  const Share& share = shares_[peer];
  if (share.voter_id == 0) return false;
  if (context_.now >= share.next_renewal) return true;
  if (!share.confirmed) return false;
  return (share.observed && share.told < committed) || (!share.extending && HearsMajority());
}

Request Lease::TakeRequest(std::size_t peer, Position committed, Instant sent) {
  Share& share = shares_[peer];
  share.sent = sent;
  share.sent_to = share.voter_id;
  share.next_renewal = sent + length() / kRenewalsPerLease;
  share.extending = HearsMajority();
  share.told = committed;
  Request request = context_.NewRequest(share.voter_id);
  Request::Renew& renew = *request.mutable_renew();
  renew.set_writer_id(writer_id_);
  renew.set_extend(share.extending);
  *renew.mutable_committed() = ToProto(committed);
  return request;
}

bool Lease::OnResponse(std::size_t peer, const Result<Response>& response) {
  Share& share = shares_[peer];
  if (share.sent_to == 0) return false;  // The share was replaced meanwhile.
  share.outage.reset();
  if (!response && (response.error().code() == Code::kUnreachable ||
                    response.error().code() == Code::kTimeout)) {
    share.outage = response.error();
  }
  share.confirmed = response && response->lease().held();
  if (!share.confirmed) return false;
  share.confirmed_at = context_.now;
  share.observed = response->lease().observed();
  if (share.extending) {
    // The voter counts from when the request arrived, which is no earlier.
    share.until = share.sent + length() - length() / kMarginsPerLease;
    Recount();
  }
  return true;
}

void Lease::SetAlarm(Alarm& alarm) const {
  alarm.Consider(end_);
  for (const Share& share : shares_) alarm.Consider(share.next_renewal);
}

bool Lease::Covers(std::size_t peer) const {
  return !context_.uses_leases() || (peer < shares_.size() && context_.now < shares_[peer].until);
}

const Error* Lease::OutageOf(std::size_t peer) const {
  return peer < shares_.size() && shares_[peer].outage ? &*shares_[peer].outage : nullptr;
}

}  // namespace weft::quorum
