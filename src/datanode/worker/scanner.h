#pragma once

#include <atomic>
#include <deque>
#include <list>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "common/thread_pool.h"
#include "datanode/store/disk_threads.h"
#include "datanode/worker/disk_scan.h"
#include "datanode/worker/right_of_way.h"

namespace weft::datanode {

/// Looks for damaged replicas in the background: on a thread for each disk, and at once where a
/// read has failed. Thread-safe.
class Scanner {
 public:
  Scanner(const ScanContext& context, const RightOfWay& right_of_way)
      : right_of_way_(right_of_way), context_(context) {}
  ~Scanner();

  /// Begins to scan the pool's replicas, unless it has already.
  void AddPool(const std::string& pool);
  /// Each scan saves its place, and goes on from there under the new settings. Never waits for
  /// that.
  void SetSettings(const ScanSettings& settings);
  /// Fit to be the store's listener.
  void NoteDisk(const DiskChange& change);

  /// Has the replica checked soon, also while scanning is off, unless that was asked lately or many
  /// are waiting. One that is being written is checked once it is finalized. Never waits.
  void Suspect(const ReplicaName& name);
  /// Fit to be the store's listener, after the checker.
  void NoteChange(const ReplicaChange& change);

 private:
  /// To be located, and then for each disk.
  static constexpr std::size_t kMaxWaitingSuspects = 256;
  /// Each may wait some seconds for a disk that stalls.
  static constexpr std::size_t kLocatingThreads = 16;

  struct Scan {
    std::string pool;
    std::string disk_id;
    /// Ends its run under the present settings.
    std::stop_source run{};
    bool ended = false;
    std::jthread thread;
  };
  struct Suspicion {
    ReplicaName name;
    Instant expiry;
  };

  void StartAll();
  /// Needs mutex_.
  void Start(const std::string& pool, const std::string& disk_id);
  /// Needs mutex_. False if too many are waiting.
  bool CheckSoon(const ReplicaName& name);
  void Check(const ReplicaName& name);
  void Dismiss(const ReplicaName& name);
  void Run(Scan& scan, const std::stop_token& stop);

  const RightOfWay& right_of_way_;

  std::mutex mutex_;  // Guards the settings in context_, and the four below it.
  ScanContext context_;
  std::set<std::string> pools_;
  std::list<Scan> scans_;
  std::deque<Suspicion> recent_;                        // Oldest first.
  std::set<std::pair<std::string, BlockId>> unjudged_;  // Suspects, by pool and id.

  std::atomic<bool> stopping_ = false;
  DiskThreads checking_{"suspects", kMaxWaitingSuspects};
  ThreadPool locating_{"locate-suspect", kLocatingThreads, kMaxWaitingSuspects};
};

}  // namespace weft::datanode
