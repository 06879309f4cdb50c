#pragma once

#include <stop_token>
#include <string>

#include "datanode/worker/workshop.h"
#include "weft/tasks.pb.h"

namespace weft::datanode {

/// Copies or rebuilds the targets' pieces, and finalizes them only once they have been checked.
/// Fails unless all were made; `result` gets the CRCs of those that were, and the culprits.
Result<void> Restore(const Workshop& shop, const std::string& pool, const proto::RestoreTask& task,
                     const std::stop_token& stop, proto::TaskResult& result);

}  // namespace weft::datanode
