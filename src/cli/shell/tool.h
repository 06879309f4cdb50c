#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"
#include "cli/shell/options.h"
#include "cli/shell/shell.h"

namespace weft::cli {

/// Java's exit code -1.
inline constexpr int kExitMinusOne = 255;

struct Subcommand {
  std::string_view name;  ///< With its dash; or, without one, a command such as `groups`.
  std::string_view alias{};
  std::string_view synopsis{};
  /// Sentences, and then a line for each option: its name, two spaces, and what it does.
  std::string_view help;
  /// A whole command on each line.
  std::string_view examples{};
  Syntax syntax{};
  /// Returns the failure that ended the run; those that it got past go to Shell::Report.
  Result<void> (*run)(Shell& shell, const Options& options);
  /// Where Hadoop's differs from that of the rest of the tool.
  std::optional<int> failure_exit_code{};
};

/// Subcommands of Hadoop's that Weft lacks or does without, and what to tell whoever types one.
struct Absence {
  std::string_view names;  ///< Separated by spaces.
  std::string_view reason;
  /// False if Weft is already as the subcommand would leave it, so that scripts may go on.
  bool fails = true;
};

/// A command that has subcommands, such as `hdfs dfs`. Its help, man page and completion are made
/// from this.
struct Tool {
  std::string_view name;
  /// What may come before the subcommand, besides the generic options.
  std::string_view options{};
  std::span<const Subcommand* const> subcommands;
  std::span<const Absence> absences{};
  int usage_exit_code;
  int failure_exit_code;
  /// Whether options may follow operands.
  bool options_anywhere = false;
};

extern const Tool kDebugTool;
extern const Tool kDfsAdminTool;
extern const Tool kDfsTool;
extern const Tool kEcTool;
extern const Tool kHaAdminTool;

/// Runs the subcommand that the first argument names, or `-help` or `-usage`. Returns the exit
/// code.
int RunTool(const Tool& tool, const Config& config, Arguments arguments);

/// Runs a command that has no subcommands. Any failure exits with 255, unless it has its own code.
int RunPlainCommand(const Subcommand& command, const Config& config, Arguments arguments);
/// For a command whose page is in a program that cannot run it.
int RunPlainCommand(const Subcommand& command,
                    const std::function<Result<void>(Shell&, const Options&)>& run,
                    const Config& config, Arguments arguments);

std::string NameWithOptions(const Tool& tool);
/// The name, and what follows it.
std::string Synopsis(const Subcommand& command);
/// The synopsis, the help and the examples.
std::string HelpOf(const Subcommand& command);
/// By its name or an alias; null if there is none.
const Subcommand* FindSubcommand(const Tool& tool, std::string_view name);
/// Each option, with its value, moved ahead of the operands.
std::vector<std::string> WithOptionsFirst(const Syntax& syntax, Arguments arguments);

}  // namespace weft::cli
