#pragma once

#include "daemon/daemon.h"
#include "namenode/namespace/namespace.h"
#include "wire/ipc_protocol.h"

// A NameNode serves these in any role. `names` must outlive the results.
namespace weft::namenode {

/// For `hdfs groups`.
wire::IpcProtocol GetGroupsProtocol(Namespace& names);
/// For `hdfs dfsadmin -refreshUserToGroupsMappings` and `-refreshSuperUserGroupsConfiguration`.
wire::IpcProtocol RefreshGroupsProtocol(Namespace& names, ConfigSource reread = {});

}  // namespace weft::namenode
