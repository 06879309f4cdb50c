#pragma once

#include "cli/shell/tool.h"

namespace weft::cli {

extern const Subcommand kRecoverLease;
extern const Subcommand kVerifyEc;

/// Ends a subcommand with one of Hadoop's lines, which have no name in front.
inline Result<void> GiveUp(Shell& shell, std::string_view line) {
  Warn(line);
  shell.set_exit_code(1);
  return {};
}

}  // namespace weft::cli
