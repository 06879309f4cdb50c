#pragma once

#include <array>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "common/thread_pool.h"
#include "datanode/store/records.h"

namespace weft::datanode {

/// The replicas of one disk that have a data file and a `.meta` file of their own. Thread-safe for
/// different keys.
class BlockFiles {
 public:
  BlockFiles(Disk& disk, std::string root);

  /// An empty replica, in place of any files of that key.
  Result<Regions> Create(const FileKey& key, ec::ChecksumSpec checksum);
  Result<Regions> Open(const FileKey& key, OpenMode mode);
  /// Makes both files durable, and `with_names` their directory too, all at once.
  Result<void> Sync(const FileKey& key, const Regions& files, bool with_names);
  /// Durably drops whatever the files hold past `content`.
  Result<void> Shorten(const FileKey& key, const Content& content);
  /// Durable on return. Files that are not there are no failure.
  Result<void> Remove(const std::vector<FileKey>& keys);

  /// Of the data and of the checksums.
  std::array<std::string, 2> PathsOf(const FileKey& key) const;

  /// Makes the files hold exactly `content`, after a write that failed or a crash.
  static Result<void> Trim(const Regions& files, const Content& content);
  /// `durable`, and as much more as the files hold with matching checksums.
  static Result<Content> Recover(const Regions& files, const Content& durable);

 private:
  std::string DirectoryOf(const BlockKey& block) const;
  Result<void> PrepareDirectory(const std::string& directory);

  Disk& disk_;
  const std::string root_;
  ThreadPool sync_helpers_;
  std::mutex mutex_;  // Guards durable_directories_.
  std::set<std::string> durable_directories_;
};

}  // namespace weft::datanode
