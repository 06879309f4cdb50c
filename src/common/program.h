#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "common/result.h"

namespace weft {

/// Runs a command line, without a shell, and returns the at most 4,096 bytes that it prints. Fails
/// unless it exits with 0. One that outlasts `timeout` is killed, with its children.
Result<std::string> RunProgram(std::vector<std::string> words, std::chrono::milliseconds timeout);

}  // namespace weft
