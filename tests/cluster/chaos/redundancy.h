#pragma once

#include <map>
#include <string>

#include "cluster/mini_cluster.h"

namespace weft::test::chaos {

/// Whether the cluster holds exactly these closed files, given by path, and nothing is amiss. The
/// NameNode must locate every replica and internal block, each on another DataNode, and count
/// nothing to repair or delete. A copy of each DataNode's one disk must hold just those, with the
/// right stamps, checksums and bytes, parity included, and no files of any other.
Result<void> CheckRedundancy(const MiniCluster& cluster,
                             const std::map<std::string, std::string>& files);

/// Waits until that is so.
Result<void> AwaitFullRedundancy(const MiniCluster& cluster,
                                 const std::map<std::string, std::string>& files);

}  // namespace weft::test::chaos
