#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/launch/daemon_control.h"
#include "cli/minicluster/layout.h"
#include "common/address.h"
#include "common/clock.h"
#include "common/result.h"
#include "weft/config.h"
#include "weft/ha.pb.h"

namespace weft::cli {

/// A cluster of real processes in one directory. Its daemons are nn0..., jn0... and dn0..., each
/// with a folder of that name for its site files, log, pid and data. They outlive this object.
class LocalCluster {
 public:
  using Names = std::span<const std::string>;

  static bool Exists(const std::string& directory);

  /// `directory` must be absent or empty. Starts nothing.
  static Result<LocalCluster> Create(const std::string& directory, const MiniClusterShape& shape);
  static Result<LocalCluster> Open(const std::string& directory);

  /// The methods below take only names that pass.
  Result<void> CheckNames(Names names) const;

  /// Starts those that are not running, formatting nn0 before the first start; the other
  /// NameNodes copy it. Returns once they listen.
  Result<void> Start(Names names) const;

  /// Waits until each running NameNode has a namespace and each running DataNode is live, and if
  /// all run, until safe mode is off. Returns at once if no NameNode runs.
  Result<void> AwaitReady() const;

  Result<void> Stop(Names names) const;
  Result<void> Kill(Names names) const;

  std::optional<pid_t> Pid(const std::string& name) const;
  /// Where a daemon serves clients; for a DataNode, its data-transfer address.
  Result<std::string> AddressOf(const std::string& name) const;
  Result<Address> EndpointOf(const std::string& name) const;

  /// One call to one NameNode, on a connection of its own.
  Result<void> Call(const std::string& name, std::string_view protocol, std::string_view method,
                    const google::protobuf::MessageLite& request,
                    google::protobuf::MessageLite& response, Duration patience) const;
  /// What a NameNode says of itself within two seconds.
  Result<proto::HaState> StateOf(const std::string& name) const;

  const std::vector<std::string>& daemons() const { return daemons_; }
  /// Those whose names start with `nn`, `jn` or `dn`.
  std::vector<std::string> DaemonsOf(std::string_view prefix) const;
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
  Result<void> CheckCopied(Names namenodes) const;

  std::string directory_;
  std::vector<std::string> daemons_;
};

}  // namespace weft::cli
