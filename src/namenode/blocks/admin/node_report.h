#pragma once

#include "hadoop/client_namenode.pb.h"
#include "namenode/blocks/roster.h"

namespace weft::namenode {

/// For getDatanodeReport, in order of address. Hosts that `dfs.hosts` lists and that have never
/// registered count as dead; DataNodes that it leaves out are not shown.
hadoop::DatanodeInfos ReportDataNodes(const Roster& roster, hadoop::DatanodeReportType type,
                                      const Clock& clock);

}  // namespace weft::namenode
