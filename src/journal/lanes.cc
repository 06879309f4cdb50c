#include "journal/lanes.h"

#include <algorithm>

namespace weft::journal {
namespace {

constexpr std::chrono::seconds kIdleLinkLife(3);
constexpr int kSlowVoterFactor = 3;

}  // namespace

Lanes::Slot& Lanes::At(std::size_t peer, quorum::Lane lane) {
  slots_.resize(std::max(slots_.size(), 2 * (peer + 1)));
  return slots_[(2 * peer) + static_cast<std::size_t>(lane)];
}

// Or a slow disk, or a large entry on a slow network, would never be waited out.
Duration Lanes::Lengthen(Duration timeout) const {
  return std::max(timeout, std::min(timeout * kSlowVoterFactor, timeouts_.transfer));
}

std::shared_ptr<Link> Lanes::Begin(std::size_t peer, const std::string& address,
                                   const quorum::Request& request, Instant now) {
  const quorum::Lane lane = quorum::LaneOf(request);
  Slot& slot = At(peer, lane);
  if (slot.link == nullptr || slot.address != address) {
    slot = {
        .address = address, .link = transport_.LinkTo(address), .fetch_timeout = timeouts_.prompt};
  }
  slot.fetching = request.poll().has_after();
  Duration timeout = timeouts_.prompt;
  if (request.has_append() || request.has_read() || request.has_enroll()) {
    timeout = timeouts_.transfer;
  } else if (slot.fetching) {
    timeout = slot.fetch_timeout;
  } else if (lane == quorum::Lane::kLog && slot.timed_out) {
    timeout = Lengthen(timeout);
  }
  slot.busy = true;
  slot.deadline = now + timeout;
  return slot.link;
}

void Lanes::End(std::size_t peer, quorum::Lane lane, bool timed_out, Instant now) {
  Slot& slot = At(peer, lane);
  slot.busy = false;
  slot.timed_out = timed_out;
  if (slot.fetching)
    slot.fetch_timeout = timed_out ? Lengthen(slot.fetch_timeout) : timeouts_.prompt;
  slot.deadline = now + kIdleLinkLife;
  // The voter is silent and not just slow. After a partition, the old connection would be the last
  // to recover.
  if (Slot& log = At(peer, quorum::Lane::kLog); timed_out && log.busy) log.deadline = now;
}

void Lanes::Sweep(Instant now) {
  for (Slot& slot : slots_) {
    if (slot.link == nullptr || now < slot.deadline) continue;
    slot.busy ? slot.link->Interrupt() : slot.link.reset();
  }
}

void Lanes::Close() {
  for (Slot& slot : slots_) {
    if (slot.link != nullptr) slot.link->Close();
    slot.link.reset();
  }
}

}  // namespace weft::journal
