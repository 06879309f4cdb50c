#include "datanode/server/admin_service.h"

#include <algorithm>

#include "common/host.h"
#include "common/site.h"
#include "datanode/store/disk_status.h"

namespace weft::datanode {
namespace {

LiveSetting DataDirectories(ReplicaStore& store) {
  static constexpr std::string_view kKey = "dfs.datanode.data.dir";
  const auto apply = [&store](const Config& config) -> Result<void> {
    const std::string directories = config.GetString(kKey, "");
    // The default would take every disk out of service.
    if (directories.empty()) return Fail(Code::kInvalidArgument, "{} names no directory", kKey);
    return store.SetDirectories(directories);
  };
  // So that a disk that has failed is tried again, though the site files are the same.
  const auto drift = [&store](const Config& config) -> std::optional<std::string> {
    std::vector<std::string> in_service;
    for (const DiskUsage& disk : store.Usage()) in_service.push_back(disk.directory);
    const auto wanted = StorageDirectories(config, kKey, "data");
    if (wanted &&
        std::ranges::is_permutation(in_service, *wanted, {}, {}, &StorageDirectory::path)) {
      return std::nullopt;
    }
    return fmt::format("{}", fmt::join(in_service, ","));
  };
  return {.key = std::string(kKey), .apply = apply, .drift = drift};
}

std::vector<LiveSetting> LiveSettingsOf(ReplicaStore& store, RepairLimits& limits, Scanner& scanner,
                                        std::vector<LiveSetting> more) {
  std::vector<LiveSetting> settings = {DataDirectories(store)};
  std::vector limit_keys(RepairLimits::kKeys.begin(), RepairLimits::kKeys.end());
  limit_keys.push_back(RepairLimits::kMovesKey);
  for (const std::string_view key : limit_keys) {
    settings.push_back({.key = std::string(key), .apply = [&limits, key](const Config& config) {
                          return limits.Set(config, key);
                        }});
  }
  const auto set_scanner = [&scanner](const Config& config) -> Result<void> {
    ASSIGN_OR_RETURN(const ScanSettings scan, ScanSettings::From(config));
    scanner.SetSettings(scan);
    return {};
  };
  for (const std::string_view key : ScanSettings::kKeys) {
    settings.push_back({.key = std::string(key), .apply = set_scanner});
  }
  std::ranges::move(more, std::back_inserter(settings));
  return settings;
}

}  // namespace

AdminService::AdminService(const Config& config, ConfigSource reread, ReplicaStore& store,
                           RepairLimits& limits, Scanner& scanner,
                           std::vector<LiveSetting> more_settings, const Clock& clock)
    : store_(store),
      superuser_(HadoopUserName()),
      supergroup_(config.GetString("dfs.permissions.superusergroup", "supergroup")),
      reconfiguration_(LiveSettingsOf(store, limits, scanner, std::move(more_settings)), config,
                       std::move(reread), clock) {}

Result<std::unique_ptr<AdminService>> AdminService::Open(const Config& config, ConfigSource reread,
                                                         ReplicaStore& store, RepairLimits& limits,
                                                         Scanner& scanner,
                                                         std::vector<LiveSetting> more_settings,
                                                         const Clock& clock) {
  std::unique_ptr<AdminService> service(new AdminService(config, std::move(reread), store, limits,
                                                         scanner, std::move(more_settings), clock));
  ASSIGN_OR_RETURN(service->permissions_enabled_, config.GetBool("dfs.permissions.enabled", true));
  ASSIGN_OR_RETURN(service->groups_, Groups::Open(config, clock));
  return service;
}

void AdminService::AddTo(wire::IpcProtocol& protocol) {
  const auto serve = [&]<typename Response>(std::string_view method,
                                            Result<Response> (*answer)(AdminService&)) {
    protocol.Serve<hadoop::Empty, Response>(
        method,
        [this, answer](const wire::IpcCaller& caller, const hadoop::Empty&) -> Result<Response> {
          RETURN_IF_ERROR(RequireSuperuser(caller.user));
          return answer(*this);
        });
  };
  serve(
      "startReconfiguration", +[](AdminService& self) -> Result<hadoop::Empty> {
        // Java's dfsadmin gives the cause only of an IOException.
        if (const Result<void> started = self.reconfiguration_.Start(); !started) {
          return Error(Code::kIo, started.error().message());
        }
        return hadoop::Empty();
      });
  serve(
      "getReconfigurationStatus", +[](AdminService& self) -> Result<hadoop::ReconfigurationStatus> {
        return self.reconfiguration_.Status();
      });
  serve(
      "listReconfigurableProperties",
      +[](AdminService& self) -> Result<hadoop::ReconfigurableProperties> {
        return self.reconfiguration_.Properties();
      });
  serve(
      "getVolumeReport",
      +[](AdminService& self) -> Result<hadoop::VolumeReport> { return self.Volumes(); });
}

hadoop::VolumeReport AdminService::Volumes() const {
  hadoop::VolumeReport report;
  for (const DiskUsage& disk : store_.Usage()) {
    hadoop::StorageType type = hadoop::DISK;
    hadoop::StorageType_Parse(disk.storage_type, &type);
    hadoop::VolumeReport::Volume& volume = *report.add_volumes();
    volume.set_path(disk.directory);
    volume.set_storage_type(type);
    volume.set_used(disk.used_bytes);
    volume.set_free(disk.remaining_bytes);
    volume.set_reserved(disk.reserved_bytes);
    volume.set_reserved_for_replicas(0);  // The NameNode holds that room.
    volume.set_blocks(disk.replica_count);
  }
  for (const DiskStatus& disk : store_.Statuses()) {
    if (disk.state == DiskStatus::State::kFailed) report.add_failed_paths(disk.usage.directory);
    if (disk.state == DiskStatus::State::kStalled) report.add_stalled_paths(disk.usage.directory);
  }
  return report;
}

Result<void> AdminService::RequireSuperuser(const std::string& user) const {
  if (!permissions_enabled_ || user == superuser_) return {};
  if (std::ranges::count(groups_->Of(user), supergroup_) > 0) return {};
  return Fail(Code::kPermissionDenied, "Access denied for user {}. Superuser privilege is required",
              user);
}

}  // namespace weft::datanode
