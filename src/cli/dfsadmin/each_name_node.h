#pragma once

#include <functional>
#include <string>

#include "cli/shell/shell.h"

namespace weft::cli {

/// `host/ip:port`, as Java writes a socket address.
std::string JavaSocketAddress(const std::string& text);

/// Visits each NameNode of `fs.defaultFS`, going on past failures, which the shell reports. `name`
/// is the NameNode as Hadoop prints it, or empty if it is the only one.
Result<void> ForEachNameNode(
    Shell& shell, const std::function<Result<void>(const Admin&, const std::string& name)>& visit);

}  // namespace weft::cli
