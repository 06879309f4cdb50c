#include "datanode/server/outbox.h"

#include <utility>

namespace weft::datanode {

void Outbox::Open(const std::string& pool, Epoch accepted) {
  const std::scoped_lock lock(mutex_);
  pool_ = pool;
  mail_ = {.report_afresh = true, .epoch = accepted};
  untaken_ = latest_.size();
}

void Outbox::Close() {
  const std::scoped_lock lock(mutex_);
  mail_.closed = true;
  changed_.notify_one();
}

void Outbox::Add(const ReplicaChange& change) {
  {
    const std::scoped_lock lock(mutex_);
    latest_.push_back(change);
    if (latest_.size() > kMaxChanges) latest_.pop_front();
    if (untaken_ == kMaxChanges) {
      mail_.report_afresh = true;
    } else {
      ++untaken_;
    }
  }
  changed_.notify_one();
}

void Outbox::RequestReport() {
  const std::scoped_lock lock(mutex_);
  mail_.report_afresh = true;
  changed_.notify_one();
}

void Outbox::RequestReport(Epoch accepted) {
  const std::scoped_lock lock(mutex_);
  mail_.report_afresh = true;
  mail_.epoch = accepted;
  changed_.notify_one();
}

void Outbox::AllowNextSlice() {
  const std::scoped_lock lock(mutex_);
  mail_.next_slice = true;
  changed_.notify_one();
}

Outbox::Mail Outbox::Take(Duration patience) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, patience, [this] {
    return mail_.closed || mail_.report_afresh || mail_.next_slice || untaken_ > 0;
  });
  Mail mail = std::exchange(mail_, {.epoch = mail_.epoch, .closed = mail_.closed});
  for (; untaken_ > 0; --untaken_) {
    const ReplicaChange& change = latest_[latest_.size() - untaken_];
    if (change.pool == pool_) mail.changes.push_back(change);
  }
  while (latest_.size() > kRepeatedChanges) latest_.pop_front();
  return mail;
}

}  // namespace weft::datanode
