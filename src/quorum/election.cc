// How a Writer comes by its epoch and its log.

#include <algorithm>
#include <utility>

#include "quorum/writer.h"

namespace weft::quorum {

Result<void> Writer::OnState(Peer& peer, const Response::State& state) {
  const VoterRecord& voter = state.voter();
  ASSIGN_OR_RETURN(Outline outline, Outline::From(state));
  if (peer.voter_id.empty()) {
    if (std::ranges::count(peers_, voter.voter_id(), &Peer::voter_id) > 0) {
      return Fail(Code::kInvalidArgument, "it is also listed under another address");
    }
    peer.voter_id = voter.voter_id();
  }
  if (peer.voter_id != voter.voter_id()) {
    return Fail(Code::kInvalidArgument, "it was formatted anew, and has forgotten its promises");
  }

  const Epoch promised(voter.promised_epoch());
  highest_promised_ = std::max(highest_promised_, promised);
  if (phase_ != Phase::kProbing && promised > epoch_) {
    OnOutbid(promised.value());
    peer.resting = true;
    return {};
  }
  const TxId purged = outline.base().txid;
  Session session = {
      .outline = std::move(outline),
      .cut = Position::From(voter.cut()),
      .granted = promised == epoch_ && voter.promised_writer_id() == options_.writer_id,
      .purged = purged,
      .matched = TxId()};
  // Once this epoch is won, a rival that was promised it too can never write: the voter is ours.
  if (phase_ > Phase::kBidding) RETURN_IF_ERROR(Match(session));
  if (phase_ == Phase::kBidding && !session.granted) contested_ = true;
  peer.session = std::move(session);

  if (phase_ == Phase::kProbing && CountSessions() >= majority()) {
    Bid();
  } else if (phase_ == Phase::kBidding) {
    const Session* best = BestGrant();
    if (best != nullptr && !MayHaveCutCommitted(*best)) Adopt(best->outline);
  }
  return {};
}

void Writer::OnOutbid(std::uint64_t epoch) {
  highest_promised_ = std::max(highest_promised_, Epoch(epoch));
  contested_ = true;
  if (phase_ == Phase::kServing) {
    End(Fail(Code::kStandby, "another writer took the journal: epoch {} replaces {}", epoch,
             epoch_),
        true);
  }
}

void Writer::Bid() {
  phase_ = Phase::kBidding;
  epoch_ = std::max(epoch_, highest_promised_).Next();
  contested_ = false;
  for (Peer& peer : peers_) peer.session.reset();
  std::ranges::fill(fetches_, Fetch());
}

// Null until a majority has granted the epoch.
const Writer::Session* Writer::BestGrant() const {
  const Session* best = nullptr;
  std::size_t grants = 0;
  for (const Peer& peer : peers_) {
    if (!peer.session || !peer.session->granted) continue;
    ++grants;
    const Session& session = *peer.session;
    if (best == nullptr || session.outline.last() > best->outline.last() ||
        (session.outline.last() == best->outline.last() && session.purged < best->purged)) {
      best = &session;
    }
  }
  return grants >= majority() ? best : nullptr;
}

// Whether a batch that `best` lacks may have been on a majority: on voters that have cut it, and on
// voters not heard from. Once all are heard, there is no copy to wait for.
bool Writer::MayHaveCutCommitted(const Session& best) const {
  std::size_t silent = 0;
  std::size_t cut = 0;
  for (const Peer& peer : peers_) {
    if (!peer.session || !peer.session->granted) {
      ++silent;
    } else if (peer.session->cut > best.outline.last()) {
      ++cut;
    }
  }
  return silent > 0 && silent + cut >= majority();
}

void Writer::Adopt(const Outline& best) {
  if (reported_ > best.last().txid || reported_ < best.base().txid) {
    End(Fail(Code::kNotFound,
             "the journal cannot continue from txid {}: it is purged through txid {} and ends at "
             "txid {}",
             reported_, best.base().txid, best.last().txid),
        false);
    return;
  }
  phase_ = Phase::kRecovering;
  contested_ = false;
  log_ = WriterLog(best);
  Entry start;
  start.set_epoch(epoch_.value());
  start.set_kind(Entry::EPOCH_START);
  log_.Add(std::move(start));
  epoch_start_ = log_.last();
  committed_ = TxId();

  for (std::size_t voter = 0; voter < peers_.size(); ++voter) {
    std::optional<Session>& session = peers_[voter].session;
    if (!session) continue;
    if (const Result<void> matched = Match(*session); !matched) {
      OnFault(voter, Call::kPromise, matched.error());
    }
  }
}

Result<void> Writer::Match(Session& session) {
  session.matched = log_.outline().LastInCommon(session.outline);
  if (session.purged <= log_.base()) return {};
  if (session.matched < session.purged) {
    return Fail(Code::kInvalidArgument, "it has purged through txid {}, which the majority lacks",
                session.purged);
  }
  // What one voter has purged need not be copied to another.
  if (session.purged <= reported_ && session.purged < log_.last()) log_.MoveBase(session.purged);
  return {};
}

bool Writer::NeedsNewBid() const {
  if (phase_ == Phase::kProbing || phase_ >= Phase::kServing) return false;
  if (contested_) return true;
  if (phase_ != Phase::kRecovering || CountSessions() < majority()) return false;
  // The adopted log went away with its only holders; another must do.
  return std::ranges::none_of(peers_, [&](const Peer& peer) {
    return peer.session && peer.session->matched.Next() >= epoch_start_;
  });
}

void Writer::End(Error cause, bool deposed) {
  phase_ = Phase::kEnded;
  ending_ = Ended{std::move(cause), deposed};
}

}  // namespace weft::quorum
