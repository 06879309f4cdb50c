#pragma once

#include <memory>

#include "common/result.h"
#include "weft/config.h"

namespace weft {

/// A running NameNode, DataNode or JournalNode. Destroying it stops it cleanly, in bounded time.
class Daemon {
 public:
  virtual ~Daemon() = default;
};

/// Each daemon offers one of these. It returns once the daemon listens, without waiting for any
/// other daemon; its error is the one line that the operator sees.
using StartDaemon = Result<std::unique_ptr<Daemon>> (*)(const Config& config);

}  // namespace weft
