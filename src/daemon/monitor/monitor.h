#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "daemon/http.h"
#include "daemon/monitor/beans.h"
#include "daemon/monitor/metrics.h"
#include "wire/ipc_activity.h"

namespace weft::monitor {

/// A daemon's figures at one moment, from which every format is made.
class Status {
 public:
  virtual ~Status() = default;

  virtual void AddTo(Beans& beans) const = 0;
  virtual void AddTo(Metrics& metrics) const = 0;

  /// Fails, saying why, unless the daemon can do its work.
  Result<void> health;
  std::vector<wire::IpcActivity> ports;
  /// The name that it goes by, if that is not its machine's.
  std::optional<std::string> host;
  /// Set by the routes.
  std::int64_t started_unix_ms = 0;
};

/// Is called on many threads. It must wait for no disk and no peer.
using Gather = std::function<std::unique_ptr<Status>()>;

/// /metrics, /prom, /jmx and /health. `daemon` is a literal, such as `NameNode`.
std::vector<HttpRoute> Routes(std::string_view daemon, Gather gather);

/// Of all ports together.
wire::IpcActivity SumOfPorts(const Status& status);

}  // namespace weft::monitor
