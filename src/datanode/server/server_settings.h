#pragma once

#include <vector>

#include "common/address.h"
#include "common/clock.h"
#include "common/result.h"
#include "daemon/http_site.h"
#include "datanode/server/session_context.h"
#include "datanode/transfer/timeouts.h"
#include "datanode/worker/disk_scan.h"
#include "datanode/worker/worker.h"
#include "weft/config.h"
#include "wire/ipc_server.h"
#include "wire/transfer_server.h"

namespace weft::datanode {

/// All that a DataNode reads from the site files, but for its store's settings.
struct ServerSettings {
  static Result<ServerSettings> From(const Config& config);

  TransferTimeouts timeouts;
  wire::TransferServer::Options transfer_server;
  /// For all transfers' buffers, and how long one waits for its part.
  std::size_t buffer_bytes = 0;
  Duration buffer_patience{};
  wire::IpcServer::Options ipc_server;
  HttpSite http;
  /// Without the ports that are known only once the servers listen.
  Endpoints endpoints;
  std::vector<Address> namenodes;
  Duration heartbeat_interval{};
  /// How long a stopping DataNode waits for its writers to finish their blocks.
  Duration drain_patience{};
  WorkerSettings worker;
  ScanSettings scan;
};

}  // namespace weft::datanode
