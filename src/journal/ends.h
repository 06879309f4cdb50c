#pragma once

#include <string>
#include <vector>

#include "common/disk.h"
#include "common/ids.h"
#include "common/result.h"
#include "weft/config.h"

namespace weft::journal {

/// The last position of each copy of the journal that is `cluster_id`'s and can be read. Like
/// Format, it needs every JournalNode.
Result<std::vector<Position>> EndsOfCopies(const Config& config, Disk& disk,
                                           const std::string& cluster_id);

}  // namespace weft::journal
