#pragma once

#include "datanode/server/admin_service.h"
#include "wire/ipc_protocol.h"

namespace weft::datanode {

class DiskBalancer;

/// Adds the disk balancer's calls of ClientDatanodeProtocol, all for the superuser. The references
/// must outlive the protocol's server.
void ServeDiskBalancer(DiskBalancer& disks, const AdminService& admin, wire::IpcProtocol& protocol);

/// Its keys, all of which may change while the DataNode runs.
std::vector<LiveSetting> LiveSettingsOf(DiskBalancer& disks);

}  // namespace weft::datanode
