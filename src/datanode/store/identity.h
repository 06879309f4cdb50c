#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "datanode/store/monitored_disk.h"
#include "datanode/store/records.h"

namespace weft::datanode {

inline std::string IdentityPath(const std::string& directory) { return directory + "/identity"; }

/// Nothing for a directory that holds no DataNode's data. kInvalidArgument or kUnsupported for one
/// that this Weft must not touch.
Result<std::optional<DiskIdentity>> ReadIdentity(MonitoredDisk& disk);
Result<void> WriteIdentity(MonitoredDisk& disk, const DiskIdentity& identity);

/// What a set of directories says, taken together.
struct IdentitySurvey {
  /// Refuses a directory of another cluster or DataNode, and a second of one disk.
  Result<void> Add(const std::string& path, const DiskIdentity& found);

  /// Without a disk id.
  DiskIdentity shared;
  std::map<std::string, std::string> paths_by_disk_id{};
};

/// Who this DataNode is, as each disk in service records it. Thread-safe.
class NodeIdentity {
 public:
  /// Set by the first Adopt, before other threads come.
  const std::string& uuid() const { return uuid_; }
  std::string cluster_id() const;

  /// Of the disks in service.
  IdentitySurvey Survey() const;
  /// Takes in what more disks have said, and returns the identity that they should now store.
  DiskIdentity Adopt(const DiskIdentity& surveyed);
  /// Keeps the disk's identity file, which holds `stored`, up to date while it is in service.
  void Enrol(std::shared_ptr<MonitoredDisk> disk, const DiskIdentity& stored);

  /// As in ReplicaStore.
  Result<void> Join(const std::string& cluster_id);
  Result<void> AcceptEpoch(const std::string& pool, Epoch epoch);

 private:
  struct Member {
    std::shared_ptr<MonitoredDisk> disk;
    std::string disk_id;
  };

  /// Succeeds if one of them now has it. `patience` is for the last, if no other does.
  static Result<void> Store(const std::vector<Member>& members, const DiskIdentity& identity,
                            Patience patience);
  Result<void> Update(const DiskIdentity& identity);

  std::string uuid_;
  mutable std::mutex mutex_;  // Guards all below, and the files.
  DiskIdentity shared_;
  std::vector<Member> members_;
};

}  // namespace weft::datanode
