#pragma once

#include "namenode/namespace/view.h"

namespace weft::namenode {

/// Fails, also for a superuser, if deleting or renaming the path, which exists, would take away a
/// directory of `fs.protected.directories` that is not empty.
Result<void> RequireUnprotected(const View& view, const Path& path);

}  // namespace weft::namenode
