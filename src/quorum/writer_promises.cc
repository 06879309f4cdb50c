// How a Writer comes by the promises of further voters, keeps them, and knows that it has lost.

#include <algorithm>
#include <utility>

#include "quorum/writer.h"

namespace weft::quorum {
namespace {

// For how long a term that does not serve yet may stand still: with a known cause, and with none.
constexpr std::chrono::milliseconds kBlockedPatience(300);
constexpr std::chrono::seconds kStalledPatience(2);

}  // namespace

Result<void> Writer::OnState(std::size_t peer, const Result<Response>& response) {
  Result<View> view = View::From(response);
  roster_.Meet(peer, view);
  RETURN_IF_ERROR(view);
  RETURN_IF_ERROR(roster_.CheckIdentity(peer, *view));
  const bool ours = view->promised_writer_id == writer_id_;
  replicas_[peer].rival = ours ? Epoch() : view->promised;
  if (ours) return OpenSession(peer, *std::move(view));
  return Fail(Code::kStandby, "it has promised epoch {} to another writer", view->promised);
}

Result<void> Writer::OpenSession(std::size_t peer, View view) {
  lease_.Start(peer, view.voter_id);
  const TxId matched = log_.outline().LastInCommon(view.outline);
  const TxId purged = view.outline.base().txid;
  if (purged > log_.base() && matched < purged) {
    return Fail(Code::kInvalidArgument, "it has purged through txid {}, which the majority lacks",
                purged);
  }
  const Stamp stamp = StampOf(view.membership);
  replicas_[peer].session = Session{.view = std::move(view), .matched = matched, .stamp = stamp};
  replicas_[peer].fetch = {};
  FollowPurges();
  return {};
}

// What one voter has purged need not be copied to another.
void Writer::FollowPurges() {
  for (const Replica& replica : replicas_) {
    if (!replica.session) continue;
    const TxId purged = replica.session->view.outline.base().txid;
    if (purged <= reported_ && purged < log_.last()) log_.MoveBase(purged);
  }
}

void Writer::OnRenewed(std::size_t peer, const Result<Response>& response) {
  if (lease_.OnResponse(peer, response) || !IsWanted(peer)) return;
  Replica& replica = replicas_[peer];
  // The other lane finds out what is wrong, and has a voter that restarted open its copy.
  if (replica.session) replica.session->append_due = true;
  if (!response) return;
  const Epoch promised(response->lease().promised_epoch());
  if (promised > raising_to_) replica.rival = std::max(replica.rival, promised);
}

// A voter with a higher promise need not mean a new writer: a bid may have failed. While the lease
// lasts that is certain, and the voter is won back. A majority that moves its promise straight
// from this writer's epoch to the rival's proves, with no appeal to clocks, that no epoch between
// can be won. The entries keep their epoch, so the NameNode notices nothing.
Result<void> Writer::AnswerRivals() {
  for (std::size_t peer = 0; peer < replicas_.size(); ++peer) {
    const Epoch rival = replicas_[peer].rival;
    if (rival <= owned_through_) continue;
    context_.highest_promised = std::max(context_.highest_promised, rival);
    if (context_.uses_leases() && lease_.held()) {
      raising_to_ = std::max(raising_to_, rival);
    } else if (roster_[peer].voter_id != 0) {
      return Fail(Code::kStandby, "another writer took the journal: epoch {} replaces {}", rival,
                  epoch_);
    }
  }
  if (raising_to_ == owned_through_) return {};
  const std::size_t raised = std::ranges::count_if(roster_.voters(), [&](std::size_t voter) {
    const Session* session = VoteOf(voter);
    return session != nullptr && session->view.promised >= raising_to_;
  });
  if (raised >= roster_.majority()) owned_through_ = raising_to_;
  return {};
}

// The adopted log may have gone with its only holder. Then another log, or NameNode, must do.
Result<void> Writer::CheckProgress() const {
  const Duration still = context_.now - progressed_at_;
  if (HasEvent() || still < kBlockedPatience) return {};
  RETURN_IF_ERROR(CheckAvailable());
  if (IsStranded(std::nullopt) ||
      (context_.uses_leases() && still >= context_.Stretch(kStalledPatience))) {
    return Fail(Code::kTimeout, "the recovery of epoch {} is stuck", epoch_);
  }
  return {};
}

}  // namespace weft::quorum
