#include "client/settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "common/text.h"

namespace weft::client {
namespace {

using namespace std::chrono_literals;

constexpr unsigned kAllPermissions = 0777;
constexpr std::uint64_t kMaxWrittenChunkBytes = kMiB;
/// Stands in for "for ever", and keeps sums of times from overflowing.
constexpr std::chrono::milliseconds kLongestWait = 24h * 20;

Result<Duration> GetWait(const Config& config, std::string_view key,
                         std::chrono::milliseconds fallback) {
  ASSIGN_OR_RETURN(const auto wait, config.GetDuration(key, fallback, 1ms));
  return std::min(wait, kLongestWait);
}

Result<Duration> GetPositiveWait(const Config& config, std::string_view key,
                                 std::chrono::milliseconds fallback) {
  ASSIGN_OR_RETURN(const Duration wait, GetWait(config, key, fallback));
  if (wait <= 0ms) return Fail(Code::kInvalidArgument, "{} must be at least 1 ms", key);
  return wait;
}

Result<ec::ChecksumSpec> GetChecksumSpec(const Config& config) {
  const std::string name = config.GetString("dfs.checksum.type", "CRC32C");
  const std::optional<ChecksumType> type = ec::ParseChecksumType(name);
  if (!type) {
    return Fail(Code::kInvalidArgument, "dfs.checksum.type is {}, not CRC32C, CRC32 or NULL", name);
  }
  ASSIGN_OR_RETURN(const std::int64_t chunk_bytes,
                   config.GetInt("dfs.bytes-per-checksum", 512, 1, kMaxWrittenChunkBytes));
  return ec::ChecksumSpec{*type, static_cast<std::uint32_t>(chunk_bytes)};
}

Result<ChecksumMode> GetChecksumMode(const Config& config) {
  const std::string name = config.GetString("dfs.checksum.combine.mode", "MD5MD5CRC");
  if (name == "MD5MD5CRC") return ChecksumMode::kMd5Md5Crc;
  if (name == "COMPOSITE_CRC") return ChecksumMode::kCompositeCrc;
  return Fail(Code::kInvalidArgument,
              "dfs.checksum.combine.mode is {}, not MD5MD5CRC or COMPOSITE_CRC", name);
}

/// The union of the bits that each letter stands for, or nothing if one is unknown.
std::optional<unsigned> BitsOf(std::string_view letters, const std::map<char, unsigned>& meanings) {
  unsigned bits = 0;
  for (const char letter : letters) {
    if (!meanings.contains(letter)) return std::nullopt;
    bits |= meanings.at(letter);
  }
  return bits;
}

std::optional<unsigned> ParseSymbolicUmask(std::string_view text) {
  unsigned kept = 0;
  const std::vector<std::string> clauses = absl::StrSplit(std::string(text), ',');
  for (const std::string_view clause : clauses) {
    const std::size_t sign = clause.find_first_of("=+-");
    if (sign == std::string_view::npos) return std::nullopt;
    const auto who = BitsOf(sign == 0 ? "a" : clause.substr(0, sign),
                            {{'u', 0700}, {'g', 0070}, {'o', 0007}, {'a', 0777}});
    const auto what = BitsOf(clause.substr(sign + 1), {{'r', 0444}, {'w', 0222}, {'x', 0111}});
    if (!who || !what) return std::nullopt;
    if (clause[sign] == '=') kept &= ~*who;
    kept = clause[sign] == '-' ? kept & ~(*who & *what) : kept | (*who & *what);
  }
  return kAllPermissions & ~kept;
}

/// Hadoop lets a key end in the name of a nameservice, and prefers that form.
std::string KeyFor(const Config& config, const Nameservice& nameservice, std::string_view key) {
  std::string specific = fmt::format("{}.{}", key, nameservice.name);
  return config.Find(specific) ? specific : std::string(key);
}

/// How long Hadoop's client would sleep before it gave up failing over.
Result<std::chrono::milliseconds> GetFailoverPatience(const Config& config) {
  ASSIGN_OR_RETURN(const auto attempts,
                   config.GetInt("dfs.client.failover.max.attempts", 15, 0, INT32_MAX));
  ASSIGN_OR_RETURN(Duration sleep, GetWait(config, "dfs.client.failover.sleep.base.millis", 500ms));
  ASSIGN_OR_RETURN(const Duration longest,
                   GetWait(config, "dfs.client.failover.sleep.max.millis", 15s));
  Duration total{};
  for (std::int64_t attempt = 1; attempt < attempts && sleep > 0ms && total < kLongestWait;
       ++attempt) {
    sleep = std::min(2 * sleep, longest);
    total += sleep;
  }
  return std::chrono::duration_cast<std::chrono::milliseconds>(total);
}

Result<void> GetObserverSettings(const Config& config, const Nameservice& nameservice,
                                 NameNodeSettings& to) {
  const std::string provider =
      config.GetString(fmt::format("dfs.client.failover.proxy.provider.{}", nameservice.name), "");
  to.read_from_observers = provider.find("ObserverReadProxyProvider") != std::string::npos;
  const std::string period_key =
      KeyFor(config, nameservice, "dfs.client.failover.observer.auto-msync-period");
  if (!config.GetString(period_key, "-1").starts_with('-')) {
    ASSIGN_OR_RETURN(to.msync_period, GetWait(config, period_key, 0ms));
  }
  ASSIGN_OR_RETURN(to.observer_search_period,
                   GetWait(config, "dfs.client.failover.observer.probe.retry.period", 10s));
  return {};
}

}  // namespace

Result<std::uint16_t> ParseUmask(std::string_view text) {
  std::optional<unsigned> mask = ParseInteger<unsigned>(text, 8);
  if (!mask) mask = ParseSymbolicUmask(text);
  if (!mask || *mask > kAllPermissions) {
    return Fail(Code::kInvalidArgument,
                "fs.permissions.umask-mode is {}, not a mask such as 022 or u=rwx,g=rx,o=", text);
  }
  return static_cast<std::uint16_t>(*mask);
}

Result<LocalReadSettings> LocalReadSettings::From(const Config& config) {
  LocalReadSettings to;
  ASSIGN_OR_RETURN(to.short_circuit, config.GetBool("dfs.client.read.shortcircuit", false));
  ASSIGN_OR_RETURN(to.data_traffic, config.GetBool("dfs.client.domain.socket.data.traffic", false));
  if (to.short_circuit || to.data_traffic) {
    to.socket_path = config.GetString("dfs.domain.socket.path", "");
  }
  ASSIGN_OR_RETURN(to.max_cached_replicas,
                   config.GetInt("dfs.client.read.shortcircuit.streams.cache.size", 256));
  ASSIGN_OR_RETURN(to.cache_expiry,
                   GetWait(config, "dfs.client.read.shortcircuit.streams.cache.expiry.ms", 5min));
  ASSIGN_OR_RETURN(const auto rest,
                   config.GetDuration("dfs.domain.socket.disable.interval.seconds", 10s, 1s));
  to.rest_after_failure = std::min(rest, kLongestWait);
  return to;
}

Result<TransferSettings> TransferSettings::From(const Config& config) {
  TransferSettings to;
  ASSIGN_OR_RETURN(to.socket_timeout, GetWait(config, "dfs.client.socket-timeout", 60s));
  if (to.socket_timeout <= 0ms) to.socket_timeout = kLongestWait;
  ASSIGN_OR_RETURN(to.slow_read_threshold,
                   GetPositiveWait(config, "weft.client.read.slow-threshold", 500ms));
  ASSIGN_OR_RETURN(to.max_idle_connections, config.GetInt("dfs.client.socketcache.capacity", 64));
  ASSIGN_OR_RETURN(to.idle_connection_expiry,
                   GetWait(config, "dfs.client.socketcache.expiryMsec", 3s));
  ASSIGN_OR_RETURN(to.use_host_names, config.GetBool("dfs.client.use.datanode.hostname", false));
  ASSIGN_OR_RETURN(to.local, LocalReadSettings::From(config));
  ASSIGN_OR_RETURN(const auto threads, config.GetInt("dfs.client.hedged.read.threadpool.size", 0,
                                                     INT32_MIN, INT32_MAX));
  to.hedge_threads = std::max<std::int64_t>(threads, 0);
  ASSIGN_OR_RETURN(to.hedge_threshold,
                   GetWait(config, "dfs.client.hedged.read.threshold.millis", 500ms));
  return to;
}

Result<NameNodeSettings> NameNodeSettings::From(const Config& config,
                                                const Nameservice& nameservice) {
  constexpr std::chrono::milliseconds kRetryCacheLife = 10min;
  NameNodeSettings to;
  std::chrono::milliseconds patience = 30s;
  if (nameservice.name_nodes.size() > 1) {
    ASSIGN_OR_RETURN(patience, GetFailoverPatience(config));
    ASSIGN_OR_RETURN(
        to.random_order,
        config.GetBool(KeyFor(config, nameservice, "dfs.client.failover.random.order"), false));
    RETURN_IF_ERROR(GetObserverSettings(config, nameservice, to));
  }
  ASSIGN_OR_RETURN(to.retry_window, GetWait(config, "weft.client.namenode.retry-window", patience));
  ASSIGN_OR_RETURN(const Duration life,
                   GetWait(config, "dfs.namenode.retrycache.expirytime.millis", kRetryCacheLife));
  // The margin is for the last try's wait in a NameNode's queues, and for clocks that differ.
  to.resend_limit = std::min<Duration>(life, kRetryCacheLife) * 3 / 4;
  return to;
}

Result<ReplacementSettings> ReplacementSettings::From(const Config& config) {
  const auto key = [](std::string_view name) { return fmt::format("{}.{}", kKeyPrefix, name); };
  const std::map<std::string, Policy> policies = {
      {"NEVER", Policy::kNever}, {"DEFAULT", Policy::kDefault}, {"ALWAYS", Policy::kAlways}};
  const std::string name = config.GetString(key("policy"), "ALWAYS");
  const auto policy = policies.find(absl::AsciiStrToUpper(name));
  if (policy == policies.end()) {
    return Fail(Code::kInvalidArgument, "{} is {}, not ALWAYS, DEFAULT or NEVER", key("policy"),
                name);
  }
  ReplacementSettings to;
  ASSIGN_OR_RETURN(const bool enabled, config.GetBool(key("enable"), true));
  to.policy = enabled ? policy->second : Policy::kNever;
  ASSIGN_OR_RETURN(const auto least,
                   config.GetInt(key("min-replication"), 0, INT16_MIN, INT16_MAX));
  to.min_nodes = std::max<std::int64_t>(least, 0);
  // Whoever names a minimum means it, as with Hadoop's client.
  ASSIGN_OR_RETURN(to.best_effort, config.GetBool(key("best-effort"), to.min_nodes == 0));
  ASSIGN_OR_RETURN(const auto retries,
                   config.GetInt("dfs.client.pipeline.recovery.max-retries", 5, 0, INT32_MAX));
  to.max_in_a_row = static_cast<int>(retries);
  return to;
}

bool ReplacementSettings::WantsAnother(std::size_t nodes, std::size_t replication,
                                       bool promised) const {
  if (policy == Policy::kNever || nodes >= replication) return false;
  return policy == Policy::kAlways || (replication >= 3 && (promised || nodes <= replication / 2));
}

Result<FileSettings> FileSettings::From(const Config& config) {
  FileSettings to;
  ASSIGN_OR_RETURN(to.block_bytes, config.GetBytes("dfs.blocksize", 128 * kMiB));
  ASSIGN_OR_RETURN(const auto replication, config.GetInt("dfs.replication", 3, 1, INT16_MAX));
  to.replication = static_cast<int>(replication);
  ASSIGN_OR_RETURN(to.checksum, GetChecksumSpec(config));
  ASSIGN_OR_RETURN(to.checksum_mode, GetChecksumMode(config));
  ASSIGN_OR_RETURN(to.umask, ParseUmask(config.GetString("fs.permissions.umask-mode", "022")));
  to.home_prefix = config.GetString("dfs.user.home.dir.prefix", "/user");
  ASSIGN_OR_RETURN(const auto prefetch_bytes,
                   config.GetBytes("dfs.client.read.prefetch.size", 10 * to.block_bytes));
  to.prefetch_bytes = std::clamp<std::uint64_t>(prefetch_bytes, 1, INT64_MAX / 2);
  ASSIGN_OR_RETURN(to.read_retry_window, GetWait(config, "dfs.client.retry.window.base", 3s));
  ASSIGN_OR_RETURN(const auto retries, config.GetInt("dfs.client.block.write.retries", 3, 0, 1000));
  to.block_write_retries = static_cast<int>(retries);
  ASSIGN_OR_RETURN(to.replacement, ReplacementSettings::From(config));
  ASSIGN_OR_RETURN(
      to.exclusion_expiry,
      GetWait(config, "dfs.client.write.exclude.nodes.cache.expiry.interval.millis", 10min));
  ASSIGN_OR_RETURN(to.lease_renewal_interval,
                   GetPositiveWait(config, "weft.client.lease.renewal-interval", 20s));
  return to;
}

}  // namespace weft::client
