#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/result.h"
#include "weft/config.h"

namespace weft {

/// By user: the groups that count in place of those that the host knows.
using GroupOverrides = std::map<std::string, std::vector<std::string>>;

/// From `hadoop.user.group.static.mapping.overrides`.
Result<GroupOverrides> ReadGroupOverrides(const Config& config);

}  // namespace weft
