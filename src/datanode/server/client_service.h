#pragma once

#include "common/clock.h"
#include "datanode/store/replica_store.h"
#include "datanode/transfer/gate.h"
#include "wire/ipc_protocol.h"

namespace weft::datanode {

/// ClientDatanodeProtocol. The arguments must outlive its server.
wire::IpcProtocol ClientService(ReplicaStore& store, const Gate& gate, const Clock& clock);

}  // namespace weft::datanode
