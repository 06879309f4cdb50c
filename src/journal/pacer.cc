#include "journal/pacer.h"

#include <algorithm>
#include <utility>

namespace weft::journal {
namespace {

// With fewer callers, waiting would cost them more than it saves.
constexpr std::uint64_t kMinCrowd = 4;
constexpr std::uint64_t kWellFilledEntries = 1024;
// So many come from clients that do not wait for each call, and care for throughput.
constexpr std::uint64_t kBulkCrowd = 128;

}  // namespace

Pacer::Peer& Pacer::At(std::size_t peer) {
  if (peer >= peers_.size()) peers_.resize(peer + 1);
  return peers_[peer];
}

bool Pacer::OnAppend(TxId txid) {
  appended_ = txid;
  return !std::exchange(appended_since_send_, true) || IsFilled();
}

void Pacer::OnCommit(TxId txid, Instant now) {
  const std::uint64_t crowd = appended_.value() - committed_.value();
  // Not all of them, so that the rest have work to do while the disks have theirs.
  wanted_ = crowd < kMinCrowd ? 1 : std::min(crowd * 7 / 8, kWellFilledEntries);
  const Duration linger = std::min<Duration>(7 * (now - released_at_), kMaxLinger);
  linger_until_ = now + (crowd < kBulkCrowd ? linger : kMaxHold);
  committed_ = txid;
  released_ = std::max(released_, txid);
}

std::optional<Instant> Pacer::HoldUntil(std::size_t peer, Instant now) {
  if (IsFilled() || (IsFilling() && now >= linger_until_)) {
    released_ = appended_;
    released_at_ = now;
  }
  Peer& state = At(peer);
  if (!state.end || *state.end == appended_) return std::nullopt;
  if (!state.spare && *state.end < released_) return std::nullopt;
  if (!state.held_since) state.held_since = now;
  const Instant limit = *state.held_since + kMaxHold;
  if (now >= limit) return std::nullopt;
  return IsFilling() && !state.spare ? std::min(limit, linger_until_) : limit;
}

void Pacer::OnSend(std::size_t peer, std::optional<TxId> end, Instant now) {
  Peer& state = At(peer);
  appended_since_send_ = false;
  state.end = end;
  state.sent_at = now;
  state.held_since.reset();
}

void Pacer::OnAnswer(std::size_t peer, bool ok, Instant now) {
  Peer& state = At(peer);
  if (state.sent_at) state.latency += (now - *state.sent_at - state.latency) / 4;
  state.sent_at.reset();
  if (ok) return;
  state.end.reset();
  for (Peer& other : peers_) other.spare = false;
}

void Pacer::ChooseSpares(std::vector<std::size_t> voters, std::size_t needed, Instant now) {
  for (Peer& peer : peers_) peer.spare = false;
  std::erase_if(voters, [&](std::size_t voter) { return !At(voter).end; });
  std::ranges::sort(voters, {}, [&](std::size_t voter) {
    const Peer& peer = peers_[voter];
    return std::max(peer.latency, now - peer.sent_at.value_or(now));
  });
  for (std::size_t rank = needed; rank < voters.size(); ++rank) peers_[voters[rank]].spare = true;
}

}  // namespace weft::journal
