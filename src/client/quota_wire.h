#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "hadoop/hdfs.pb.h"
#include "weft/file_system.h"

namespace weft::client {

/// Nothing for Java's -1.
inline std::optional<std::uint64_t> QuotaIfSet(std::uint64_t quota) {
  if (quota > INT64_MAX) return std::nullopt;
  return quota;
}

inline std::vector<TypeUsage> TypeUsagesFrom(const hadoop::TypeQuotas& quotas) {
  std::vector<TypeUsage> usages;
  usages.reserve(quotas.types_size());
  for (const hadoop::TypeQuotas::One& one : quotas.types()) {
    usages.push_back({.type = static_cast<StorageType>(one.type()),
                      .stored_bytes = one.consumed(),
                      .quota_bytes = QuotaIfSet(one.quota())});
  }
  return usages;
}

}  // namespace weft::client
