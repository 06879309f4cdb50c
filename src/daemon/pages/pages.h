#pragma once

#include <string_view>
#include <vector>

#include "daemon/http.h"

namespace weft {

/// Adds a daemon's web pages, with their scripts and styles. `daemon` is `NameNode`, `DataNode` or
/// `JournalNode`.
void AddPageRoutes(std::string_view daemon, std::vector<HttpRoute>& routes);

}  // namespace weft
