#include "namenode/checkpoint/sessions.h"

#include <algorithm>
#include <vector>

#include "common/host.h"

namespace weft::namenode {

Result<std::string> CheckpointSessions::Open() {
  std::string id = RandomUuid();
  const std::scoped_lock lock(mutex_);
  const std::size_t live =
      std::ranges::count_if(sessions_, [this](const auto& entry) { return IsLive(entry.second); });
  if (live >= kMaxSessions) {
    return Fail(Code::kRetryLater, "{} checkpoints are being copied already, which is the limit",
                kMaxSessions);
  }
  sessions_.emplace(id, Session{.expiry = clock_.Now() + kIdleLimit});
  return id;
}

bool CheckpointSessions::IsOpen(const std::string& id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = sessions_.find(id);
  return found != sessions_.end() && IsLive(found->second);
}

void CheckpointSessions::Settle(const std::string& id, Outcome outcome) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = sessions_.find(id); found != sessions_.end()) {
    found->second.outcome = std::move(outcome);
  }
}

CheckpointSessions::Outcome CheckpointSessions::Use(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  const auto found = sessions_.find(id);
  if (found == sessions_.end() || !IsLive(found->second)) {
    return Fail(Code::kNotFound,
                "the checkpoint is gone: it was left idle for {} s, or the NameNode has restarted",
                kIdleLimit.count());
  }
  found->second.expiry = clock_.Now() + kIdleLimit;
  return found->second.outcome;
}

void CheckpointSessions::Close(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = sessions_.find(id); found != sessions_.end()) {
    found->second.expiry = clock_.Now();
  }
}

void CheckpointSessions::Sweep() {
  std::vector<Outcome> ended;  // Destroyed after the lock is released.
  const std::scoped_lock lock(mutex_);
  std::erase_if(sessions_, [&](const auto& entry) {
    if (IsLive(entry.second)) return false;
    ended.push_back(entry.second.outcome);
    return true;
  });
}

}  // namespace weft::namenode
