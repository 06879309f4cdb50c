#include "quorum/roster.h"

#include <algorithm>
#include <utility>

namespace weft::quorum {

void Peer::NoteAnswer(bool wrote) {
  if (cannot_write && !wrote) return;
  cannot_write = false;
  fault.reset();
}

void Peer::NoteFault(const Error& error, bool writing) {
  fault = error;
  if (writing) cannot_write = error.code() == Code::kNoSpace || error.code() == Code::kIo;
}

Roster::Roster(const std::vector<std::string>& seeds) {
  for (const std::string& address : seeds) {
    if (Find(address)) continue;
    voters_.push_back(peers_.size());
    peers_.push_back({.address = address, .seed = true});
  }
}

void Roster::Adopt(Membership membership) {
  membership_ = std::move(membership);
  // First, so that no peer is reused before its role has seen it lose its seat.
  for (const Membership::Seat& seat : membership_.seats()) {
    peers_[Reach(seat.address())].seated = true;
  }
  voters_.clear();
  for (std::size_t index = 0; index < peers_.size(); ++index) {
    Peer& peer = peers_[index];
    const auto seat =
        std::ranges::find(membership_.seats(), peer.address, &Membership::Seat::address);
    peer.seated = seat != membership_.seats().end();
    const std::uint64_t voter_id = peer.seated ? seat->voter_id() : 0;
    // What was met before may be older than the seat.
    if (voter_id != 0 && voter_id != peer.voter_id && peer.met_id != voter_id) peer.met_id = 0;
    peer.voter_id = voter_id;
    if (voter_id != 0) voters_.push_back(index);
  }
}

std::optional<std::size_t> Roster::Find(const std::string& address) const {
  const auto found = std::ranges::find(peers_, address, &Peer::address);
  if (found == peers_.end()) return std::nullopt;
  return found - peers_.begin();
}

std::size_t Roster::Reach(const std::string& address) {
  if (const std::optional<std::size_t> known = Find(address)) return *known;
  const auto unused = std::ranges::find_if(peers_, [](const Peer& peer) {
    return !peer.seed && !peer.seated && !peer.busy(Lane::kLog) && !peer.busy(Lane::kLease);
  });
  const std::size_t index = unused - peers_.begin();
  if (index == peers_.size()) peers_.emplace_back();
  peers_[index] = {.address = address};
  return index;
}

void Roster::Meet(std::size_t peer, const Result<View>& view) {
  peers_[peer].met_id = view ? view->voter_id : 0;
  peers_[peer].blank =
      !view && (view.error().code() == Code::kNotFound || view.error().code() == Code::kChecksum);
}

Result<void> Roster::CheckIdentity(std::size_t peer, const View& view) const {
  if (view.membership.format_id() != membership_.format_id()) {
    return Fail(Code::kInvalidArgument,
                "it holds the journal as formatted another time; empty its directory to reuse it");
  }
  for (const std::size_t voter : voters_) {
    if (voter == peer || peers_[voter].voter_id != view.voter_id) continue;
    return Fail(Code::kInvalidArgument,
                "it is {} under another address, or has a copy of its directory",
                peers_[voter].address);
  }
  return {};
}

bool Roster::Counts(std::size_t peer, const View& view) const {
  return view.voter_id == peers_[peer].voter_id &&
         view.membership.format_id() == membership_.format_id();
}

Result<void> Roster::CheckAvailable(const Obstacle& obstacle) const {
  const auto cause = [&](std::size_t voter) -> std::string_view {
    const Peer& peer = peers_[voter];
    if (peer.fault) return peer.fault->message();
    return peer.lost() ? "it has lost its copy, and has not been admitted again" : obstacle(voter);
  };
  const std::size_t able =
      std::ranges::count_if(voters_, [&](std::size_t voter) { return cause(voter).empty(); });
  if (able >= majority()) return {};

  Code code = Code::kRetryLater;
  std::string causes;
  for (const std::size_t voter : voters_) {
    if (cause(voter).empty()) continue;
    causes += fmt::format("; {}: {}", peers_[voter].address, cause(voter));
    const std::optional<Error>& error = peers_[voter].fault;
    if (error && error->code() == Code::kNoSpace) code = Code::kNoSpace;
  }
  return Fail(code, "the journal needs {} of its {} copies and can write {}{}", majority(),
              voters_.size(), able, causes);
}

}  // namespace weft::quorum
