#pragma once

#include <string>
#include <vector>

#include "cli/launch/invocation.h"
#include "common/result.h"

namespace weft::cli {

/// The hosts that `--workers` stands for: at least one, each once, and none that ssh or pdsh could
/// take for anything but a host. They come from the first there is of `--hostnames`, `--hosts`,
/// `$HADOOP_WORKER_NAMES`, `$HADOOP_WORKERS`, and the site's `workers` or `slaves` file.
Result<std::vector<std::string>> WorkerHosts(const Invocation& invocation);

}  // namespace weft::cli
