#pragma once

#include <chrono>
#include <string>

#include "common/result.h"

namespace weft::namenode {

/// Runs `script ip`, without a shell, and returns the first word that it prints. A script that
/// outlasts `timeout` is killed, with its children.
Result<std::string> RunRackScript(const std::string& script, const std::string& ip,
                                  std::chrono::milliseconds timeout);

}  // namespace weft::namenode
