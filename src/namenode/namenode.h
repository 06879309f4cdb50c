#pragma once

#include <memory>
#include <optional>
#include <string>

#include "common/result.h"
#include "daemon/daemon.h"
#include "weft/config.h"

namespace weft::namenode {

/// A StartDaemon. Fails if the name directory is unformatted or in use. Calls that arrive before
/// the journal has been recovered wait for it briefly.
Result<std::unique_ptr<Daemon>> Start(const Config& config);

/// Whether Format would destroy something: the name directory or the journal is already formatted.
Result<bool> HoldsData(const Config& config);

/// Replaces the namespace and its journal with empty ones under a new block pool id, and returns
/// the cluster id, which is new unless one is given. Refuses while a NameNode uses the directory.
Result<std::string> Format(const Config& config, const std::optional<std::string>& cluster_id = {});

}  // namespace weft::namenode
