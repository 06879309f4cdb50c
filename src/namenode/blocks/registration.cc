#include "namenode/blocks/registration.h"

#include "ec/geometry.h"

namespace weft::namenode {
namespace {

constexpr std::size_t kMaxUnansweredRecalls = 64;

}  // namespace

Result<void> Registration::WhileCurrent(const std::function<Result<void>()>& apply) {
  const std::lock_guard lock(applying_);
  if (ended_) return Fail(Code::kRetryLater, "a newer session or epoch has replaced this session");
  return apply();
}

void Registration::End() {
  const std::lock_guard lock(applying_);
  ended_ = true;
  link_->Close();
  SetEpoch(Epoch());
}

void Registration::SetEpoch(Epoch epoch) {
  std::unique_lock lock(mutex_);
  epoch_ = epoch;
  unsent_.clear();
  while (!deletions_.empty()) Forget(deletions_.begin());
  unsent_tasks_.Clear();
  const auto failed = std::exchange(tasks_, {});
  lock.unlock();
  for (const auto& [id, done] : failed) {
    done(Fail(Code::kUnreachable, "the DataNode's session, or this NameNode's term, has ended"));
  }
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

void Registration::SetBalanceLimit(std::uint64_t bytes_per_second) {
  proto::FromNameNode message;
  message.set_balance_limit(bytes_per_second);
  link_->Send(std::move(message));
}

std::uint64_t Registration::QueueTask(proto::Task task, TaskDone done) {
  std::unique_lock lock(mutex_);
  if (epoch_ == Epoch()) {
    lock.unlock();
    done(Fail(Code::kStandby, "the DataNode has no session with an active NameNode"));
    return 0;
  }
  if (tasks_.size() >= kMaxUnansweredTasks) {
    lock.unlock();
    done(Fail(Code::kRetryLater, "the DataNode has {} tasks unanswered", kMaxUnansweredTasks));
    return 0;
  }
  task.set_id(++last_task_);
  task.set_epoch(epoch_.value());
  *unsent_tasks_.mutable_tasks()->add_tasks() = std::move(task);
  tasks_.emplace(last_task_, std::move(done));
  return last_task_;
}

void Registration::SendTasks() {
  const std::lock_guard lock(mutex_);
  if (unsent_tasks_.has_tasks()) link_->Send(std::exchange(unsent_tasks_, {}));
}

void Registration::NoteResult(const proto::TaskResult& result) {
  std::unique_lock lock(mutex_);
  const auto task = tasks_.extract(result.id());
  lock.unlock();
  if (task) task.mapped()(result);
}

void Registration::CancelTask(std::uint64_t id, const Error& cause) {
  std::map<std::uint64_t, TaskDone> cancelled;
  std::unique_lock lock(mutex_);
  cancelled.insert(tasks_.extract(id));
  lock.unlock();
  Cancel(cancelled, cause);
}

void Registration::CancelTasks(const Error& cause) {
  std::unique_lock lock(mutex_);
  const auto cancelled = std::exchange(tasks_, {});
  lock.unlock();
  Cancel(cancelled, cause);
}

void Registration::Cancel(const std::map<std::uint64_t, TaskDone>& tasks, const Error& cause) {
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [id, done] : tasks) unsent_tasks_.mutable_tasks()->add_cancelled_ids(id);
  }
  SendTasks();
  for (const auto& [id, done] : tasks) done(cause);
}

bool Registration::QueueDeletion(const Replica& replica, const std::string& disk_id, Instant now,
                                 bool garbage) {
  const std::lock_guard lock(mutex_);
  const std::pair key(replica.id, replica.disk);
  const auto earlier = deletions_.find(key);
  const bool repeated = earlier != deletions_.end();
  if (repeated) {
    if (!earlier->second.overdue) return true;
    Forget(earlier);
  }
  if (deletions_.size() >= kMaxUnansweredDeletions) return false;
  deletions_[key] = {.stamp = replica.stamp,
                     .queued = now,
                     .round = round_,
                     .garbage = garbage,
                     .repeated = repeated};
  if (ec::IsStriped(replica.id)) ++striped_deletions_;
  if (!garbage) ++deletions_in_use_;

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

bool Registration::IsDeleting(const Replica& replica) const {
  if (deletions_in_use_ == 0) return false;
  const std::lock_guard lock(mutex_);
  const auto deletion = deletions_.find({replica.id, replica.disk});
  return deletion != deletions_.end() && replica.stamp <= deletion->second.stamp;
}

std::vector<BlockId> Registration::CancelUnsentDeletions() {
  const std::lock_guard lock(mutex_);
  unsent_.clear();
  std::vector<BlockId> row_ids;
  for (auto each = deletions_.begin(); each != deletions_.end();) {
    Deletion& deletion = each->second;
    const bool unsent = deletion.round == round_;
    if (unsent) row_ids.push_back(RowIdOf(each->first.first));
    if (unsent && deletion.repeated) deletion.overdue = true;
    each = unsent && !deletion.repeated ? Forget(each) : std::next(each);
  }
  return row_ids;
}

bool Registration::NoteAnswer(const ReplicaChange& change) {
  const std::lock_guard lock(mutex_);
  const auto deletion = deletions_.find({change.replica.id, change.replica.disk});
  if (deletion == deletions_.end()) return false;
  if (!change.deleted && change.replica.stamp <= deletion->second.stamp) return false;
  const bool garbage = deletion->second.garbage;
  Forget(deletion);
  return garbage;
}

std::vector<Replica> Registration::OverdueDeletions(Instant cutoff) {
  const std::lock_guard lock(mutex_);
  std::vector<Replica> overdue;
  for (auto& [key, deletion] : deletions_) {
    if (deletion.queued >= cutoff) continue;
    deletion.overdue = true;
    overdue.push_back({.id = key.first, .disk = key.second, .stamp = deletion.stamp});
  }
  return overdue;
}

void Registration::RecallDeletions(Instant cutoff, Instant now,
                                   const std::function<void(BlockId)>& on_kept) {
  std::vector<Replica> asked;
  std::unique_lock lock(mutex_);
  if (!unsent_.empty()) return;  // The question must not overtake a deletion.
  for (auto& [key, deletion] : deletions_) {
    if (recalls_ >= kMaxUnansweredRecalls) break;
    if (deletion.garbage || !deletion.overdue || deletion.recalled >= cutoff) continue;
    deletion.recalled = now;
    ++recalls_;
    asked.push_back({.id = key.first, .disk = key.second, .stamp = deletion.stamp});
  }
  lock.unlock();
  for (const Replica& replica : asked) {
    proto::Task task;
    task.mutable_verify_replica()->set_block_id(replica.id.value());
    task.mutable_verify_replica()->set_generation_stamp(replica.stamp.value());
    QueueTask(std::move(task), [this, replica, now, on_kept](const Result<proto::TaskResult>& got) {
      --recalls_;
      if (got && got->failure().empty() && ForgetRecalled(replica, now)) {
        on_kept(RowIdOf(replica.id));
      }
    });
  }
  if (!asked.empty()) SendTasks();
}

bool Registration::ForgetRecalled(const Replica& replica, Instant recalled) {
  const std::lock_guard lock(mutex_);
  const auto deletion = deletions_.find({replica.id, replica.disk});
  if (deletion == deletions_.end() || deletion->second.recalled != recalled) return false;
  Forget(deletion);
  return true;
}

Registration::Deletions::iterator Registration::Forget(Deletions::iterator deletion) {
  if (ec::IsStriped(deletion->first.first)) --striped_deletions_;
  if (!deletion->second.garbage) --deletions_in_use_;
  return deletions_.erase(deletion);
}

Registration::Unanswered Registration::unanswered() const {
  const std::lock_guard lock(mutex_);
  return {.replicated = deletions_.size() - striped_deletions_, .striped = striped_deletions_};
}

}  // namespace weft::namenode
