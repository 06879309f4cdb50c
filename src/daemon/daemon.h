#pragma once

#include <functional>

#include "common/result.h"
#include "weft/config.h"

namespace weft {

/// A running NameNode, DataNode or JournalNode. Destroying it stops it cleanly, in bounded time.
/// Each one's Start returns once it listens, without waiting for any other daemon; its error is the
/// one line that the operator sees.
class Daemon {
 public:
  virtual ~Daemon() = default;
};

/// Reads the daemon's site files again, under the options that it was started with.
using ConfigSource = std::function<Result<Config>()>;

}  // namespace weft
