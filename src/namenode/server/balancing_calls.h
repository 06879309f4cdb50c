#pragma once

#include "namenode/namespace/namespace.h"
#include "wire/ipc_protocol.h"

namespace weft::namenode {

/// Adds getDatanodeStorageReport, setBalancerBandwidth and Weft's own `balance` to ClientProtocol.
/// `names` must outlive its server.
void ServeBalancing(Namespace& names, wire::IpcProtocol& protocol);

}  // namespace weft::namenode
