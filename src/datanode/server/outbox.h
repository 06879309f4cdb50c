#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "common/clock.h"
#include "datanode/store/replica.h"

namespace weft::datanode {

/// What one NameNode has yet to hear. Thread-safe.
///
/// A writer waits for the NameNode to hear of its block, and a full report may take minutes to come
/// to it. So the latest changes are kept through an outage, and a new stream begins with them.
class Outbox {
 public:
  /// Past this many, the oldest changes are dropped and a full report takes their place.
  static constexpr std::size_t kMaxChanges = 32 * kKiB;
  /// How many of those already taken are told again, in case they were lost with their stream.
  static constexpr std::size_t kRepeatedChanges = kKiB;

  struct Mail {
    /// Begin the full reports again, under `epoch`.
    bool report_afresh = false;
    /// The NameNode's, once accepted.
    Epoch epoch{};
    /// The NameNode has asked for the next slice of a report.
    bool next_slice = false;
    std::vector<ReplicaChange> changes{};
    /// No more will come.
    bool closed = false;
  };

  /// Starts a stream for the changes of `pool`, and asks for a full report.
  void Open(const std::string& pool, Epoch accepted);
  /// Wakes Take.
  void Close();

  /// Never waits for the NameNode.
  void Add(const ReplicaChange& change);
  void RequestReport();
  /// The same, under a new epoch.
  void RequestReport(Epoch accepted);
  void AllowNextSlice();

  /// All that there is, waiting up to `patience` for anything.
  Mail Take(Duration patience);

 private:
  std::mutex mutex_;  // Guards all below.
  std::condition_variable changed_;
  std::string pool_;
  Mail mail_{.closed = true};  // Without its changes.
  std::deque<ReplicaChange> latest_;
  std::size_t untaken_ = 0;  // Of latest_, at its end.
};

}  // namespace weft::datanode
