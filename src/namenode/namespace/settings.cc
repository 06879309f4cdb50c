#include "namenode/namespace/settings.h"

#include <absl/strings/str_split.h>

#include "common/bytes.h"
#include "common/host.h"
#include "daemon/memory.h"
#include "ec/policy.h"

namespace weft::namenode {
namespace {

using namespace std::chrono_literals;

Result<std::chrono::milliseconds> PositiveDuration(const Config& config, std::string_view key,
                                                   std::chrono::milliseconds fallback,
                                                   std::chrono::milliseconds unit) {
  ASSIGN_OR_RETURN(const auto value, config.GetDuration(key, fallback, unit));
  if (value <= 0ms) return Fail(Code::kInvalidArgument, "{} must be above zero", key);
  return value;
}

Result<void> LoadLimits(const Config& config, Settings& settings) {
  ASSIGN_OR_RETURN(settings.max_name_bytes,
                   config.GetBytes("dfs.namenode.fs-limits.max-component-length", 255));
  ASSIGN_OR_RETURN(
      settings.max_directory_items,
      config.GetInt("dfs.namenode.fs-limits.max-directory-items", 1 << 20, 1, INT32_MAX));
  ASSIGN_OR_RETURN(settings.min_block_bytes,
                   config.GetBytes("dfs.namenode.fs-limits.min-block-size", kMiB));
  ASSIGN_OR_RETURN(settings.max_blocks_per_file,
                   config.GetInt("dfs.namenode.fs-limits.max-blocks-per-file", 10'000, 1));
  ASSIGN_OR_RETURN(settings.max_replication,
                   config.GetInt("dfs.replication.max", 512, 1, INT16_MAX));
  ASSIGN_OR_RETURN(settings.min_replication,
                   config.GetInt("dfs.namenode.replication.min", 1, 1, settings.max_replication));
  ASSIGN_OR_RETURN(settings.listing_limit, config.GetInt("dfs.ls.limit", 1000, 1, 100'000));
  ASSIGN_OR_RETURN(settings.max_batched_paths,
                   config.GetInt("dfs.batched.ls.limit", 100, 1, 100'000));
  ASSIGN_OR_RETURN(settings.open_files_limit,
                   config.GetInt("dfs.namenode.list.openfiles.num.responses", 1000, 1, 100'000));
  return {};
}

Result<void> LoadProtection(const Config& config, Settings& settings) {
  constexpr std::string_view kKey = "fs.protected.directories";
  for (const std::string& path : config.GetList(kKey)) {
    if (!path.starts_with('/')) {
      return Fail(Code::kInvalidArgument, "{} has '{}', which does not start with /", kKey, path);
    }
    std::vector<std::string> names = absl::StrSplit(path, '/', absl::SkipEmpty());
    settings.protected_directories.push_back(std::move(names));
  }
  ASSIGN_OR_RETURN(settings.protects_subdirectories,
                   config.GetBool("dfs.protected.subdirectories.enable", false));
  return {};
}

Result<void> LoadAttributes(const Config& config, Settings& settings) {
  constexpr std::string_view kSizeKey = "dfs.namenode.fs-limits.max-xattr-size";
  constexpr std::size_t kLargestXAttr = 32 * kKiB;
  ASSIGN_OR_RETURN(settings.acls_enabled, config.GetBool("dfs.namenode.acls.enabled", true));
  ASSIGN_OR_RETURN(settings.default_acls_override_umask,
                   config.GetBool("dfs.namenode.posix.acl.inheritance.enabled", true));
  ASSIGN_OR_RETURN(settings.xattrs_enabled, config.GetBool("dfs.namenode.xattrs.enabled", true));
  ASSIGN_OR_RETURN(settings.max_xattrs,
                   config.GetInt("dfs.namenode.fs-limits.max-xattrs-per-inode", 32, 0, INT32_MAX));
  ASSIGN_OR_RETURN(settings.max_xattr_bytes, config.GetBytes(kSizeKey, 16 * kKiB));
  if (settings.max_xattr_bytes == 0 || settings.max_xattr_bytes > kLargestXAttr) {
    return Fail(Code::kInvalidArgument, "{} must be from 1 to {}", kSizeKey, kLargestXAttr);
  }
  return {};
}

Result<void> LoadSnapshotsAndQuotas(const Config& config, Settings& settings) {
  ASSIGN_OR_RETURN(settings.max_snapshots,
                   config.GetInt("dfs.namenode.snapshot.filesystem.limit", 65'536, 0, INT32_MAX));
  ASSIGN_OR_RETURN(settings.max_snapshots_per_directory,
                   config.GetInt("dfs.namenode.snapshot.max.limit", 65'536, 0, 65'536));
  ASSIGN_OR_RETURN(settings.snapshots_freeze_open_files,
                   config.GetBool("dfs.namenode.snapshot.capture.openfiles", false));
  ASSIGN_OR_RETURN(settings.diff_below_snapshot_root,
                   config.GetBool("dfs.namenode.snapshotdiff.allow.snap-root-descendant", true));
  ASSIGN_OR_RETURN(settings.diff_listing_limit,
                   config.GetInt("dfs.namenode.snapshotdiff.listing.limit", 1000, 1, 100'000));
  ASSIGN_OR_RETURN(settings.type_quotas_enabled,
                   config.GetBool("dfs.quota.by.storage.type.enabled", true));
  ASSIGN_OR_RETURN(settings.owners_set_quotas,
                   config.GetBool("dfs.permissions.allow.owner.set.quota", false));
  return {};
}

// Hadoop takes fractions here.
Result<std::chrono::milliseconds> FractionalMinutes(const Config& config, std::string_view key) {
  ASSIGN_OR_RETURN(const double minutes, config.GetDouble(key, 0));
  const std::chrono::duration<double, std::ratio<60>> bounded(
      minutes > 0 ? std::min<double>(minutes, INT32_MAX) : 0);
  return std::chrono::ceil<std::chrono::milliseconds>(bounded);
}

Result<void> LoadTrash(const Config& config, Settings& settings) {
  ASSIGN_OR_RETURN(settings.trash_lifetime, FractionalMinutes(config, "fs.trash.interval"));
  ASSIGN_OR_RETURN(const auto period, FractionalMinutes(config, "fs.trash.checkpoint.interval"));
  settings.trash_checkpoint_period =
      period == 0ms ? settings.trash_lifetime : std::min(period, settings.trash_lifetime);
  settings.homes = config.GetString("dfs.user.home.dir.prefix", "/user");
  return {};
}

Result<void> LoadInotify(const Config& config, Settings& settings) {
  ASSIGN_OR_RETURN(settings.edits_with_events,
                   config.GetInt("dfs.namenode.num.extra.edits.retained", 1'000'000));
  ASSIGN_OR_RETURN(settings.max_events_per_call,
                   config.GetInt("dfs.namenode.inotify.max.events.per.rpc", 1000, 1, INT32_MAX));
  return {};
}

Result<void> LoadErasureCoding(const Config& config, Settings& settings) {
  constexpr std::string_view kDefaultKey = "dfs.namenode.ec.system.default.policy";
  settings.default_ec_policy = config.GetString(kDefaultKey, ec::kDefaultPolicyName);
  if (ec::FindBuiltInPolicy(settings.default_ec_policy) == nullptr) {
    return Fail(Code::kInvalidArgument, "{} is '{}', which is not a built-in policy such as {}",
                kDefaultKey, settings.default_ec_policy, ec::kDefaultPolicyName);
  }
  ASSIGN_OR_RETURN(settings.max_cell_bytes, config.GetInt("dfs.namenode.ec.policies.max.cellsize",
                                                          ec::kDefaultMaxCellBytes, 1, INT32_MAX));
  ASSIGN_OR_RETURN(settings.user_policies_allowed,
                   config.GetBool("dfs.namenode.ec.userdefined.policy.allowed", true));
  return {};
}

Result<void> LoadTimes(const Config& config, Settings& settings) {
  ASSIGN_OR_RETURN(settings.access_time_precision,
                   config.GetDuration("dfs.namenode.accesstime.precision", 1h, 1ms));
  ASSIGN_OR_RETURN(settings.lease_hard_limit,
                   PositiveDuration(config, "dfs.namenode.lease-hard-limit-sec", 20min, 1s));
  ASSIGN_OR_RETURN(settings.lease_check_period,
                   PositiveDuration(config, "dfs.namenode.lease-recheck-interval-ms", 2s, 1ms));
  ASSIGN_OR_RETURN(
      settings.retry_expiry,
      PositiveDuration(config, "dfs.namenode.retrycache.expirytime.millis", 10min, 1ms));
  ASSIGN_OR_RETURN(settings.commit_timeout,
                   PositiveDuration(config, "dfs.qjournal.write-txns.timeout.ms", 20s, 1ms));
  ASSIGN_OR_RETURN(settings.flush_period,
                   PositiveDuration(config, "weft.namenode.flush.period", 1min, 1s));
  return {};
}

Result<hadoop::FsServerDefaults> LoadServerDefaults(const Config& config) {
  ASSIGN_OR_RETURN(const auto block_bytes, config.GetBytes("dfs.blocksize", 128 * kMiB));
  ASSIGN_OR_RETURN(const auto chunk_bytes,
                   config.GetInt("dfs.bytes-per-checksum", 512, 1, INT32_MAX));
  ASSIGN_OR_RETURN(const auto packet_bytes,
                   config.GetInt("dfs.client-write-packet-size", 64 * kKiB, 1, INT32_MAX));
  ASSIGN_OR_RETURN(const auto replication, config.GetInt("dfs.replication", 3, 1, INT16_MAX));
  ASSIGN_OR_RETURN(const auto buffer_bytes,
                   config.GetInt("io.file.buffer.size", 4096, 1, INT32_MAX));
  ASSIGN_OR_RETURN(const auto trash_lifetime, FractionalMinutes(config, "fs.trash.interval"));
  ASSIGN_OR_RETURN(const bool snapshot_trash,
                   config.GetBool("dfs.namenode.snapshot.trashroot.enabled", false));
  const std::string checksum = config.GetString("dfs.checksum.type", "CRC32C");
  hadoop::ChecksumType checksum_type{};
  if (!hadoop::ChecksumType_Parse("CHECKSUM_" + checksum, &checksum_type)) {
    return Fail(Code::kInvalidArgument, "dfs.checksum.type is '{}', not CRC32C, CRC32 or NULL",
                checksum);
  }

  hadoop::FsServerDefaults defaults;
  defaults.set_block_size(block_bytes);
  defaults.set_bytes_per_checksum(static_cast<std::uint32_t>(chunk_bytes));
  defaults.set_write_packet_size(static_cast<std::uint32_t>(packet_bytes));
  defaults.set_replication(static_cast<std::uint32_t>(replication));
  defaults.set_file_buffer_size(static_cast<std::uint32_t>(buffer_bytes));
  defaults.set_trash_interval(trash_lifetime / 1min);
  defaults.set_snapshot_trash_root_enabled(snapshot_trash);
  defaults.set_checksum_type(checksum_type);
  // Empty tells Java clients that there is no key provider; absent, to try their own setting.
  defaults.set_key_provider_uri("");
  return defaults;
}

}  // namespace

Result<Settings> Settings::Load(const Config& config) {
  Settings settings;
  ASSIGN_OR_RETURN(settings.permissions_enabled, config.GetBool("dfs.permissions.enabled", true));
  settings.superuser = HadoopUserName();
  settings.supergroup = config.GetString("dfs.permissions.superusergroup", "supergroup");
  RETURN_IF_ERROR(LoadLimits(config, settings));
  RETURN_IF_ERROR(LoadErasureCoding(config, settings));
  RETURN_IF_ERROR(LoadTimes(config, settings));
  RETURN_IF_ERROR(LoadProtection(config, settings));
  RETURN_IF_ERROR(LoadAttributes(config, settings));
  RETURN_IF_ERROR(LoadSnapshotsAndQuotas(config, settings));
  RETURN_IF_ERROR(LoadTrash(config, settings));
  RETURN_IF_ERROR(LoadInotify(config, settings));
  ASSIGN_OR_RETURN(const NameNodeMemory memory, NameNodeMemory::From(config));
  settings.store_memory_bytes = memory.store_bytes;
  ASSIGN_OR_RETURN(settings.server_defaults, LoadServerDefaults(config));
  ASSIGN_OR_RETURN(settings.storage_policies, StoragePolicySettings::From(config));
  settings.server_defaults.set_policy_id(settings.storage_policies.default_id);
  return settings;
}

}  // namespace weft::namenode
