#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "weft/api.h"
#include "weft/file_system.h"
#include "weft/result.h"
#include "weft/types.h"

namespace weft {

/// A path's quotas, and what counts against them.
struct QuotaUsage {
  std::uint64_t names = 0;  ///< Files and directories, the path itself among them.
  std::uint64_t stored_bytes = 0;
  std::optional<std::uint64_t> name_quota;
  std::optional<std::uint64_t> space_quota_bytes;
  std::vector<TypeUsage> types;
};

/// Limits on what a directory holds. Thread-safe.
///
/// A quota is below INT64_MAX, and nothing in its place clears it. One may be set below what is in
/// use. A call that would pass one fails with kNameQuota, kSpaceQuota or kTypeQuota.
class WEFT_API Quotas {
 public:
  explicit Quotas(FileSystem fs) : fs_(std::move(fs)) {}

  /// Unlike FileSystem::GetUsage, this need not walk a directory that has a quota.
  Result<QuotaUsage> Get(std::string_view path) const;

  /// At least 1, since the directory itself counts.
  Result<void> LimitNames(std::string_view directory, std::optional<std::uint64_t> names) const;
  /// Every replica and parity block counts, and a block that is being written counts in full.
  Result<void> LimitSpace(std::string_view directory, std::optional<std::uint64_t> bytes) const;
  /// The same for what storage policies put on one type of storage. At least 1.
  Result<void> LimitSpaceOn(StorageType type, std::string_view directory,
                            std::optional<std::uint64_t> bytes) const;

 private:
  FileSystem fs_;
};

}  // namespace weft
