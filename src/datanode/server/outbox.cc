#include "datanode/server/outbox.h"

#include <utility>

namespace weft::datanode {

void Outbox::Open(const std::string& pool) {
  const std::scoped_lock lock(mutex_);
  pool_ = pool;
  mail_ = {.report_afresh = true};
}

void Outbox::Close() {
  const std::scoped_lock lock(mutex_);
  mail_.closed = true;
  changed_.notify_one();
}

void Outbox::Add(const ReplicaChange& change) {
  {
    const std::scoped_lock lock(mutex_);
    if (mail_.closed || change.pool != pool_) return;
    if (mail_.changes.size() == kMaxChanges) mail_ = {.report_afresh = true};
    mail_.changes.push_back(change);
  }
  changed_.notify_one();
}

void Outbox::RequestReport() {
  const std::scoped_lock lock(mutex_);
  mail_.report_afresh = true;
  changed_.notify_one();
}

Outbox::Mail Outbox::Take(Duration patience) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, patience, [this] {
    return mail_.closed || mail_.report_afresh || !mail_.changes.empty();
  });
  return std::exchange(mail_, {.closed = mail_.closed});
}

}  // namespace weft::datanode
