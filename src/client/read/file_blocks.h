#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "client/session.h"

namespace weft::client {

/// Asks the NameNode for the blocks under a range of the file at `path`, which is absolute.
Result<hadoop::LocatedBlocks> LocateBlocks(Session& session, const std::string& path,
                                           std::uint64_t offset, std::uint64_t length);

/// The blocks of a file as it was when opened or extended, fetched as they are needed. If the path
/// comes to name another file, this fails and never mixes the two. Thread-safe.
class FileBlocks {
 public:
  using Block = std::shared_ptr<const hadoop::LocatedBlock>;

  FileBlocks(Session& session, std::string path) : session_(session), path_(std::move(path)) {}

  /// Call first. Of a block being written, the length includes what its DataNodes have
  /// acknowledged; of such a group, nothing.
  Result<void> Load();
  /// Takes in what the file has gained since. One thread at a time.
  Result<void> Extend();

  /// The block that holds `offset`, which is below the length.
  Result<Block> At(std::uint64_t offset);
  /// The same block, with its present locations and stamp.
  Result<Block> Refresh(const hadoop::LocatedBlock& stale);

  const std::string& path() const { return path_; }
  std::uint64_t length() const { return length_; }
  bool growing() const { return growing_; }
  const std::optional<EcPolicy>& policy() const { return policy_; }

 private:
  Result<void> TakeIn(const hadoop::LocatedBlocks& located);
  /// With the length that its DataNodes have acknowledged.
  Result<hadoop::LocatedBlock> MeasureUnfinished(hadoop::LocatedBlock last);
  Result<std::uint64_t> VisibleLength(const hadoop::LocatedBlock& block) const;
  Result<hadoop::LocatedBlocks> LocateFrom(const hadoop::LocatedBlock& known, std::uint64_t end);
  Result<Block> RefreshThrough(const hadoop::LocatedBlock& known, std::uint64_t end);
  /// Keeps it unless it lies past `file_end`, and never as shorter than it was known to be.
  Block Keep(hadoop::LocatedBlock block, std::uint64_t file_end);
  Block AtOrBefore(std::uint64_t offset);

  Session& session_;
  const std::string path_;
  std::atomic<std::uint64_t> length_ = 0;  // Rises only once blocks_ reaches as far.
  std::atomic<bool> growing_ = false;
  std::optional<EcPolicy> policy_;
  std::mutex mutex_;                       // Guards blocks_.
  std::map<std::uint64_t, Block> blocks_;  // By offset; the first and the last are always there.
};

}  // namespace weft::client
