#include "cli/shell/tool.h"

#include <string>

namespace weft::cli {
namespace {

std::string Indented(std::string_view lines, std::string_view margin) {
  std::string text(margin);
  for (const char c : lines) {
    text += c;
    if (c == '\n') text += margin;
  }
  return text + '\n';
}

std::string UsageOf(const Tool& tool, const Subcommand& command) {
  return fmt::format("Usage: hdfs {} {}\n", NameWithOptions(tool), Synopsis(command));
}

std::string UsageOf(const Tool& tool) {
  std::string text = fmt::format("Usage: hdfs {} [-conf <file>] [-D <key>=<value>] [-fs <uri>]\n",
                                 NameWithOptions(tool));
  for (const Subcommand* command : tool.subcommands) {
    text += fmt::format("\t[{}]\n", Synopsis(*command));
  }
  return text + "\t[-help [cmd ...]]\n\t[-usage [cmd ...]]\n";
}

int RefuseSubcommand(const Tool& tool, const std::string& name) {
  for (const Absence& absence : tool.absences) {
    if (!IsAmong(name, absence.names)) continue;
    Warn(fmt::format("{}: {}", name, absence.reason));
    return absence.fails ? tool.usage_exit_code : 0;
  }
  Warn(name + ": Unknown command");
  if (FindSubcommand(tool, "-" + name) != nullptr) Warn("Did you mean -" + name + "?");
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

Result<Options> ReadOptions(const Syntax& syntax, Arguments words, bool anywhere = false) {
  if (!anywhere && !syntax.options_anywhere) return Options::Parse(syntax, words);
  return Options::Parse(syntax, WithOptionsFirst(syntax, words));
}

int Dispatch(const Tool& tool, const Config& config, const std::string& name, Arguments rest) {
  if (IsAmong(name, "-h -help --help -usage")) return Explain(tool, rest, name != "-usage");
  const Subcommand* command = FindSubcommand(tool, name);
  if (command == nullptr) return RefuseSubcommand(tool, name);
  if (rest.size() == 1 && rest.front() == "--help") return Explain(tool, {&name, 1}, true);

  const Result<Options> options = ReadOptions(command->syntax, rest, tool.options_anywhere);
  if (!options) {
    Warn(options.error().While(name).message());
    PrintToStderr(UsageOf(tool, *command));
    return tool.usage_exit_code;
  }
  Shell shell(config, name.substr(1), command->failure_exit_code.value_or(tool.failure_exit_code));
  shell.Report(command->run(shell, *options));
  return shell.exit_code();
}

int UnlessOutputFailed(int exit_code, std::string_view name, int failure_exit_code) {
  if (FlushOutput()) return exit_code;
  Warn(fmt::format("{}: Unable to write to standard output", name));
  return failure_exit_code;
}

}  // namespace

int RunTool(const Tool& tool, const Config& config, Arguments arguments) {
  if (arguments.empty()) {
    PrintToStderr(UsageOf(tool));
    return tool.usage_exit_code;
  }
  return UnlessOutputFailed(Dispatch(tool, config, arguments.front(), arguments.subspan(1)),
                            tool.name, tool.failure_exit_code);
}

int RunPlainCommand(const Subcommand& command, const Config& config, Arguments arguments) {
  return RunPlainCommand(command, command.run, config, arguments);
}

int RunPlainCommand(const Subcommand& command,
                    const std::function<Result<void>(Shell&, const Options&)>& run,
                    const Config& config, Arguments arguments) {
  const int failure_exit_code = command.failure_exit_code.value_or(kExitMinusOne);
  Shell shell(config, command.name, failure_exit_code);
  const Result<Options> options = ReadOptions(command.syntax, arguments);
  shell.Report(options ? run(shell, *options) : options.error());
  if (!options) PrintToStderr(fmt::format("Usage: hdfs {}\n", Synopsis(command)));
  return UnlessOutputFailed(shell.exit_code(), command.name, failure_exit_code);
}

std::string NameWithOptions(const Tool& tool) {
  return fmt::format("{}{}{}", tool.name, tool.options.empty() ? "" : " ", tool.options);
}

std::string Synopsis(const Subcommand& command) {
  return fmt::format("{}{}{}", command.name, command.synopsis.empty() ? "" : " ", command.synopsis);
}

std::string HelpOf(const Subcommand& command) {
  std::string text = Synopsis(command) + '\n' + Indented(command.help, "  ");
  if (!command.alias.empty()) text += fmt::format("  Also called {}.\n", command.alias);
  return text + "  Examples:\n" + Indented(command.examples, "    ") + '\n';
}

const Subcommand* FindSubcommand(const Tool& tool, std::string_view name) {
  for (const Subcommand* command : tool.subcommands) {
    if (command->name == name || IsAmong(name, command->alias)) return command;
  }
  return nullptr;
}

std::vector<std::string> WithOptionsFirst(const Syntax& syntax, Arguments arguments) {
  std::vector<std::string> words;
  std::vector<std::string> operands;
  bool is_value = false;
  for (const std::string& word : arguments) {
    (is_value || word.starts_with('-') ? words : operands).push_back(word);
    is_value = !is_value && IsAmong(word, syntax.valued);
  }
  // An option that lacks its value must not take an operand for it.
  if (!is_value) words.insert(words.end(), operands.begin(), operands.end());
  return words;
}

}  // namespace weft::cli
