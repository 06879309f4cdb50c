#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/clock.h"
#include "common/nameservice.h"
#include "common/result.h"
#include "ec/checksum.h"
#include "weft/config.h"
#include "weft/types.h"

// The settings that the client reads; docs/library.md gives their keys and meanings.
namespace weft::client {

/// For reading from a DataNode on this host.
struct LocalReadSettings {
  static Result<LocalReadSettings> From(const Config& config);

  /// With `_PORT` still in it. Empty if the socket is to be used for nothing.
  std::string socket_path;
  bool short_circuit = false;
  bool data_traffic = false;
  std::size_t max_cached_replicas = 0;
  Duration cache_expiry{};
  /// For how long a socket that has failed is left alone.
  Duration rest_after_failure{};
};

/// For talking to DataNodes.
struct TransferSettings {
  static Result<TransferSettings> From(const Config& config);

  Duration socket_timeout{};
  Duration slow_read_threshold{};
  std::size_t max_idle_connections = 0;
  Duration idle_connection_expiry{};
  bool use_host_names = false;
  LocalReadSettings local;
  /// With no threads, reads are not hedged.
  std::size_t hedge_threads = 0;
  Duration hedge_threshold{};
};

/// For finding a NameNode that can answer.
struct NameNodeSettings {
  static Result<NameNodeSettings> From(const Config& config, const Nameservice& nameservice);

  Duration retry_window{};
  /// For how long the retry cache can be trusted to remember a call.
  Duration resend_limit{};
  /// The one NameNode is meant whatever its role, so its refusal as a standby is final.
  bool pinned = false;
  bool random_order = false;
  bool read_from_observers = false;
  std::optional<Duration> msync_period{};
  Duration observer_search_period{};
};

/// Whether a replicated block's pipeline takes a new DataNode in place of one that it has lost.
struct ReplacementSettings {
  enum class Policy : std::uint8_t { kNever, kDefault, kAlways };
  static constexpr std::string_view kKeyPrefix =
      "dfs.client.block.write.replace-datanode-on-failure";

  static Result<ReplacementSettings> From(const Config& config);

  /// `promised` says that the block holds bytes which were flushed, or were there before.
  bool WantsAnother(std::size_t nodes, std::size_t replication, bool promised) const;
  /// Whether to go on with so many nodes when no other can be had.
  bool MakesDoWith(std::size_t nodes) const {
    return best_effort || (min_nodes > 0 && nodes >= min_nodes);
  }

  Policy policy = Policy::kAlways;
  bool best_effort = true;
  std::size_t min_nodes = 0;
  /// How many nodes are replaced in a row while no further byte is acknowledged.
  int max_in_a_row = 0;
};

/// For files.
struct FileSettings {
  static Result<FileSettings> From(const Config& config);

  std::uint64_t block_bytes = 0;
  int replication = 0;
  ec::ChecksumSpec checksum;
  ChecksumMode checksum_mode = ChecksumMode::kMd5Md5Crc;
  std::uint16_t umask = 0;
  std::string home_prefix;
  std::uint64_t prefetch_bytes = 0;
  Duration read_retry_window{};
  int block_write_retries = 0;
  ReplacementSettings replacement;
  Duration exclusion_expiry{};
  Duration lease_renewal_interval{};
};

/// Takes octal (`022`) or the permissions to keep (`u=rwx,g=rx,o=`).
Result<std::uint16_t> ParseUmask(std::string_view text);

}  // namespace weft::client
