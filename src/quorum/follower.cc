#include "quorum/follower.h"

#include <algorithm>

namespace weft::quorum {
namespace {

constexpr std::chrono::milliseconds kPollPeriod(100);
constexpr std::chrono::milliseconds kHurriedPollPeriod(5);
constexpr std::chrono::milliseconds kBidJitter(30);
// For how long a voter's word that no lease is in force counts in the pre-vote.
constexpr std::chrono::milliseconds kPreVoteLife(250);

// Whether two entries cannot be in one log, where epochs never fall.
bool AreApart(Position one, Position other) {
  const auto [earlier, later] = std::minmax(one, other);
  return earlier.epoch < later.epoch && earlier.txid >= later.txid;
}

}  // namespace

Follower::Follower(Context& context, Duration backoff)
    : context_(context),
      roster_(context.roster),
      contacts_(roster_.size()),
      fetched_(context.delivered),
      no_bid_before_(context.now + backoff),
      hurry_until_(context.now + context.options.lease / 10),
      jitter_(context.Jitter(kBidJitter)) {
  // What it saw before the backoff would be out of date by the end.
  for (Contact& contact : contacts_) contact.next_poll = no_bid_before_;
}

void Follower::Hurry() {
  no_bid_before_ = context_.now;
  hurry_until_ = context_.now + context_.options.lease;
  for (Contact& contact : contacts_) contact.next_poll = context_.now;
}

bool Follower::IsWanted(std::size_t peer) const {
  return roster_[peer].seed || roster_[peer].seated;
}

const View* Follower::ViewOf(std::size_t peer) const {
  const std::optional<View>& view = contacts_[peer].view;
  const bool usable =
      confirmed_ && view && view->membership.format_id() == roster_.membership().format_id();
  return usable ? &*view : nullptr;
}

Tally Follower::TallyAll() const {
  return Tally::Of(roster_, [&](std::size_t peer) { return ViewOf(peer); });
}

bool Follower::CanSupply(std::size_t peer) const {
  const View* view = ViewOf(peer);
  return view != nullptr && view->outline.Holds(fetched_) &&
         view->outline.CommittedThrough(committed_) > fetched_.txid;
}

// The voter to fetch from now: of those that might have something, the last to have disappointed
// comes last.
std::optional<std::size_t> Follower::Source() const {
  if (batch_ || committed_.txid <= fetched_.txid) return std::nullopt;
  std::optional<std::size_t> source;
  for (std::size_t peer = 0; peer < contacts_.size(); ++peer) {
    const Contact& contact = contacts_[peer];
    if (contact.fetching && contact.asked_after == fetched_ &&
        context_.now < contact.asked_at + kReadPatience) {
      return std::nullopt;
    }
    if (ViewOf(peer) == nullptr || roster_[peer].busy(Lane::kLog) ||
        contact.tried == std::pair(fetched_, committed_)) {
      continue;
    }
    if (!source || contact.missed_at < contacts_[*source].missed_at) source = peer;
  }
  return source;
}

bool Follower::HasRequest(std::size_t peer, Lane lane) const {
  if (!IsWanted(peer)) return false;
  const Contact& contact = contacts_[peer];
  if (lane == Lane::kLog) return context_.now >= contact.next_poll || Source() == peer;
  return context_.stance == Stance::kObserver && context_.uses_leases() && roster_[peer].seated &&
         ViewOf(peer) != nullptr && context_.now >= contact.next_watch;
}

Outgoing Follower::TakeRequest(std::size_t peer, Lane lane, Instant sent) {
  Contact& contact = contacts_[peer];
  if (lane == Lane::kLease) {
    Request request = context_.NewRequest(contact.view->voter_id);
    request.mutable_watch()->set_committed_txid(committed_.txid.value());
    return Outgoing(std::move(request));
  }
  Request request = context_.NewRequest();
  Request::Poll& poll = *request.mutable_poll();
  poll.set_name(context_.options.name);
  contact.fetching = Source() == peer;
  if (contact.fetching) {
    *poll.mutable_after() = ToProto(fetched_);
    *poll.mutable_committed() = ToProto(committed_);
    contact.tried = {fetched_, committed_};
  }
  contact.asked_at = sent;
  contact.asked_after = fetched_;
  return Outgoing(std::move(request));
}

void Follower::OnResponse(std::size_t peer, Lane lane, Result<Response> response) {
  if (!IsWanted(peer)) return;
  if (lane == Lane::kLease) {
    OnWatched(peer, response);
  } else {
    OnPolled(peer, std::move(response));
  }
}

void Follower::OnWatched(std::size_t peer, const Result<Response>& response) {
  if (!response || !response->has_lease()) {
    contacts_[peer].next_watch = context_.now + kRetryPause;
  } else if (ViewOf(peer) != nullptr) {
    committed_ = std::max(committed_, FromProto(response->lease().committed()));
  }
}

void Follower::OnPolled(std::size_t peer, Result<Response> response) {
  Result<View> view = View::From(response);
  const bool was_lost = roster_[peer].lost();
  roster_.Meet(peer, view);
  const std::optional<View>& before = contacts_[peer].view;
  const bool has_cut =
      view && view->cut != Position() && (!before || before->load_id != view->load_id);
  if (has_cut || (roster_[peer].lost() && roster_[peer].voter_id != 0 && !was_lost)) {
    loss_seen_at_ = context_.now;
  }
  Result<void> outcome = view ? Result<void>() : view.error();
  contacts_[peer].view.reset();
  if (view) contacts_[peer].view = *std::move(view);
  LearnMembership();
  // A peer that has lost its seat loses its view, even if another membership gave the seat back.
  if (!IsWanted(peer) || (outcome && !contacts_[peer].view)) return;

  for (std::size_t other = 0; other < contacts_.size(); ++other) {
    // Only what is committed is ever purged.
    if (const View* known = ViewOf(other)) {
      committed_ = std::max({committed_, known->committed, known->outline.base()});
    }
  }
  Contact& contact = contacts_[peer];
  contact.viewed_at = context_.now;
  contact.viewed_after = contact.asked_after;
  contact.view_asked_at = contact.asked_at;
  if (outcome) outcome = roster_.CheckIdentity(peer, *contact.view);
  if (!std::exchange(contact.fetching, false)) {
    if (CanSupply(peer)) contact.tried = {};
  } else if (outcome) {
    outcome = OnFetched(peer, *response->mutable_state()->mutable_batch());
  } else {
    contact.missed_at = context_.now;
  }
  if (outcome) {
    // A failure to store a promise stands until another NameNode has had better luck.
    roster_[peer].NoteAnswer(contact.view->leased > Duration() ||
                             context_.stance != Stance::kCandidate);
  } else {
    roster_[peer].NoteFault(outcome.error(), false);
  }
  SchedulePoll(contact);
}

Result<void> Follower::OnFetched(std::size_t peer, Batch& batch) {
  Contact& contact = contacts_[peer];
  const bool empty = batch.entries().empty();
  if (empty || context_.now >= contact.asked_at + kReadPatience) contact.missed_at = context_.now;
  const View* view = ViewOf(peer);
  if (view == nullptr || contact.asked_after != fetched_) return {};
  contact.unreadable = empty && view->rotten && CanSupply(peer);
  if (empty) return {};
  const Position end = EndOf(batch);
  if (FromProto(batch.previous()) != fetched_ || !view->outline.Holds(end) ||
      end.txid > committed_.txid) {
    return Fail(Code::kProtocol, "it sent other entries than those committed after txid {}",
                fetched_.txid);
  }
  fetched_ = end;
  batch_ = std::move(batch);
  context_.setbacks = 0;
  for (Contact& other : contacts_) other.unreadable = false;
  return {};
}

void Follower::SchedulePoll(Contact& contact) {
  const Instant now = context_.now;
  contact.next_poll = now + kPollPeriod;
  if (context_.stance != Stance::kCandidate || !contact.view) return;
  if (contact.view->leased == Duration()) return;
  const Duration wait = now < hurry_until_ ? kHurriedPollPeriod : contact.view->leased + jitter_;
  contact.next_poll = std::min(contact.next_poll, now + wait);
}

void Follower::SetAlarm(Alarm& alarm) const {
  alarm.Consider(no_bid_before_);
  for (const Contact& contact : contacts_) {
    alarm.Consider(contact.next_poll);
    alarm.Consider(contact.next_watch);
    if (contact.fetching) alarm.Consider(contact.asked_at + kReadPatience);
  }
}

std::optional<Ended> Follower::Verdict() const {
  if (batch_ || !confirmed_) return std::nullopt;
  const auto failure = [&](Position other) {
    return Ended{Ending::kFailed,
                 Fail(Code::kNotFound,
                      "the journal cannot continue from txid {} of epoch {}: it lacks that entry, "
                      "and reaches txid {} of epoch {}",
                      fetched_.txid, fetched_.epoch, other.txid, other.epoch)};
  };
  if (AreApart(fetched_, committed_)) return failure(committed_);
  const Tally tally = Tally::Of(roster_, [&](std::size_t peer) {
    const Contact& contact = contacts_[peer];
    const bool fresh = contact.viewed_after == fetched_ && contact.view_asked_at > loss_seen_at_;
    return fresh ? ViewOf(peer) : nullptr;
  });
  if (tally.best == nullptr) return std::nullopt;
  const Outline& best = tally.best->outline;
  if (best.base().txid <= fetched_.txid && !best.Holds(fetched_)) {
    return tally.in_doubt ? std::nullopt : std::optional(failure(best.last()));
  }

  Position purged;
  for (std::size_t peer = 0; peer < contacts_.size(); ++peer) {
    if (CanSupply(peer) && !contacts_[peer].unreadable) return std::nullopt;
    if (const View* view = ViewOf(peer)) purged = std::max(purged, view->outline.base());
  }
  if (purged.txid <= fetched_.txid) return std::nullopt;
  // The views differ in age: `best` may only seem to have nothing more.
  if (best.Holds(fetched_) && best.CommittedThrough(committed_) <= fetched_.txid) {
    return std::nullopt;
  }
  if (AreApart(fetched_, purged)) return failure(purged);
  return Ended{Ending::kPurged,
               Fail(Code::kNotFound,
                    "the journal cannot continue from txid {}: it is purged through txid {}",
                    fetched_.txid, purged.txid)};
}

std::optional<Epoch> Follower::WinnableEpoch() const {
  if (context_.stance != Stance::kCandidate || batch_ || context_.now < no_bid_before_) {
    return std::nullopt;
  }
  // It catches up first, so that it holds the lease only when it is about to serve.
  for (std::size_t peer = 0; peer < contacts_.size(); ++peer) {
    if (CanSupply(peer)) return std::nullopt;
  }
  const Tally tally = Tally::Of(roster_, [&](std::size_t peer) {
    const View* view = ViewOf(peer);
    const bool free = view != nullptr && view->leased == Duration() &&
                      context_.now < contacts_[peer].viewed_at + kPreVoteLife;
    return free ? view : nullptr;
  });
  if (!tally.conclusive() || !tally.best->outline.Holds(fetched_)) return std::nullopt;
  return std::max({tally.highest_promised, context_.highest_promised, roster_.stamp().epoch})
      .Next();
}

Result<void> Follower::CheckAvailable() const {
  const Tally tally = TallyAll();
  return roster_.CheckAvailable([&](std::size_t peer) -> std::string_view {
    const View* view = ViewOf(peer);
    if (contacts_[peer].unreadable ||
        (tally.best == nullptr && view != nullptr && view->rotten && roster_[peer].unreadable)) {
      return "its copy of the next entries is damaged";
    }
    if (tally.in_doubt && view != nullptr && view->cut > tally.best->outline.last()) {
      return "it cut an unreadable last batch, which an absent JournalNode may hold";
    }
    return {};
  });
}

}  // namespace weft::quorum
