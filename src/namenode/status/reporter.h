#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "daemon/http.h"
#include "namenode/audit/auditor.h"
#include "namenode/ha/roles.h"
#include "wire/ipc_server.h"

namespace weft::namenode {

/// What a NameNode's status is gathered from. All must outlive the HttpServer.
struct MonitoredParts {
  const Config& config;
  const Ensemble& ensemble;
  Namespace& names;
  const Peers& peers;
  const std::vector<std::unique_ptr<wire::IpcServer>>& servers;
  const Auditor& auditor;
};

/// Those of every daemon, and /isActive. `http_port` is the one that this NameNode has opened.
Result<std::vector<HttpRoute>> MonitoringRoutes(const MonitoredParts& parts,
                                                std::uint16_t http_port);

}  // namespace weft::namenode
