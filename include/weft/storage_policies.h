#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "weft/api.h"
#include "weft/file_system.h"
#include "weft/result.h"
#include "weft/types.h"

namespace weft {

/// On which types of disk a file's blocks belong.
struct StoragePolicyInfo {
  std::uint8_t id = 0;
  std::string name;
  /// One for each replica; the last stands for all further ones.
  std::vector<StorageType> types;
  /// In order, what stands in for a type without room: in a new block, and in a repaired one.
  std::vector<StorageType> creation_fallbacks;
  std::vector<StorageType> replication_fallbacks;
  /// A file gets it only when it is created, and then keeps it.
  bool fixed_at_creation = false;
};

/// The calls behind `hdfs storagepolicies`. Thread-safe, and may outlive the FileSystem.
class WEFT_API StoragePolicies {
 public:
  explicit StoragePolicies(const FileSystem& fs) : session_(SessionOf(fs)) {}

  Result<std::vector<StoragePolicyInfo>> List() const;
  /// The path's own, or else the one that it inherits, or else the cluster's default.
  Result<StoragePolicyInfo> Get(std::string_view path) const;

  /// For blocks that are written or repaired from now on; it moves none.
  Result<void> Set(std::string_view path, std::string_view name) const;
  /// The path then follows its parent's again.
  Result<void> Unset(std::string_view path) const;

  /// Has the blocks at and below `path` moved to match their policies. It returns once the request
  /// is durable, and the moves follow in the background.
  Result<void> Satisfy(std::string_view path) const;

 private:
  std::shared_ptr<client::Session> session_;
};

}  // namespace weft
