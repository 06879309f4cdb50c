#pragma once

#include "daemon/http.h"
#include "namenode/ha/ensemble.h"
#include "namenode/namespace/namespace.h"
#include "wire/ipc_protocol.h"

namespace weft::namenode {

/// WebHDFS, by way of the handlers that serve Hadoop's other clients. `names` must outlive it.
Result<HttpApi> WebHdfsApi(const Config& config, const Ensemble& ensemble, Namespace& names,
                           wire::IpcProtocol client_protocol);

}  // namespace weft::namenode
