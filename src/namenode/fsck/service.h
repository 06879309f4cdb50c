#pragma once

#include "daemon/http.h"
#include "namenode/audit/auditor.h"
#include "namenode/namespace/namespace.h"
#include "wire/ipc_protocol.h"

namespace weft::namenode::fsck {

/// `/fsck`, which both Hadoop's command and ours ask. `self` is where this NameNode takes calls.
/// `names` must outlive the HttpServer.
HttpRoute Route(const Config& config, Namespace& names, const Address& self, Auditor auditor = {});

/// `names` must outlive the IpcServer.
Result<void> ServeListCorruptFileBlocks(const Config& config, Namespace& names,
                                        wire::IpcProtocol& client_protocol);

}  // namespace weft::namenode::fsck
