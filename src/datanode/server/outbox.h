#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <string>
#include <vector>

#include "common/clock.h"
#include "datanode/store/replica.h"

namespace weft::datanode {

/// What one NameNode has yet to hear. Thread-safe.
class Outbox {
 public:
  /// Past this many, the changes are dropped and a full report takes their place.
  static constexpr std::size_t kMaxChanges = 32 * kKiB;

  struct Mail {
    /// Begin the full reports again; any changes are newer than the request.
    bool report_afresh = false;
    std::vector<ReplicaChange> changes{};
    /// No more will come.
    bool closed = false;
  };

  /// Collects the changes of `pool` from now on, and asks for a full report.
  void Open(const std::string& pool);
  /// Wakes Take, and ignores changes until the next Open.
  void Close();

  /// Never waits for the NameNode.
  void Add(const ReplicaChange& change);
  void RequestReport();

  /// All that there is, waiting up to `patience` for anything.
  Mail Take(Duration patience);

 private:
  std::mutex mutex_;  // Guards all below.
  std::condition_variable changed_;
  std::string pool_;
  Mail mail_{.closed = true};
};

}  // namespace weft::datanode
