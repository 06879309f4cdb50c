#include "cli/help/help.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

namespace weft::cli {
namespace {

constexpr std::string_view kHelpFlags = "-h -help --help";

constexpr std::string_view kCommandsNotOffered =
    "classpath dfsrouter dfsrouteradmin envvars fetchdt httpfs jmxget nfs3 oev oiv_legacy portmap "
    "sps";

std::string CommandList(bool daemons) {
  std::string text;
  for (const Command& command : Commands()) {
    if ((command.kind == CommandKind::kDaemon) != daemons) continue;
    text += fmt::format("  {:<19} {}\n", command.name(), command.summary);
  }
  return text;
}

std::string Overview() {
  return fmt::format("Usage: {}Commands:\n{}\nDaemons:\n{}", HelpOf(kHdfsPage), CommandList(false),
                     CommandList(true));
}

int PrintHelp(const std::string& name, Arguments subcommands) {
  const Command* command = FindCommand(name);
  if (command == nullptr) return RefuseCommand(name);
  if (command->tool == nullptr) {
    Print("Usage: hdfs " + HelpOf(*command->page));
    return 0;
  }
  std::vector<std::string> words = {"-help"};
  words.insert(words.end(), subcommands.begin(), subcommands.end());
  return RunTool(*command->tool, Config(), words);
}

}  // namespace

std::optional<int> HelpIfAsked(const Invocation& invocation) {
  const Arguments words = invocation.arguments;
  if (invocation.command == "help" || IsAmong(invocation.command, kHelpFlags)) {
    if (!words.empty()) return PrintHelp(words.front(), words.subspan(1));
    Print(Overview());
    return 0;
  }
  const Command* command = FindCommand(invocation.command);
  if (command == nullptr || words.empty() || !IsAmong(words.back(), kHelpFlags))
    return std::nullopt;
  // After a subcommand, the word is that one's to read.
  if (words.size() > 1 && (command->tool != nullptr || words.back() == "-h")) return std::nullopt;
  return PrintHelp(invocation.command, {});
}

int RefuseCommand(const std::string& name) {
  if (IsAmong(name, kCommandsNotOffered)) {
    return ReportFailure(Fail(Code::kUnsupported, "Weft does not support hdfs {}", name));
  }
  if (!name.empty()) ReportFailure(Fail(Code::kInvalidArgument, "no command {}", name));
  PrintToStderr(Overview());
  return 1;
}

HelpParts HelpParts::Of(const Subcommand& command) {
  HelpParts parts;
  for (std::string line : LinesOf(command.help)) {
    const bool continues = line.starts_with(' ') && !parts.options.empty();
    absl::StripAsciiWhitespace(&line);
    const std::size_t gap = line.find("  ");
    if (continues) {
      parts.options.back().meaning.append(" ").append(line);
    } else if (gap == std::string::npos) {
      parts.prose.append(parts.prose.empty() ? "" : " ").append(line);
    } else {
      parts.options.push_back({line.substr(0, gap), line.substr(line.find_first_not_of(' ', gap))});
    }
  }
  return parts;
}

std::vector<std::string> LinesOf(std::string_view text) {
  return absl::StrSplit(std::string(text), '\n', absl::SkipEmpty());
}

}  // namespace weft::cli
