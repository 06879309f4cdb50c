#include <algorithm>
#include <filesystem>

#include "cli/inspect/findings.h"
#include "cli/shell/format.h"
#include "client/settings.h"
#include "daemon/group_overrides.h"
#include "daemon/security.h"
#include "datanode/server/server_settings.h"
#include "datanode/store/store_settings.h"
#include "journal/location.h"
#include "namenode/blocks/admin/host_rules.h"
#include "namenode/blocks/racks.h"
#include "namenode/blocks/settings.h"
#include "namenode/ha/ensemble.h"
#include "namenode/namespace/settings.h"
#include "namenode/server/http_service.h"
#include "namenode/store/name_directory.h"

namespace weft::cli {
namespace {

class ValueChecker {
 public:
  ValueChecker(const Config& config, Findings& findings) : config_(config), findings_(findings) {}

  void CheckClient() {
    constexpr std::string_view kWho = "Clients";
    const Result<Nameservice> nameservice = FindNameservice(config_, "");
    if (Accepts(kWho, nameservice))
      Accepts(kWho, client::NameNodeSettings::From(config_, *nameservice));
    Accepts(kWho, client::TransferSettings::From(config_));
    Accepts(kWho, client::ReplacementSettings::From(config_));
    Accepts(kWho, client::FileSettings::From(config_));
  }

  void CheckNameNode() {
    constexpr std::string_view kWho = "NameNodes";
    Accepts("Daemons", RefuseUnbuiltSecurity(config_));
    Accepts("Daemons", ReadGroupOverrides(config_));
    Accepts(kWho, namenode::Settings::Load(config_));
    Accepts(kWho, namenode::BlockSettings::From(config_));
    Accepts(kWho, namenode::LoadHttpSite(config_));
    const auto directory = namenode::NameDirectory::Find(config_, LocalDisk());
    if (Accepts(kWho, directory)) CheckMetadataDirectory(directory->path());
    const Result<journal::Location> journal = journal::Location::From(config_);
    if (directory && Accepts(kWho, journal)) CheckQuorum(journal->journal_nodes.size());

    // These depend on the host, which may not be a NameNode's.
    std::error_code unknown;
    const bool here = directory && std::filesystem::exists(directory->path(), unknown);
    const std::string_view who = here ? kWho : "NameNodes on this host";
    const Severity severity = here ? Severity::kError : Severity::kNote;
    Accepts(who, namenode::Ensemble::Load(config_), severity);
    Accepts(who, namenode::HostRules::Load(config_), severity);
    Accepts(who, namenode::RackMap::From(config_), severity);
  }

  void CheckDataNode() {
    constexpr std::string_view kWho = "DataNodes";
    Accepts(kWho, datanode::ServerSettings::From(config_));
    const auto disks = StorageDirectories(config_, datanode::kDataDirectoriesKey, "data");
    if (!Accepts(kWho, disks)) return;
    Accepts(kWho, datanode::StoreSettings::From(config_, disks->size()));
    for (const StorageDirectory& disk : *disks) {
      Accepts(kWho, datanode::Reserve::From(config_, disk));
      CheckLasts(disk.path);
    }
  }

  void CheckJournalNode() {
    const auto directories = StorageDirectories(
        config_, journal::NameNodeKey(config_, "dfs.journalnode.edits.dir"), "journalnode");
    if (Accepts("JournalNodes", directories)) CheckMetadataDirectory(directories->front().path);
  }

  void CheckRelativeDirectories() {
    for (const char* name : {"dfs.namenode.name.dir", "dfs.datanode.data.dir",
                             "dfs.journalnode.edits.dir", "hadoop.tmp.dir"}) {
      const std::string key = journal::NameNodeKey(config_, name);
      for (std::string item : config_.GetList(key)) {
        if (item.starts_with('[')) item.erase(0, item.find_first_not_of(' ', item.find(']') + 1));
        if (Uri::Parse(item).path.starts_with('/') || item.starts_with("${")) continue;
        findings_.push_back(
            {Severity::kWarning, "relative-directory",
             fmt::format("{} has {}, which depends on where the daemon is started.", key, item),
             "Give the path from the root; ${user.home} stands for the home directory."});
      }
    }
  }

 private:
  template <typename T>
  bool Accepts(std::string_view who, const Result<T>& outcome,
               Severity severity = Severity::kError) {
    if (outcome) return true;
    const std::string& cause = outcome.error().message();
    // Several read the same key.
    if (std::ranges::count(findings_, cause, &Finding::problem) == 0) {
      findings_.push_back({severity, "bad-value", cause,
                           fmt::format("{} will not start until that is changed.", who)});
    }
    return false;
  }

  void CheckQuorum(std::size_t journal_nodes) {
    if (journal_nodes == 0 || journal_nodes % 2 == 1) return;
    findings_.push_back({Severity::kWarning, "journalnodes",
                         fmt::format("{} JournalNodes survive no more failures than {} would.",
                                     journal_nodes, journal_nodes - 1),
                         "Use 3 or 5."});
  }

  void CheckLasts(const std::string& directory) {
    if (!directory.starts_with("/tmp/")) return;
    findings_.push_back(
        {Severity::kWarning, "temporary-directory",
         directory + " is below /tmp, which many systems empty when they boot.",
         "Stop the daemon, move the directory, and change its key or hadoop.tmp.dir."});
  }

  void CheckMetadataDirectory(const std::string& directory) {
    // Room for RocksDB's write buffers and a few journal segments.
    constexpr std::uint64_t kNeededBytes = 256 * kMiB;
    CheckLasts(directory);
    if (const Result<DiskSpace> space = LocalDisk().Space(directory)) {
      CheckRoom(directory, space->available_bytes, space->capacity_bytes, kNeededBytes, findings_);
    }
  }

  const Config& config_;
  Findings& findings_;
};

}  // namespace

void CheckValues(const Config& config, Findings& findings) {
  ValueChecker checker(config, findings);
  checker.CheckClient();
  checker.CheckNameNode();
  checker.CheckDataNode();
  checker.CheckJournalNode();
  checker.CheckRelativeDirectories();
}

void CheckRoom(const std::string& disk, std::uint64_t free_bytes, std::uint64_t usable_bytes,
               std::uint64_t needed_bytes, Findings& findings) {
  const bool full = free_bytes < needed_bytes;
  if (!full && free_bytes >= usable_bytes / 10) return;
  findings.push_back({full ? Severity::kError : Severity::kWarning, "full-disk",
                      fmt::format("{} is {}: its free bytes are {}.", disk,
                                  full ? "full" : "over 90% full", DescribeBytes(free_bytes)),
                      "Delete files, free what else is on the disk, or add disks."});
}

}  // namespace weft::cli
