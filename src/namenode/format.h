#pragma once

#include <optional>
#include <string>

#include "common/result.h"
#include "weft/config.h"

namespace weft::namenode {

/// Makes an empty namespace and journal under a new block pool id, and returns the cluster id,
/// which is new unless one is given. Refuses while a NameNode of the nameservice runs, and without
/// `force` where the name directory or the journal holds data.
Result<std::string> Format(const Config& config, const std::optional<std::string>& cluster_id = {},
                           bool force = false);

}  // namespace weft::namenode
