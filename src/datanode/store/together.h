#pragma once

#include <functional>
#include <vector>

#include "common/result.h"
#include "common/thread_pool.h"

namespace weft::datanode {

using DiskStep = std::function<Result<void>()>;

/// Runs every step, overlapping those that wait for a device, and returns the first failure. The
/// caller takes whichever step no helper has begun, so quick steps never wait for a thread to wake.
Result<void> RunTogether(ThreadPool& helpers, std::vector<DiskStep> steps);

}  // namespace weft::datanode
