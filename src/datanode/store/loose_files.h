#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "datanode/store/block_files.h"
#include "datanode/store/index.h"

namespace weft::datanode {

/// One disk's block files while no row owns them: before their replica is committed, and after it
/// is gone. Whoever makes or removes such files claims them, so no block's lock is needed.
/// Thread-safe.
class LooseFiles {
 public:
  class Claim {
   public:
    Claim(LooseFiles& owner, FileKey key) : owner_(&owner), key_(std::move(key)) {}
    Claim(Claim&& other) noexcept;
    ~Claim();

    const FileKey& key() const { return key_; }

   private:
    LooseFiles* owner_;
    FileKey key_;
  };

  /// Unless a row has come to own them when the claim ends, the files are garbage.
  struct Fresh {
    Claim claim;
    Regions files;
  };

  LooseFiles(BlockFiles& files, ReplicaIndex& index) : files_(files), index_(index) {}

  /// An empty replica, beside any other files that the block has.
  Result<Fresh> Create(const BlockKey& block, ec::ChecksumSpec checksum);

  /// Removes the files of rows that the caller, who holds their locks, has just deleted. False if
  /// some are left for Sweep.
  bool RemoveDeleted(const std::vector<FileKey>& keys);
  /// Removes some of the garbage. True if none was left.
  Result<bool> Sweep(const std::atomic<bool>& stop);

 private:
  std::optional<Claim> TryClaim(const FileKey& key);
  Result<bool> IsOwned(const FileKey& key);

  BlockFiles& files_;
  ReplicaIndex& index_;
  std::mutex mutex_;  // Guards claimed_.
  std::set<FileKey> claimed_;
};

}  // namespace weft::datanode
