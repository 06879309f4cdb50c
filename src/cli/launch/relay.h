#pragma once

#include <string>
#include <vector>

#include "common/result.h"

namespace weft::cli {

/// Runs a command line without input, for as long as it takes, and passes on its output and its
/// errors in whole lines that begin with `prefix`. Ctrl-C reaches it. Thread-safe.
/// `variables`, each `NAME=VALUE`, are added to its environment.
/// Returns its exit code as a shell would, or kNotFound if there is no such program.
Result<int> RunAndRelay(const std::vector<std::string>& words, std::vector<std::string> variables,
                        const std::string& prefix);

}  // namespace weft::cli
