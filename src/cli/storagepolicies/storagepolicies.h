#pragma once

#include "cli/shell/tool.h"

namespace weft::cli {

extern const Tool kStoragePoliciesTool;

/// `hdfs storagepolicies`; returns the exit code.
int RunStoragePolicies(const Config& config, Arguments arguments);

}  // namespace weft::cli
