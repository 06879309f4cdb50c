#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "cli/command.h"
#include "cli/shell/options.h"
#include "cli/shell/shell.h"

namespace weft::cli {

/// Java's exit code -1.
inline constexpr int kExitMinusOne = 255;

struct Subcommand {
  std::string_view name;  ///< With its dash.
  std::string_view alias{};
  std::string_view synopsis{};
  std::string_view help;
  Syntax syntax{};
  /// Returns the failure that ended the run; those that it got past go to Shell::Report.
  Result<void> (*run)(Shell& shell, const Options& options);
  /// Where Hadoop's differs from that of the rest of the tool.
  std::optional<int> failure_exit_code{};
};

/// `hdfs dfs`, `hdfs ec` or `hdfs dfsadmin`.
struct Tool {
  std::string_view name;
  std::span<const Subcommand* const> subcommands;
  /// Hadoop's subcommands that Weft lacks, separated by spaces.
  std::string_view unsupported{};
  int usage_exit_code;
  int failure_exit_code;
};

/// Runs the subcommand that the first argument names, or `-help` or `-usage`. Returns the exit
/// code.
int RunTool(const Tool& tool, const Config& config, Arguments arguments);

}  // namespace weft::cli
