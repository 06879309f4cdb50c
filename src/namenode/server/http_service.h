#pragma once

#include <memory>

#include "daemon/http_site.h"
#include "namenode/status/reporter.h"
#include "wire/ipc_protocol.h"

namespace weft::namenode {

/// Where a NameNode's HTTP port is to be.
Result<HttpSite> LoadHttpSite(const Config& config);

/// Opens that port, and adds to `client_protocol` the call that tells where it is.
Result<std::unique_ptr<HttpServer>> BindHttp(const Config& config, const Ensemble& ensemble,
                                             Namespace& names, wire::IpcProtocol& client_protocol);

/// Call once the IPC servers listen. Stop `server` before them, as its handlers call them.
Result<void> ServeHttp(const MonitoredParts& parts, HttpServer& server);

}  // namespace weft::namenode
