#pragma once

#include "daemon/daemon.h"
#include "namenode/namespace/namespace.h"
#include "wire/ipc_protocol.h"

namespace weft::namenode {

/// Adds refreshNodes and getSlowDatanodeReport to ClientProtocol. `names` must outlive its server.
void ServeDataNodeAdmin(Namespace& names, ConfigSource reread, wire::IpcProtocol& protocol);

}  // namespace weft::namenode
