#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/address.h"
#include "weft/config.h"

// The settings that more than one part of Weft reads, each interpreted here only.
namespace weft {

inline constexpr std::string_view kLoopback = "127.0.0.1";

inline constexpr std::uint16_t kNameNodePort = 8020;
inline constexpr std::uint16_t kJournalNodePort = 8485;
inline constexpr std::uint16_t kDataTransferPort = 9866;
inline constexpr std::uint16_t kDataNodeIpcPort = 9867;
inline constexpr std::uint16_t kDataNodeHttpPort = 9864;
inline constexpr std::uint16_t kJournalNodeHttpPort = 8480;

/// The address under `key`. Unset, it is `default_port` on loopback, or on every interface once
/// `hadoop.security.authentication` is set.
Result<Address> ListenAddress(const Config& config, std::string_view key,
                              std::uint16_t default_port);

/// From the root, without `.`, `..` or a final slash.
Result<std::string> AbsoluteDirectory(const std::string& directory);

struct StorageDirectory {
  std::string path;
  std::string type;  ///< From a prefix such as `[SSD]`, upper case; `DISK` without one.
};

/// The paths or `file:` URIs under `key`; by default `${hadoop.tmp.dir}/dfs/<default_leaf>`.
Result<std::vector<StorageDirectory>> StorageDirectories(const Config& config, std::string_view key,
                                                         std::string_view default_leaf);

}  // namespace weft
