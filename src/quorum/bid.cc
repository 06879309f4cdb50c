#include "quorum/bid.h"

#include <algorithm>
#include <utility>

namespace weft::quorum {
namespace {

constexpr std::chrono::seconds kBidPatience(2);
constexpr std::chrono::milliseconds kSplitPatience(20);

}  // namespace

Bid::Bid(Context& context, Epoch epoch)
    : context_(context),
      roster_(context.roster),
      epoch_(epoch),
      writer_id_(NewId(context.random)),
      started_(context.now),
      deadline_(context.uses_leases() ? started_ + context.Stretch(kBidPatience) : Instant::max()),
      answers_(roster_.size()) {}

bool Bid::HasRequest(std::size_t peer, Lane lane) const {
  return lane == Lane::kLog && roster_[peer].voter_id != 0 && context_.now >= answers_[peer].ask_at;
}

Outgoing Bid::TakeRequest(std::size_t /*peer*/, Lane /*lane*/, Instant /*sent*/) {
  return Outgoing(context_.NewPromise(Request::Promise::BID, epoch_, writer_id_));
}

void Bid::OnResponse(std::size_t peer, Lane /*lane*/, Result<Response> response) {
  answers_[peer].given = true;
  Result<View> view = View::From(response);
  roster_.Meet(peer, view);
  answers_[peer].ask_at = view ? Instant::max() : context_.now + kSplitPatience;
  if (!view) return roster_[peer].NoteFault(view.error(), true);
  if (!roster_.Counts(peer, *view)) return;

  context_.highest_promised = std::max(context_.highest_promised, view->promised);
  outdated_ = outdated_ || StampOf(view->membership) > roster_.stamp();
  const bool granted = view->promised_writer_id == writer_id_;
  roster_[peer].NoteAnswer(granted);
  if (granted) answers_[peer].grant = *std::move(view);
  (granted ? granted_ : refused_) = true;
  // The vote may be split, with the deciding voter silent. It gets as long as these took.
  if (granted_ && refused_) {
    const Duration wait = context_.now - started_ + kSplitPatience;
    deadline_ = std::min(deadline_, context_.now + context_.Stretch(wait));
  }
}

void Bid::SetAlarm(Alarm& alarm) const {
  alarm.Consider(deadline_);
  for (const Answer& answer : answers_) alarm.Consider(answer.ask_at);
}

const View* Bid::GrantOf(std::size_t peer) const {
  return answers_[peer].grant ? &*answers_[peer].grant : nullptr;
}

Tally Bid::TallyGrants() const {
  return Tally::Of(roster_, [&](std::size_t peer) { return GrantOf(peer); });
}

const Outline* Bid::WonLog() const {
  const Tally tally = TallyGrants();
  const bool won =
      !outdated_ && tally.conclusive() && tally.best->outline.Holds(context_.delivered);
  return won ? &tally.best->outline : nullptr;
}

bool Bid::IsHopeless() const {
  std::size_t awaited = 0;
  std::size_t grants = 0;
  for (const std::size_t voter : roster_.voters()) {
    if (!answers_[voter].given) ++awaited;
    if (answers_[voter].grant) ++grants;
  }
  return outdated_ || context_.now >= deadline_ || awaited == 0 ||
         awaited + grants < roster_.majority() || TallyGrants().conclusive();
}

Result<void> Bid::CheckAvailable() const {
  return roster_.CheckAvailable([](std::size_t) { return std::string_view(); });
}

}  // namespace weft::quorum
