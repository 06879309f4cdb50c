#pragma once

#include <stop_token>
#include <string>

#include "datanode/worker/worker.h"
#include "weft/tasks.pb.h"

namespace weft::datanode {

/// Carries out a ShiftTask. It fails with the first cause that kept a replica from moving; if that
/// is damage, the checker has told the NameNodes.
Result<void> Shift(const Worker::Parts& parts, const std::string& pool,
                   const proto::ShiftTask& task, const std::stop_token& stop);

}  // namespace weft::datanode
