#pragma once

#include <span>
#include <vector>

#include "client/write/open_file.h"

namespace weft::client {

/// Finds one more DataNode for a broken pipeline, and has a survivor copy its replica there.
/// `block` has the length acknowledged so far. Nodes that fail to take the copy join `barred`.
Result<Target> RecruitNode(OpenFile& file, const hadoop::ExtendedBlock& block,
                           std::span<const Target> survivors, std::vector<Target>& barred);

}  // namespace weft::client
