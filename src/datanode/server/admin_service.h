#pragma once

#include <memory>
#include <string>

#include "daemon/groups.h"
#include "datanode/server/reconfiguration.h"
#include "datanode/store/replica_store.h"
#include "datanode/worker/scanner.h"
#include "datanode/worker/throttle.h"
#include "wire/ipc_protocol.h"

namespace weft::datanode {

/// The calls of ClientDatanodeProtocol that are for the superuser. Thread-safe.
class AdminService {
 public:
  /// The references must outlive the result.
  static Result<std::unique_ptr<AdminService>> Open(const Config& config, ConfigSource reread,
                                                    ReplicaStore& store, RepairLimits& limits,
                                                    Scanner& scanner,
                                                    std::vector<LiveSetting> more_settings,
                                                    const Clock& clock);

  /// This must outlive the protocol's server.
  void AddTo(wire::IpcProtocol& protocol);

  Result<void> RequireSuperuser(const std::string& user) const;

 private:
  AdminService(const Config& config, ConfigSource reread, ReplicaStore& store, RepairLimits& limits,
               Scanner& scanner, std::vector<LiveSetting> more_settings, const Clock& clock);

  hadoop::VolumeReport Volumes() const;

  ReplicaStore& store_;
  const std::string superuser_;
  const std::string supergroup_;
  bool permissions_enabled_ = true;
  std::shared_ptr<Groups> groups_;
  Reconfiguration reconfiguration_;
};

}  // namespace weft::datanode
