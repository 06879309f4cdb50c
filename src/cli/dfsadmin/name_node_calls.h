#pragma once

#include <memory>

#include "cli/shell/shell.h"
#include "client/namenode.h"
#include "hadoop/storage_report.pb.h"

namespace weft::cli {

/// For calls that libweft does not offer, to the cluster that `place` is in. It follows failovers.
Result<std::unique_ptr<client::NameNode>> NameNodeOf(const Shell& shell, const Location& place);
/// That of `fs.defaultFS`.
Result<std::unique_ptr<client::NameNode>> DefaultNameNode(Shell& shell);

/// The live DataNodes of `fs.defaultFS`, each with its disks. It takes the superuser.
Result<hadoop::DatanodeStorageReports> FetchStorageReports(Shell& shell);

}  // namespace weft::cli
