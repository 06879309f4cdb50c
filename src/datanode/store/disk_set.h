#pragma once

#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "common/thread_pool.h"
#include "datanode/store/admission.h"
#include "datanode/store/disk_status.h"

namespace weft::datanode {

using Volumes = std::vector<std::shared_ptr<Volume>>;

/// The disks in service. It watches them, probes those that give errors, and takes disks in and
/// out. Thread-safe.
class DiskSet {
 public:
  /// As ReplicaStore::Open.
  static Result<std::unique_ptr<DiskSet>> Open(const Config& config, Disk& disk);

  DiskSet(Config config, StoreSettings settings, Disk& disk);
  ~DiskSet();

  NodeIdentity& identity() { return identity_; }
  VolumeCommons& commons() { return *commons_; }

  /// In the order configured. Do not keep it across a call that can hang: no disk in it could
  /// close.
  std::shared_ptr<const Volumes> volumes() const;
  Result<std::shared_ptr<Volume>> WithId(const std::string& disk_id) const;

  /// As in ReplicaStore.
  std::vector<DiskStatus> Statuses() const;
  Result<void> SetDirectories(const std::string& value);
  void SetDiskListener(DiskListener listener);

  /// For when a block may have been left on two disks.
  void LookForTwins() { twins_wanted_ = true; }

 private:
  /// A volume that may not have closed yet.
  struct Opened {
    std::shared_ptr<DiskHealth> health;
    std::shared_future<void> closed;

    /// Gives up on one that stalls, or that a writer keeps for long.
    bool AwaitClosed() const;
  };

  /// Disks that are `expendable` are given up sooner if they hang while they are being opened.
  Result<std::vector<Candidate>> Claim(const std::vector<StorageDirectory>& directories,
                                       bool expendable);
  Result<void> Admit(std::vector<Candidate> candidates, const std::vector<StorageDirectory>& all);
  Result<void> AwaitClosed(const std::string& directory);
  bool HangsInOpening(const std::string& directory) const;
  void Remove(Volumes leaving);
  void Retire(const std::shared_ptr<Volume>& volume, DiskChange::Kind kind);
  void Patrol();

  const Config config_;
  const StoreSettings settings_;
  Disk& disk_;
  NodeIdentity identity_;
  const std::shared_ptr<VolumeCommons> commons_ = std::make_shared<VolumeCommons>();

  std::mutex reconfiguring_;  // Guards opened_.
  std::vector<Opened> opened_;

  mutable std::mutex mutex_;  // Guards the five below; taken after the listeners' mutex.
  std::shared_ptr<const Volumes> volumes_ = std::make_shared<Volumes>();
  std::set<std::string> failed_directories_;
  std::optional<DiskChange> fatal_;
  std::vector<std::weak_ptr<DiskHealth>> watched_;
  std::stop_source twins_stop_;

  std::atomic<bool> twins_wanted_ = false;
  std::optional<PeriodicTask> patrol_;
};

}  // namespace weft::datanode
