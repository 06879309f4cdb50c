#pragma once

#include "namenode/namespace/namespace.h"
#include "wire/ipc_protocol.h"

namespace weft::namenode {

/// Adds getDatanodeStorageReport, setBalancerBandwidth and Weft's own `balance` and `move` to
/// ClientProtocol, and starts the thread that moves blocks to match their storage policies. `names`
/// must outlive the protocol and its servers.
void ServeBalancing(Namespace& names, wire::IpcProtocol& protocol);

}  // namespace weft::namenode
