#pragma once

#include <span>

#include "cli/shell/json.h"
#include "weft/admin.h"

namespace weft::cli {

json::array DataNodesAsJson(std::span<const DataNodeReport> nodes);
/// A count that the NameNode has yet to make is null.
json::object BlockStatsAsJson(const BlockStats& stats);

}  // namespace weft::cli
