#pragma once

#include "namenode/namespace/namespace.h"
#include "wire/ipc_protocol.h"

namespace weft::namenode {

/// As much of Hadoop's NamenodeProtocol as its `diskbalancer -plan` and `-report` need. `names`
/// must outlive the protocol's server.
wire::IpcProtocol ToolGreetingProtocol(const Namespace& names);

}  // namespace weft::namenode
