#include "cli/shell/tool.h"

#include <cstdio>
#include <string>

namespace weft::cli {
namespace {

const Subcommand* FindSubcommand(const Tool& tool, std::string_view name) {
  for (const Subcommand* command : tool.subcommands) {
    if (command->name == name || IsAmong(name, command->alias)) return command;
  }
  return nullptr;
}

std::string Synopsis(const Subcommand& command) {
  return fmt::format("{}{}{}", command.name, command.synopsis.empty() ? "" : " ", command.synopsis);
}

std::string UsageOf(const Tool& tool, const Subcommand& command) {
  return fmt::format("Usage: hdfs {} {}\n", tool.name, Synopsis(command));
}

std::string HelpOf(const Subcommand& command) {
  std::string text = Synopsis(command) + "\n  ";
  for (const char c : command.help) {
    text += c;
    if (c == '\n') text += "  ";
  }
  if (!command.alias.empty()) text += fmt::format("\n  Also called {}.", command.alias);
  return text + "\n\n";
}

std::string UsageOf(const Tool& tool) {
  std::string text =
      fmt::format("Usage: hdfs {} [-conf <file>] [-D <key>=<value>] [-fs <uri>]\n", tool.name);
  for (const Subcommand* command : tool.subcommands) {
    text += fmt::format("\t[{}]\n", Synopsis(*command));
  }
  return text + "\t[-help [cmd ...]]\n\t[-usage [cmd ...]]\n";
}

int RefuseSubcommand(const Tool& tool, const std::string& name) {
  if (IsAmong(name, tool.unsupported)) {
    Warn(name + ": Weft does not support this command");
  } else {
    Warn(name + ": Unknown command");
    if (FindSubcommand(tool, "-" + name) != nullptr) Warn("Did you mean -" + name + "?");
  }
  PrintToStderr(UsageOf(tool));
  return tool.usage_exit_code;
}

int Explain(const Tool& tool, Arguments names, bool in_full) {
  if (names.empty()) Print(UsageOf(tool));
  if (names.empty() && in_full) {
    Print("\n");
    for (const Subcommand* command : tool.subcommands) Print(HelpOf(*command));
  }
  for (const std::string& given : names) {
    const std::string name = given.starts_with('-') ? given : "-" + given;
    const Subcommand* command = FindSubcommand(tool, name);
    if (command == nullptr) return RefuseSubcommand(tool, name);
    Print(in_full ? HelpOf(*command) : UsageOf(tool, *command));
  }
  return 0;
}

int Dispatch(const Tool& tool, const Config& config, const std::string& name, Arguments rest) {
  if (IsAmong(name, "-help --help -usage")) return Explain(tool, rest, name != "-usage");
  const Subcommand* command = FindSubcommand(tool, name);
  if (command == nullptr) return RefuseSubcommand(tool, name);

  const Result<Options> options = Options::Parse(command->syntax, rest);
  if (!options) {
    Warn(options.error().While(name).message());
    PrintToStderr(UsageOf(tool, *command));
    return tool.usage_exit_code;
  }
  Shell shell(config, name.substr(1), command->failure_exit_code.value_or(tool.failure_exit_code));
  shell.Report(command->run(shell, *options));
  return shell.exit_code();
}

}  // namespace

int RunTool(const Tool& tool, const Config& config, Arguments arguments) {
  if (arguments.empty()) {
    PrintToStderr(UsageOf(tool));
    return tool.usage_exit_code;
  }
  const int exit_code = Dispatch(tool, config, arguments.front(), arguments.subspan(1));
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    Warn(fmt::format("{}: Unable to write to standard output", tool.name));
    return tool.failure_exit_code;
  }
  return exit_code;
}

}  // namespace weft::cli
