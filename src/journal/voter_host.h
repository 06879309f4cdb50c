#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "common/clock.h"
#include "common/disk.h"
#include "journal/voter_status.h"
#include "quorum/protocol.h"

namespace weft::journal {

/// How many requests may wait for one journal's disk. Another is refused.
inline constexpr int kMaxWaitingRequests = 32;
/// A copy whose disk keeps it waiting for this long counts as faulty.
inline constexpr std::chrono::seconds kDiskStallLimit{5};

/// One copy of one journal: a directory, and the voter that lives in it. The directory is read and
/// locked at the first request that needs it. Thread-safe.
class VoterHost {
 public:
  VoterHost(Disk& disk, const Clock& clock, std::string directory);
  ~VoterHost();

  /// These two are as in quorum::Voter. A request of Lane::kLease waits for no other.
  Result<quorum::Response> Handle(const quorum::Request& request);
  bool ShouldHold(const quorum::Request& request) const;

  /// Looks for trouble that no request would meet; call it about once a second. It notices files
  /// that were removed, and checks a segment: at each call until those that Load left unread are
  /// checked, then one a minute.
  void Inspect();

  /// Does not wait for the disk.
  VoterStatus status() const;

 private:
  struct Copy;

  std::shared_ptr<Copy> copy() const;
  void Scrub(std::unique_lock<std::mutex>& turn);
  // These need turn_.
  void NoteOutcome(const quorum::Request& request, const Result<quorum::Response>& response);
  void NoteIdle();

  Disk& disk_;
  const Clock& clock_;
  const std::string directory_;

  std::atomic<int> waiting_ = 0;
  std::mutex turn_;  // Guards the files, the copy's storage, and the scrub's fields.
  std::uint64_t scrubbed_ = 0;
  std::optional<std::uint64_t> unread_below_;
  Instant next_scrub_;

  std::atomic<Instant> busy_since_{Instant::max()};
  LatencyMeter writes_;

  mutable std::mutex mutex_;  // Guards the three below, which change only under turn_ too.
  std::shared_ptr<Copy> copy_;
  VoterStatus status_;
  bool damaged_ = false;
};

}  // namespace weft::journal
