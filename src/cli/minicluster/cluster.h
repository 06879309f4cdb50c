#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/launch/daemon_control.h"
#include "cli/minicluster/layout.h"
#include "common/result.h"
#include "weft/config.h"

namespace weft::cli {

/// A cluster of real processes in one directory. Its daemons are nn0, jn0... and dn0..., each with
/// a folder of that name for its site files, log, pid and data. They outlive this object.
class LocalCluster {
 public:
  using Names = std::span<const std::string>;

  static bool Exists(const std::string& directory);

  /// `directory` must be absent or empty. Starts nothing.
  static Result<LocalCluster> Create(const std::string& directory, const MiniClusterShape& shape);
  static Result<LocalCluster> Open(const std::string& directory);

  /// The methods below take only names that pass.
  Result<void> CheckNames(Names names) const;

  /// Starts those that are not running, formatting the NameNode before its first start. Returns
  /// once they listen.
  Result<void> Start(Names names) const;

  /// Waits until each running DataNode is live, and if all run, until safe mode is off.
  Result<void> AwaitReady() const;

  Result<void> Stop(Names names) const;
  Result<void> Kill(Names names) const;

  std::optional<pid_t> Pid(const std::string& name) const;
  /// Where a daemon serves clients; for a DataNode, its data-transfer address.
  Result<std::string> AddressOf(const std::string& name) const;

  const std::vector<std::string>& daemons() const { return daemons_; }
  std::string conf_directory() const { return directory_ + "/conf"; }
  std::string HomeOf(const std::string& name) const { return directory_ + "/" + name; }

 private:
  LocalCluster(std::string directory, std::vector<std::string> daemons)
      : directory_(std::move(directory)), daemons_(std::move(daemons)) {}

  DaemonFiles FilesOf(const std::string& name) const;
  std::vector<DaemonFiles> FilesOf(Names names) const;
  Result<StartingDaemon> Spawn(const std::string& name, std::vector<std::string> arguments) const;
  Result<void> StartTogether(Names names) const;
  Result<void> FormatIfNew() const;

  std::string directory_;
  std::vector<std::string> daemons_;
};

}  // namespace weft::cli
