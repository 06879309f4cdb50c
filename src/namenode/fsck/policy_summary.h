#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "namenode/blocks/storage_policy.h"
#include "namenode/namespace/view.h"

namespace weft::namenode::fsck {

/// For -storagepolicies: how many blocks lie on each mix of types, and whether that is their
/// policy's.
class PolicySummary {
 public:
  struct Line {
    TypeCounts types{};
    const StoragePolicy* specified = nullptr;
    std::uint64_t blocks = 0;
    bool satisfied = false;
  };

  /// Counts the complete blocks of the file at `path`.
  Result<void> AddFile(const View& view, const Path& path);

  /// The most blocks first.
  std::vector<Line> Lines() const;
  /// Hadoop's two tables.
  std::string Text() const;

 private:
  std::map<std::pair<TypeCounts, std::uint32_t>, std::uint64_t> blocks_;  // By types and policy.
};

}  // namespace weft::namenode::fsck
