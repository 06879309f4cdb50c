#include "datanode/server/outbox.h"

#include <utility>

namespace weft::datanode {
namespace {

bool HoldsMove(const std::deque<ReplicaChange>& changes) {
  std::map<BlockId, std::string_view> arrivals;
  for (const ReplicaChange& change : changes) {
    if (change.replica.state != ReplicaState::kDeleted) {
      arrivals[change.replica.id] = change.disk_id;
    } else if (const auto arrival = arrivals.find(change.replica.id); arrival != arrivals.end()) {
      if (arrival->second != change.disk_id) return true;
    }
  }
  return false;
}

}  // namespace

void Outbox::Open(const std::string& pool, Epoch accepted) {
  const std::scoped_lock lock(mutex_);
  pool_ = pool;
  mail_ = {.report_afresh = true, .epoch = accepted};
  rung_ = true;
  untaken_ = latest_.size();
  dropped_.reset();
  drops_move_ = false;
}

// One look in so many changes sees the two halves of each move together.
void Outbox::NoteOverflow() {
  mail_.report_afresh = true;
  if (mail_.closed || !dropped_ || (*dropped_)++ % (kMaxChanges / 2) != 0) return;
  mail_.closed = drops_move_ = HoldsMove(latest_);
}

void Outbox::Ring() {
  rung_ = true;
  changed_.notify_one();
}

void Outbox::Close() {
  const std::scoped_lock lock(mutex_);
  mail_.closed = true;
  Ring();
}

void Outbox::Add(const ReplicaChange& change) {
  {
    const std::scoped_lock lock(mutex_);
    if (!damaged_.empty()) {
      const ReplicaKey key{change.pool, change.replica.id, change.disk_id};
      damaged_.erase(key);
      untold_.erase(key);
    }
    latest_.push_back(change);
    if (untaken_ == kMaxChanges) {
      NoteOverflow();
    } else {
      ++untaken_;
    }
    if (latest_.size() > kMaxChanges) latest_.pop_front();
  }
  changed_.notify_one();
}

void Outbox::AddDamage(const DamagedReplica& replica) {
  const ReplicaKey key{replica.name.pool, replica.name.id, replica.disk_id};
  const std::scoped_lock lock(mutex_);
  if (damaged_.size() == kMaxDamagedReplicas) {
    untold_.erase(damaged_.begin()->first);
    damaged_.erase(damaged_.begin());
  }
  damaged_[key] = replica.name.stamp;
  untold_.insert(key);
  Ring();
}

void Outbox::RepeatDamage(const std::string& disk_id) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [key, stamp] : damaged_) {
    if (std::get<2>(key) == disk_id) untold_.insert(key);
  }
  Ring();
}

void Outbox::AddResult(proto::TaskResult result) {
  const std::scoped_lock lock(mutex_);
  if (mail_.results.size() < kMaxResults) {
    mail_.results.push_back(std::move(result));
  } else {
    mail_.closed = true;
  }
  Ring();
}

void Outbox::NoteDisk(const std::string& disk_id) {
  const std::scoped_lock lock(mutex_);
  mail_.changed_disks.insert(disk_id);
  Ring();
}

void Outbox::RequestReport() {
  const std::scoped_lock lock(mutex_);
  mail_.report_afresh = true;
  Ring();
}

void Outbox::RequestReport(Epoch accepted) {
  const std::scoped_lock lock(mutex_);
  mail_.report_afresh = true;
  mail_.epoch = accepted;
  Ring();
}

void Outbox::AllowNextSlice() {
  const std::scoped_lock lock(mutex_);
  mail_.next_slice = true;
  Ring();
}

void Outbox::Wake() {
  const std::scoped_lock lock(mutex_);
  Ring();
}

std::size_t Outbox::Backlog() {
  const std::scoped_lock lock(mutex_);
  return mail_.closed ? 0 : untaken_;
}

Outbox::Mail Outbox::Take(Duration patience) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, patience, [this] { return rung_ || mail_.closed || untaken_ > 0; });
  rung_ = false;
  if (drops_move_) return {.closed = true};
  dropped_ = 0;
  Mail mail = std::exchange(mail_, {.epoch = mail_.epoch, .closed = mail_.closed});
  for (; untaken_ > 0; --untaken_) {
    const ReplicaChange& change = latest_[latest_.size() - untaken_];
    if (change.pool == pool_) mail.changes.push_back(change);
  }
  while (latest_.size() > kRepeatedChanges) latest_.pop_front();
  for (const ReplicaKey& key : std::exchange(untold_, {})) {
    const auto& [pool, id, disk_id] = key;
    if (pool == pool_) mail.damaged.push_back({{pool, id, damaged_.at(key)}, disk_id});
  }
  return mail;
}

}  // namespace weft::datanode
