#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "common/clock.h"
#include "datanode/store/replica.h"
#include "datanode/worker/replica_checker.h"
#include "weft/tasks.pb.h"

namespace weft::datanode {

/// What one NameNode has yet to hear. Thread-safe.
///
/// A writer waits for the NameNode to hear of its block, and a full report may take minutes to come
/// to it. So the latest changes are kept through an outage, and a new stream begins with them.
class Outbox {
 public:
  /// Past this many, the oldest changes are dropped and a full report takes their place. If a
  /// replica has changed disks in them, the stream is closed too: the report of the old disk would
  /// make it look lost, unless the NameNode knows that it has yet to hear from the new.
  static constexpr std::size_t kMaxChanges = 32 * kKiB;
  /// How many of those already taken are told again, in case they were lost with their stream.
  static constexpr std::size_t kRepeatedChanges = kKiB;
  /// Past this many, one is forgotten for each that is added, until the next scan finds it.
  static constexpr std::size_t kMaxDamagedReplicas = 16 * kKiB;
  /// Past this many, the stream is closed: its NameNode gives tasks and reads nothing.
  static constexpr std::size_t kMaxResults = 32 * kKiB;

  struct Mail {
    /// Begin the full reports again, under `epoch`.
    bool report_afresh = false;
    /// The NameNode's, once accepted.
    Epoch epoch{};
    /// The NameNode has asked for the next slice of a report.
    bool next_slice = false;
    /// Those that have entered or left service.
    std::set<std::string> changed_disks{};
    std::vector<ReplicaChange> changes{};
    /// These two must be sent after the changes.
    std::vector<DamagedReplica> damaged{};
    std::vector<proto::TaskResult> results{};
    /// No more will come.
    bool closed = false;
  };

  /// Starts a stream for the changes of `pool`, and asks for a full report.
  void Open(const std::string& pool, Epoch accepted);
  /// Wakes Take.
  void Close();

  /// Never waits for the NameNode.
  void Add(const ReplicaChange& change);
  /// It is remembered through outages, until the replica changes.
  void AddDamage(const DamagedReplica& replica);
  /// Has all the damage that is remembered of a disk told again.
  void RepeatDamage(const std::string& disk_id);
  /// For this stream only.
  void AddResult(proto::TaskResult result);
  void NoteDisk(const std::string& disk_id);
  void RequestReport();
  /// The same, under a new epoch.
  void RequestReport(Epoch accepted);
  void AllowNextSlice();
  /// Makes Take return, perhaps with nothing.
  void Wake();

  /// The changes that an open stream has yet to take.
  std::size_t Backlog();

  /// All that there is, waiting up to `patience` for anything.
  Mail Take(Duration patience);

 private:
  /// A pool, a block and a disk.
  using ReplicaKey = std::tuple<std::string, BlockId, std::string>;

  // These need mutex_.
  void Ring();
  void NoteOverflow();

  std::mutex mutex_;  // Guards all below.
  std::condition_variable changed_;
  std::string pool_;
  Mail mail_{.closed = true};  // Without its changes and damage.
  bool rung_ = false;
  std::deque<ReplicaChange> latest_;
  std::size_t untaken_ = 0;  // Of latest_, at its end.
  /// Since the last Take; absent before a stream's first.
  std::optional<std::size_t> dropped_;
  bool drops_move_ = false;
  std::map<ReplicaKey, GenerationStamp> damaged_;
  std::set<ReplicaKey> untold_;  // Of damaged_.
};

}  // namespace weft::datanode
