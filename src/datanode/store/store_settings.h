#pragma once

#include <cstdint>
#include <string_view>

#include "common/clock.h"
#include "common/site.h"
#include "weft/config.h"

namespace weft::datanode {

inline constexpr std::string_view kDataDirectoriesKey = "dfs.datanode.data.dir";

struct StoreSettings {
  /// Any may fail but the last.
  static constexpr std::int64_t kAllButOne = -1;

  static Result<StoreSettings> From(const Config& config, std::size_t disks);

  /// Fails if the DataNode may not go on with so few disks.
  Result<void> RequireEnough(std::size_t working, std::size_t failed) const;

  std::int64_t tolerated_failures = kAllButOne;
  Duration check_timeout{};
  Duration removal_patience{};
};

/// The part of one disk that is left to other uses: `dfs.datanode.du.reserved` in all its forms.
struct Reserve {
  enum class Rule : std::uint8_t { kBytes, kPercent, kGreater, kLesser };

  static Result<Reserve> From(const Config& config, const StorageDirectory& directory);

  std::uint64_t BytesOf(std::uint64_t capacity_bytes) const;

  Rule rule = Rule::kGreater;
  std::uint64_t bytes = 0;
  std::uint64_t percent = 0;
};

}  // namespace weft::datanode
