#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "client/checkpoint/checkpoint.h"
#include "common/clock.h"

namespace weft::namenode {

/// The checkpoints that callers are copying. Each keeps tables from being deleted, so there are few
/// and they expire. Thread-safe.
class CheckpointSessions {
 public:
  static constexpr std::size_t kMaxSessions = 16;
  static constexpr std::chrono::seconds kIdleLimit{60};

  /// Null while it is being taken.
  using Outcome = Result<std::shared_ptr<client::Checkpoint>>;

  explicit CheckpointSessions(const Clock& clock) : clock_(clock) {}

  /// Returns the id of a new one.
  Result<std::string> Open();
  bool IsOpen(const std::string& id) const;
  /// Gives it its checkpoint, or the reason why it has none.
  void Settle(const std::string& id, Outcome outcome);
  /// Also keeps it from expiring.
  Outcome Use(const std::string& id);
  void Close(const std::string& id);

  /// Deletes the files of those that are closed or expired, which may take a while.
  void Sweep();

 private:
  struct Session {
    Instant expiry;
    Outcome outcome = nullptr;
  };

  bool IsLive(const Session& session) const { return session.expiry > clock_.Now(); }

  const Clock& clock_;
  mutable std::mutex mutex_;  // Guards sessions_.
  std::map<std::string, Session> sessions_;
};

}  // namespace weft::namenode
