#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <string>

#include "common/clock.h"
#include "quorum/protocol.h"

namespace weft::quorum {

/// Fails unless `request` is for this cluster.
Result<void> CheckCluster(const std::string& cluster_id, const Request& request);
/// Fails unless `request` is for this voter.
Result<void> CheckAddressee(std::uint64_t voter_id, const Request& request);

/// What a voter knows without its storage: whose lease is in force, and how far the journal is
/// committed. Thread-safe, and never waits for more than its own short lock.
class LeaseKeeper {
 public:
  explicit LeaseKeeper(const Clock& clock) : clock_(clock) {}

  /// Starts a whole lease for the writer that `record` has promised. After a restart that covers
  /// any lease which was forgotten.
  void Open(const VoterRecord& record);
  /// Refuses everything until Open.
  void Close();

  /// Whether a promise to a new writer may be stored. If so nobody renews until Open or Resume.
  bool Suspend(const Request::Promise& promise);
  void Resume();

  /// For how long a bid by `name` would be refused.
  Duration LeasedFor(const std::string& name) const;

  void NoteCommitted(Position committed);
  Position committed() const;

  /// These two are as in Voter, for Lane::kLease.
  Result<Response> Handle(const Request& request);
  bool ShouldHold(const Request& request);

 private:
  Duration Remaining(const std::string& name) const;
  bool IsReleased(std::uint64_t writer_id) const;
  void Release(const Request::Release& release);

  const Clock& clock_;

  mutable std::mutex mutex_;  // Guards all below.
  std::string cluster_id_;
  std::uint64_t voter_id_ = 0;  // 0 while closed.
  std::uint64_t promised_epoch_ = 0;
  std::uint64_t holder_ = 0;
  Duration length_{};
  Instant until_;
  std::string successor_;  // Exempt from the lease.
  bool suspended_ = false;
  std::deque<std::uint64_t> released_;  // A Release can overtake its Promise or a Renew.
  Position committed_;
  Instant observed_until_;
};

}  // namespace weft::quorum
