#pragma once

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

/// The blocks of a file as it was when opened, fetched as they are needed. If the path comes to
/// name another file, this fails and never mixes the two. Thread-safe.
class FileBlocks {
 public:
  using Block = std::shared_ptr<const hadoop::LocatedBlock>;

  FileBlocks(Session& session, std::string path) : session_(session), path_(std::move(path)) {}

  /// Call first. Of a block being written, the length includes what its DataNodes have
  /// acknowledged; of such a group, nothing.
  Result<void> Load();

  /// The block that holds `offset`, which is below the length.
  Result<Block> At(std::uint64_t offset);
  /// The same block, with its present locations and stamp.
  Result<Block> Refresh(const hadoop::LocatedBlock& stale);

  const std::string& path() const { return path_; }
  std::uint64_t length() const { return length_; }
  const std::optional<EcPolicy>& policy() const { return policy_; }

 private:
  Result<void> LoadUnfinished(hadoop::LocatedBlock last);
  Result<std::uint64_t> VisibleLength(const hadoop::LocatedBlock& block) const;
  Result<Block> RefreshThrough(const hadoop::LocatedBlock& known, std::uint64_t end);
  /// Keeps it unless it lies past the end.
  Block Keep(const hadoop::LocatedBlock& block);
  Block AtOrBefore(std::uint64_t offset);

  Session& session_;
  const std::string path_;
  std::uint64_t length_ = 0;
  std::optional<EcPolicy> policy_;
  std::mutex mutex_;                       // Guards blocks_.
  std::map<std::uint64_t, Block> blocks_;  // By offset: a prefix of the file, and its last block.
};

}  // namespace weft::client
