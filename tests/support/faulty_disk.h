#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "common/disk.h"

namespace weft::test {

/// The local disk, but it can be made full or broken, and it knows what has not been synced.
class FaultyDisk final : public Disk {
 public:
  /// While set, writes fail with kNoSpace after storing half their bytes, and no space is left.
  void SetFull(bool full) { full_ = full; }
  /// While set, syncs fail with kIo.
  void SetSyncsFail(bool fail) { syncs_fail_ = fail; }
  /// While set, syncs wait.
  void SetSyncsStall(bool stall) {
    syncs_stall_ = stall;
    syncs_stall_.notify_all();
  }

  /// Files with writes, and directories with new names, that a power cut could lose.
  std::vector<std::string> Unsynced() const;

  Result<std::unique_ptr<File>> Open(const std::string& path, OpenMode mode) override;
  Result<bool> Exists(const std::string& path) override;
  Result<std::vector<std::string>> List(const std::string& directory) override;
  Result<void> CreateDirectories(const std::string& path) override;
  Result<void> Rename(const std::string& from, const std::string& to) override;
  Result<void> Remove(const std::string& path) override;
  Result<void> SyncDirectory(const std::string& directory) override;
  Result<DiskSpace> Space(const std::string& path) override;

 private:
  class FaultyFile;

  // By inode, so that a file stays the same through renames.
  void MarkUnsynced(std::uint64_t inode, const std::string& path);
  Result<void> MarkSynced(std::uint64_t inode, const std::string& path);
  void MarkParentUnsynced(const std::string& path);

  std::atomic<bool> full_ = false;
  std::atomic<bool> syncs_fail_ = false;
  std::atomic<bool> syncs_stall_ = false;
  mutable std::mutex mutex_;  // Guards unsynced_.
  std::map<std::uint64_t, std::string> unsynced_;
};

}  // namespace weft::test
