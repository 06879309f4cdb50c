#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "common/result.h"
#include "hadoop/hdfs.pb.h"
#include "namenode/blocks/policy_settings.h"
#include "weft/config.h"

namespace weft::namenode {

/// What the site files say about the namespace.
struct Settings {
  static Result<Settings> Load(const Config& config);

  bool permissions_enabled = true;
  std::string superuser;
  std::string supergroup;
  std::vector<std::vector<std::string>> protected_directories;  ///< Each as its names.
  bool protects_subdirectories = false;
  bool acls_enabled = true;
  bool default_acls_override_umask = true;
  bool xattrs_enabled = true;
  int max_xattrs = 0;  ///< Of one inode.
  std::size_t max_xattr_bytes = 0;

  std::size_t max_name_bytes = 0;  ///< 0 for no limit.
  std::uint32_t max_directory_items = 0;
  std::uint64_t min_block_bytes = 0;
  std::uint64_t max_blocks_per_file = 0;
  std::uint32_t min_replication = 0;
  std::uint32_t max_replication = 0;
  int listing_limit = 0;
  int max_batched_paths = 0;
  int open_files_limit = 0;
  std::chrono::milliseconds access_time_precision{};  ///< 0 keeps no access times.

  std::string default_ec_policy;
  std::uint32_t max_cell_bytes = 0;
  bool user_policies_allowed = true;

  StoragePolicySettings storage_policies;

  std::uint32_t max_snapshots = 0;
  std::uint32_t max_snapshots_per_directory = 0;
  bool snapshots_freeze_open_files = false;
  bool diff_below_snapshot_root = true;
  int diff_listing_limit = 0;
  bool type_quotas_enabled = true;
  bool owners_set_quotas = false;

  std::chrono::milliseconds trash_lifetime{};  ///< 0 leaves the trash alone.
  std::chrono::milliseconds trash_checkpoint_period{};
  std::string homes;  ///< The directory of the users' home directories.

  std::uint64_t edits_with_events = 0;  ///< Events are kept for at least so many of the newest.
  int max_events_per_call = 0;

  std::chrono::milliseconds lease_hard_limit{};
  std::chrono::milliseconds lease_check_period{};

  std::chrono::milliseconds retry_expiry{};
  std::chrono::milliseconds commit_timeout{};
  std::chrono::milliseconds flush_period{};
  std::size_t store_memory_bytes = 0;

  hadoop::FsServerDefaults server_defaults;
};

}  // namespace weft::namenode
