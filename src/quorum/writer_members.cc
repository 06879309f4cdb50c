// How a Writer changes the membership, when asked to and to replace a voter that was lost.
//
// Each step gives or takes one vote, so any two successive memberships have overlapping majorities.
// It waits until the one before is settled, so no older one can elect anybody. A replacement is
// two steps, since the lost voter's promise or lease may still be counted somewhere.

#include <algorithm>
#include <utility>

#include "quorum/writer.h"

namespace weft::quorum {
namespace {

// For how long a change may wait, other than for a new voter that is catching up.
constexpr std::chrono::seconds kChangePatience(5);

Membership WithSeat(Membership membership, const std::string& address, std::uint64_t voter_id) {
  auto& seats = *membership.mutable_seats();
  const auto found = std::ranges::find(seats, address, &Membership::Seat::address);
  Membership::Seat& seat = found == seats.end() ? *seats.Add() : *found;
  seat.set_address(address);
  seat.set_voter_id(voter_id);
  return membership;
}

Membership WithoutSeat(Membership membership, const std::string& address) {
  auto& seats = *membership.mutable_seats();
  seats.erase(std::ranges::find(seats, address, &Membership::Seat::address));
  return membership;
}

}  // namespace

bool Writer::IsWanted(std::size_t peer) const {
  return roster_[peer].seated || (change_ && change_->adds && change_->peer == peer);
}

const Writer::Session* Writer::VoteOf(std::size_t peer) const {
  const std::optional<Session>& session = replicas_[peer].session;
  return session && session->view.voter_id == roster_[peer].voter_id ? &*session : nullptr;
}

// Whether commits and the lease could rest on it.
bool Writer::IsAble(std::size_t peer) const {
  const std::optional<Session>& session = replicas_[peer].session;
  return session && session->level && !roster_[peer].fault && lease_.Covers(peer);
}

std::size_t Writer::CountAbleBut(std::size_t peer) const {
  return std::ranges::count_if(roster_.voters(), [&](std::size_t voter) {
    return voter != peer && VoteOf(voter) != nullptr && IsAble(voter);
  });
}

bool Writer::CanSpare(std::size_t peer) const {
  const std::size_t left = roster_.voters().size() - (roster_[peer].voter_id != 0 ? 1 : 0);
  return CountAbleBut(peer) >= MajorityOf(left);
}

bool Writer::CanSeat(std::size_t peer) const {
  return IsAble(peer) && roster_.CheckIdentity(peer, replicas_[peer].session->view) &&
         CountAbleBut(peer) + 1 >= MajorityOf(roster_.voters().size() + 1);
}

// A damaged copy is given up only while a majority of the others was level at its last Append.
bool Writer::ShouldEnroll(std::size_t peer) const {
  const std::optional<Session>& session = replicas_[peer].session;
  const bool unfit = session ? session->view.rotten : roster_[peer].blank;
  return unfit && serving_ && replicas_[peer].last_call != Call::kEnroll &&
         CountAbleBut(peer) >= roster_.majority();
}

Request Writer::TakeEnroll(std::size_t peer) {
  Replica& replica = replicas_[peer];
  Request request = context_.NewRequest(replica.session ? replica.session->view.voter_id : 0);
  *request.mutable_enroll()->mutable_membership() = roster_.membership();
  request.mutable_enroll()->set_seated(roster_[peer].seated);
  replica.session.reset();
  replica.fetch = {};
  return request;
}

// Whether a majority has this term's membership, and all that earlier ones committed.
bool Writer::IsSettled() const {
  const std::size_t holders = std::ranges::count_if(roster_.voters(), [&](std::size_t voter) {
    const Session* session = VoteOf(voter);
    return session != nullptr && session->stamp == roster_.stamp() &&
           session->matched >= inherited_;
  });
  return roster_.stamp().epoch == epoch_ && holders >= roster_.majority();
}

std::optional<Membership> Writer::Requested() const {
  if (!change_ || change_->issued) return std::nullopt;
  const std::size_t peer = change_->peer;
  // The seat comes first and its vote later, so that the old voters can all lead a NameNode to it.
  if (change_->adds && CanSeat(peer)) {
    return WithSeat(roster_.membership(), roster_[peer].address, 0);
  }
  if (!change_->adds && CanSpare(peer)) {
    return WithoutSeat(roster_.membership(), roster_[peer].address);
  }
  return std::nullopt;
}

std::optional<Membership> Writer::Repaired() const {
  for (std::size_t index = 0; index < replicas_.size(); ++index) {
    const Peer& peer = roster_[index];
    if (!peer.seated || VoteOf(index) != nullptr || !IsAble(index)) continue;
    if (peer.voter_id != 0 && CanSpare(index)) {
      return WithSeat(roster_.membership(), peer.address, 0);
    }
    if (peer.voter_id == 0 && CanSeat(index)) {
      return WithSeat(roster_.membership(), peer.address, replicas_[index].session->view.voter_id);
    }
  }
  return std::nullopt;
}

// Whether the last step of a requested change is issued.
bool Writer::IsChangeMade() const {
  return change_ && change_->issued && (!change_->adds || roster_[change_->peer].voter_id != 0);
}

void Writer::Reconfigure() {
  if (IsChangeMade()) {
    if (!IsSettled()) return;
    FinishChange({});
  }
  std::optional<Membership> next = Requested();
  const bool requested = next.has_value();
  if (!requested) next = Repaired();

  if (roster_.stamp().epoch != epoch_) {
    // The membership is first issued again in this epoch, which outranks any change that an
    // earlier writer left on a minority.
    const bool left_over = std::ranges::any_of(replicas_, [&](const Replica& replica) {
      return replica.session && replica.session->stamp > roster_.stamp();
    });
    if (next || left_over) Install(roster_.membership());
  } else if (next && IsSettled()) {
    if (requested) change_->issued = true;
    Install(*std::move(next));
  }
  if (change_ && !IsChangeMade()) {
    if (const Result<void> viable = CheckChange(); !viable) AbandonChange(viable.error());
  }
}

void Writer::Install(Membership membership) {
  membership.set_epoch(epoch_.value());
  membership.set_version(membership.version() + 1);
  roster_.Adopt(std::move(membership));
  inherited_ = committed_;
  DropUnwanted();
  AdvanceCommit();
}

void Writer::DropUnwanted() {
  for (std::size_t peer = 0; peer < replicas_.size(); ++peer) {
    if (IsWanted(peer)) continue;
    replicas_[peer] = {};
    lease_.Stop(peer);
  }
  lease_.Recount();
}

Result<void> Writer::AddMember(const std::string& address) {
  const std::optional<std::size_t> peer = roster_.Find(address);
  if (peer && roster_[*peer].seated) {
    return Fail(Code::kAlreadyExists, "{} is already a member of the journal", address);
  }
  if (roster_.membership().seats_size() == kMaxMembers) {
    return Fail(Code::kInvalidArgument, "a journal takes {} JournalNodes at most", kMaxMembers);
  }
  return StartChange(address, true);
}

Result<void> Writer::RemoveMember(const std::string& address) {
  const std::optional<std::size_t> peer = roster_.Find(address);
  if (!peer || !roster_[*peer].seated) {
    return Fail(Code::kNotFound, "{} is not a member of the journal", address);
  }
  if (roster_.voters() == std::vector{*peer}) {
    return Fail(Code::kInvalidArgument, "{} is the journal's last voter", address);
  }
  return StartChange(address, false);
}

Result<void> Writer::StartChange(const std::string& address, bool adds) {
  if (change_ || changed_) {
    return Fail(Code::kRetryLater, "another change of the journal's members is under way");
  }
  const std::size_t peer = roster_.Reach(address);
  replicas_.resize(roster_.size());
  if (adds) roster_[peer].NoteAnswer(true);  // An earlier attempt's fault is no evidence now.
  change_ = Change{.peer = peer, .adds = adds, .progressed_at = context_.now};
  return {};
}

Result<void> Writer::CheckChange() const {
  const Peer& peer = roster_[change_->peer];
  const bool overdue = context_.now >= change_->progressed_at + kChangePatience;
  if (change_->adds && peer.fault &&
      (overdue || peer.fault->code() == Code::kInvalidArgument ||
       peer.fault->code() == Code::kUnsupported)) {
    return peer.fault->While(fmt::format("adding {}", peer.address));
  }
  if (!overdue) return {};
  if (change_->adds && !IsAble(change_->peer)) {
    return Fail(Code::kTimeout, "adding {}: it is not catching up", peer.address);
  }
  return Fail(Code::kRetryLater, "{} {} would leave the journal without a working majority",
              change_->adds ? "adding" : "removing", peer.address);
}

void Writer::FinishChange(Result<void> outcome) {
  changed_ = MembersChanged{std::move(outcome)};
  change_.reset();
  DropUnwanted();
}

void Writer::AbandonChange(const Error& cause) {
  if (!change_) return;
  FinishChange(change_->issued ? cause.While("the change may or may not take effect") : cause);
}

std::vector<Member> Writer::Members() const {
  std::vector<Member> members;
  const auto describe = [&](std::size_t index) {
    const Peer& peer = roster_[index];
    const std::optional<Session>& session = replicas_[index].session;
    const Error* outage = lease_.OutageOf(index);
    members.push_back({.address = peer.address,
                       .votes = peer.voter_id != 0 && !peer.lost(),
                       .synced = session ? session->matched : TxId(),
                       .fault = peer.fault || outage == nullptr ? peer.fault : *outage});
  };
  for (const Membership::Seat& seat : roster_.membership().seats()) {
    describe(*roster_.Find(seat.address()));
  }
  if (change_ && change_->adds && !change_->issued) describe(change_->peer);
  return members;
}

}  // namespace weft::quorum
