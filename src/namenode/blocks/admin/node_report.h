#pragma once

#include "hadoop/client_namenode.pb.h"
#include "hadoop/storage_report.pb.h"
#include "namenode/blocks/roster.h"

namespace weft::namenode {

/// For getDatanodeReport, in order of address. Hosts that `dfs.hosts` lists and that have never
/// registered count as dead; DataNodes that it leaves out are not shown.
hadoop::DatanodeInfos ReportDataNodes(const Roster& roster, hadoop::DatanodeReportType type,
                                      const Clock& clock);
/// The same, each with its disks.
hadoop::DatanodeStorageReports ReportStorage(const Roster& roster, hadoop::DatanodeReportType type,
                                             const Clock& clock);
/// The nodes of that report, in its order.
std::vector<NodeRef> NodesInReport(const Roster& roster, hadoop::DatanodeReportType type,
                                   const Clock& clock);

}  // namespace weft::namenode
