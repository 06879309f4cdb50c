#include "namenode/blocks/registration.h"

#include "ec/geometry.h"

namespace weft::namenode {

Result<void> Registration::WhileCurrent(const std::function<Result<void>()>& apply) {
  const std::lock_guard lock(applying_);
  if (ended_) return Fail(Code::kRetryLater, "a newer session or epoch has replaced this session");
  return apply();
}

void Registration::End() {
  const std::lock_guard lock(applying_);
  ended_ = true;
  link_->Close();
}

void Registration::SetEpoch(Epoch epoch) {
  const std::lock_guard lock(mutex_);
  epoch_ = epoch;
  unsent_.clear();
  ForgetDeletions([](const Deletion& /*deletion*/) { return true; });
}

Epoch Registration::epoch() const {
  const std::lock_guard lock(mutex_);
  return epoch_;
}

void Registration::AnnouncePromotion() {
  proto::FromNameNode message;
  message.mutable_promotion()->set_epoch(epoch().value());
  link_->Send(std::move(message));
}

void Registration::AskForNextSlice() {
  proto::FromNameNode message;
  message.mutable_next_slice();
  link_->Send(std::move(message));
}

bool Registration::QueueDeletion(const Replica& replica, const std::string& disk_id, Instant now) {
  const std::lock_guard lock(mutex_);
  const std::pair key(replica.id, replica.disk);
  if (deletions_.contains(key)) return true;
  if (deletions_.size() >= kMaxUnansweredDeletions) return false;
  deletions_[key] = {.stamp = replica.stamp, .queued = now, .round = round_};
  if (ec::IsStriped(replica.id)) ++striped_deletions_;

  if (unsent_.empty() ||
      unsent_.back().delete_replicas().replicas_size() == kMaxDeletionsPerCommand) {
    unsent_.emplace_back().mutable_delete_replicas()->set_epoch(epoch_.value());
  }
  auto& entry = *unsent_.back().mutable_delete_replicas()->add_replicas();
  entry.set_disk_id(disk_id);
  entry.set_block_id(replica.id.value());
  entry.set_generation_stamp(replica.stamp.value());
  return true;
}

void Registration::SendDeletions() {
  const std::lock_guard lock(mutex_);
  for (proto::FromNameNode& command : unsent_) link_->Send(std::move(command));
  unsent_.clear();
  ++round_;
}

std::vector<BlockId> Registration::CancelUnsentDeletions() {
  const std::lock_guard lock(mutex_);
  unsent_.clear();
  return ForgetDeletions([&](const Deletion& deletion) { return deletion.round == round_; });
}

void Registration::NoteAnswer(const ReplicaChange& change) {
  const std::lock_guard lock(mutex_);
  const auto deletion = deletions_.find({change.replica.id, change.replica.disk});
  if (deletion == deletions_.end()) return;
  if (!change.deleted && change.replica.stamp <= deletion->second.stamp) return;
  if (ec::IsStriped(change.replica.id)) --striped_deletions_;
  deletions_.erase(deletion);
}

std::vector<BlockId> Registration::GiveUpDeletions(Instant cutoff) {
  const std::lock_guard lock(mutex_);
  return ForgetDeletions([&](const Deletion& deletion) { return deletion.queued < cutoff; });
}

std::vector<BlockId> Registration::ForgetDeletions(
    const std::function<bool(const Deletion&)>& matches) {
  std::vector<BlockId> row_ids;
  std::erase_if(deletions_, [&](const auto& entry) {
    if (!matches(entry.second)) return false;
    const BlockId id = entry.first.first;
    if (ec::IsStriped(id)) --striped_deletions_;
    row_ids.push_back(RowIdOf(id));
    return true;
  });
  return row_ids;
}

Registration::Unanswered Registration::unanswered() const {
  const std::lock_guard lock(mutex_);
  return {.replicated = deletions_.size() - striped_deletions_, .striped = striped_deletions_};
}

}  // namespace weft::namenode
