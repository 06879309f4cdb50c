// What a simulated NameNode asks of its Participant, and makes of the events.

#include <algorithm>
#include <utility>

#include "sim/model/name_node.h"

namespace weft::sim {

void NameNode::Follow() {
  world().Trace("{}: follows from {}.{}", name(), stored_.epoch, stored_.txid);
  needs_checkpoint_ = aborted_ = false;
  delivered_ = stored_;
  participant_->Follow(stored_);
}

void NameNode::Apply(const Edit& edit) {
  delivered_ = {edit.epoch, delivered_.txid.Next()};
  oracle_.OnCommitted(*this, delivered_.txid, edit);
  if (edit.serial != 0) stored_ = delivered_;
}

void NameNode::On(const quorum::Replayed& replayed) {
  if (world().Planted(Plant::kSkipEntries) && world().OneIn(10)) return;
  const Position previous = quorum::FromProto(replayed.batch.previous());
  if (is_writer() || previous != delivered_ || replayed.batch.entries().empty()) {
    return world().Report(Breach::kOutOfOrder, "{} is at txid {}, and gets {} entries after {}",
                          name(), delivered_.txid, replayed.batch.entries_size(), previous.txid);
  }
  for (const quorum::Entry& entry : replayed.batch.entries()) {
    world().Count(Feat::kFollowedEntry);
    Apply(Edit::From(entry));
  }
  world().Trace("{}: replays to {}.{}", name(), delivered_.epoch, delivered_.txid);
}

void NameNode::On(const quorum::Elected& elected) {
  world().Trace("{}: is elected at {}.{}", name(), elected.epoch, elected.last);
  oracle_.OnElected(*this, elected.epoch);
  if (delivered_.txid.Next() == elected.last) Apply({.epoch = elected.epoch});
  if (is_writer() || delivered_ != Position{elected.epoch, elected.last}) {
    world().Report(Breach::kOutOfOrder, "{} is at txid {}, and is elected at {}", name(),
                   delivered_.txid, elected.last);
  }
  epoch_ = elected.epoch;
  lapsed_ = false;
  uncommitted_.clear();
}

void NameNode::On(const quorum::Committed& committed) {
  world().Trace("{}: commits to {}", name(), committed.txid);
  if (!is_writer() || committed.txid <= delivered_.txid ||
      committed.txid.value() > delivered_.txid.value() + uncommitted_.size()) {
    return world().Report(Breach::kOutOfOrder, "{} is at txid {}, and hears of a commit at {}",
                          name(), delivered_.txid, committed.txid);
  }
  for (; delivered_.txid < committed.txid; uncommitted_.pop_front()) Apply(uncommitted_.front());
}

void NameNode::On(const quorum::MembersChanged& changed) {
  world().Trace("{}: member change: {}", name(),
                changed.outcome ? "done" : changed.outcome.error().message());
  if (!changing_) return world().Report(Breach::kOutOfOrder, "{} changes no member", name());
  oracle_.roster().Update();
  if (changed.outcome && removing_ && oracle_.roster().IsSeated(*changing_) &&
      epoch_ == Epoch(oracle_.roster().all().back().epoch())) {
    world().Report(Breach::kUncommittedEdit, "{} is said to be removed", AddressOf(*changing_));
  }
  changing_.reset();
}

void NameNode::On(const quorum::Ended& ended) {
  world().Trace("{}: run ends: {}", name(), ended.cause.message());
  if (is_writer()) world().Count(Feat::kDeposal);
  epoch_ = Epoch();
  const bool purged = ended.ending == quorum::Ending::kPurged;
  if ((ended.ending == quorum::Ending::kFailed && !aborted_) || changing_ ||
      (purged && delivered_.txid >= oracle_.purged())) {
    return world().Report(Breach::kWrongEnding, "{} is at txid {}, and its run ends: {}", name(),
                          delivered_.txid, ended.cause.message());
  }
  if (!purged) return Follow();
  world().Count(Feat::kPurgedFollower);
  needs_checkpoint_ = true;
}

void NameNode::Read() {
  if (!is_writer()) return;
  const bool holds = HoldsLease();
  if (std::exchange(lapsed_, !holds) && holds) world().Count(Feat::kLeaseRegained);
  if (holds) oracle_.OnRead(*this, epoch_);
}

void NameNode::SetStance(quorum::Stance stance) {
  stance_ = stance;
  world().Trace("{}: takes stance {}", name(), static_cast<int>(stance));
  if (!up()) return;
  Run([this] {
    participant_->SetStance(stance_);
    Pump();
  });
}

void NameNode::Append(std::uint32_t bytes) {
  const Edit edit = oracle_.NewEdit(epoch_, bytes);
  if (const Result<TxId> txid = participant_->Append(edit.Payload())) {
    uncommitted_.push_back(edit);
    oracle_.OnAppended(*txid);
  }
  Pump();
}

void NameNode::Purge(TxId through) {
  world().Trace("{}: purges through {}", name(), through);
  oracle_.OnPurge(through);
  participant_->Purge(world().Planted(Plant::kPurgeUnflushed) ? delivered_.txid : through);
  Pump();
}

void NameNode::InstallCheckpoint(Position position) {
  stored_ = flushed_ = position;
  Follow();
  Pump();
}

void NameNode::Resign(const std::string& successor) {
  world().Trace("{}: resigns for '{}'", name(), successor);
  world().Count(Feat::kResignation);
  participant_->Resign(successor);
  Pump();
}

void NameNode::Abort() {
  world().Trace("{}: aborts", name());
  aborted_ = true;
  participant_->Abort(Error(Code::kIo, "aborted"));
  Pump();
}

void NameNode::ChangeMember(std::size_t host, bool remove) {
  const std::string address = AddressOf(host);
  const Result<void> accepted =
      remove ? participant_->RemoveMember(address) : participant_->AddMember(address);
  world().Trace("{}: {} {}: {}", name(), remove ? "removes" : "adds", address,
                accepted ? "accepted" : accepted.error().message());
  if (accepted) {
    changing_ = host;
    removing_ = remove;
  }
  Pump();
}

bool NameNode::IsContent() const {
  const Result<std::vector<quorum::Member>> members = participant_->Members();
  return members && participant_->CheckAvailable() &&
         std::ranges::all_of(
             *members, [](const quorum::Member& member) { return member.votes && !member.fault; });
}

}  // namespace weft::sim
