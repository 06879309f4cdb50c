#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "common/disk.h"
#include "datanode/store/records.h"

namespace weft::datanode {

/// Who this DataNode is, as each of its directories records it; it also holds their locks.
/// Thread-safe.
class NodeIdentity {
 public:
  struct Directory {
    std::string path;
    std::string disk_id;
    /// It has no identity file until Save.
    bool is_new = false;
    std::unique_ptr<File> lock;
  };

  /// Locks the directories, unless one is not this DataNode's: then it changes nothing.
  static Result<std::unique_ptr<NodeIdentity>> Claim(Disk& disk,
                                                     const std::vector<std::string>& paths);

  NodeIdentity(Disk& disk, DiskIdentity shared, std::vector<Directory> directories);

  const std::vector<Directory>& directories() const { return directories_; }
  const std::string& uuid() const { return uuid_; }
  std::string cluster_id() const;

  /// Gives each new directory its identity file.
  Result<void> Save();
  /// As in ReplicaStore.
  Result<void> Join(const std::string& cluster_id);
  Result<void> AcceptEpoch(const std::string& pool, Epoch epoch);

 private:
  Result<void> Write(const Directory& directory, DiskIdentity identity);
  Result<void> Update(const DiskIdentity& identity);

  Disk& disk_;
  const std::string uuid_;
  const std::vector<Directory> directories_;
  mutable std::mutex mutex_;  // Guards shared_ and the files.
  DiskIdentity shared_;
};

}  // namespace weft::datanode
