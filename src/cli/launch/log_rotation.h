#pragma once

#include <unistd.h>

#include <memory>
#include <string>

#include "common/fd.h"
#include "common/result.h"
#include "common/thread_pool.h"
#include "weft/config.h"

namespace weft::cli {

/// Opens a daemon's log for appending.
Result<Fd> OpenLog(const std::string& path);

/// Bounds the file that `descriptor` writes. Once it is full it becomes `path.1`, that `path.2` and
/// so on, and the descriptor moves to a new one; standard output moves with standard error. So no
/// line is lost or split, whether Weft or a library writes it. A log that is moved or removed is
/// begun again.
Result<std::unique_ptr<PeriodicTask>> KeepRotatingLog(std::string path, const Config& config,
                                                      int descriptor = STDERR_FILENO);

}  // namespace weft::cli
