#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>

#include "common/result.h"
#include "hadoop/hdfs.pb.h"
#include "weft/config.h"

namespace weft::namenode {

/// What the site files say about the namespace.
struct Settings {
  static Result<Settings> Load(const Config& config);

  bool permissions_enabled = true;
  std::string superuser;
  std::string supergroup;

  std::size_t max_name_bytes = 0;  ///< 0 for no limit.
  std::uint32_t max_directory_items = 0;
  std::uint64_t min_block_bytes = 0;
  std::uint64_t max_blocks_per_file = 0;
  std::uint32_t min_replication = 0;
  std::uint32_t max_replication = 0;
  int listing_limit = 0;
  std::chrono::milliseconds access_time_precision{};  ///< 0 keeps no access times.

  std::string default_ec_policy;
  std::uint32_t max_cell_bytes = 0;
  bool user_policies_allowed = true;

  std::chrono::milliseconds lease_hard_limit{};
  std::chrono::milliseconds lease_check_period{};

  std::chrono::milliseconds retry_expiry{};
  std::chrono::milliseconds commit_timeout{};
  std::chrono::milliseconds flush_period{};
  std::size_t store_memory_bytes = 0;

  hadoop::FsServerDefaults server_defaults;
};

}  // namespace weft::namenode
