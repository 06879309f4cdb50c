#include "namenode/namespace/readers.h"

namespace weft::namenode {
namespace {

// Past either, the client does better with another NameNode.
constexpr std::chrono::seconds kCatchUpLimit{2};
constexpr std::uint64_t kMaxEditsToCatchUp = 200'000;

}  // namespace

void Readers::Read(Caller caller, std::function<void(View&)> read,
                   std::function<void(const Error&)> refuse, const ReadTerms& terms) {
  if (!Lags(terms) && TryRead(caller, read, terms)) return;
  ReadOrWait(std::make_shared<Reader>(Reader{.caller = std::move(caller),
                                             .read = std::move(read),
                                             .refuse = std::move(refuse),
                                             .terms = terms,
                                             .arrived = services_.clock.Now()}));
}

// An observer may apply an edit a moment before the active does. An id that the active has never
// issued, as after a restore, means nothing to it.
bool Readers::Lags(const ReadTerms& terms) const {
  return terms.by == ServedBy::kCaughtUpObserver && terms.seen > standing_.applied() &&
         (standing_.observing() || sequencer_.WillApply(*terms.seen));
}

bool Readers::ServesWithoutLease(const ReadTerms& terms, TxId applied) const {
  if (!standing_.has_peers() || !standing_.has_namespace()) return false;
  if (terms.by == ServedBy::kAny) return true;
  // The rows of a checkpoint that has just been copied are ahead of the id that a reply would
  // carry.
  return terms.by == ServedBy::kCaughtUpObserver && standing_.observing() && terms.seen &&
         *terms.seen <= applied && applied <= standing_.state_id();
}

bool Readers::TryRead(const Caller& caller, const std::function<void(View&)>& read,
                      const ReadTerms& terms) const {
  const Epoch term = standing_.term();
  const auto rows = store_.Snapshot();
  if (!standing_.Serves(term) && !ServesWithoutLease(terms, rows->applied().txid)) return false;
  View view(*rows, services_, caller);
  read(view);
  return true;
}

void Readers::ReadOrWait(const std::shared_ptr<Reader>& reader) {
  const auto guest = [&](std::uint64_t round, Duration limit) {
    return WaitingRoom::Guest{
        .retry = [this, reader] { ReadOrWait(reader); },
        .refuse = [reader](const Result<void>& outcome) { reader->refuse(outcome.error()); },
        .deadline = reader->arrived + limit,
        .round = round};
  };
  const ReadTerms& terms = reader->terms;
  const std::uint64_t applying_round = standing_.catching_up().round();
  const std::uint64_t round = standing_.waiting().round();
  if (Lags(terms)) {
    standing_.catching_up().Park(guest(applying_round, kCatchUpLimit),
                                 ObstacleToCatchingUp(*terms.seen));
  } else if (TryRead(reader->caller, reader->read, terms)) {
    return;
  } else if (terms.by == ServedBy::kCaughtUpObserver && !terms.seen && standing_.observing()) {
    reader->refuse({Code::kStandby,
                    "an observer serves only clients that send a state id, as "
                    "ObserverReadProxyProvider does"});
  } else {
    standing_.waiting().Park(guest(round, kParkLimit),
                             standing_.ObstacleToActing(reader->question));
  }
}

Obstacle Readers::ObstacleToCatchingUp(TxId seen) const {
  const TxId applied = standing_.applied();
  const Result<void> following = standing_.CheckFollowing();
  return {
      .cause = Fail(Code::kRetryLater,
                    "the NameNode is too far behind: at txid {}, where the client has seen {}{}",
                    applied, seen, following ? "" : ": " + following.error().message()),
      .may_pass = following && seen.value() <= applied.value() + kMaxEditsToCatchUp};
}

}  // namespace weft::namenode
