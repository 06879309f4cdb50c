#include "cli/launch/java_options.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "cli/commands.h"
#include "common/config_names.h"
#include "common/host.h"

namespace weft::cli {

std::vector<JavaOption> JavaOptionsOf(std::string_view command) {
  const std::string name = absl::AsciiStrToUpper(std::string(command));
  // Hadoop lets the older name of a daemon's options win.
  std::vector<std::string> variables = {"HADOOP_OPTS", "HDFS_" + name + "_OPTS",
                                        "HADOOP_" + name + "_OPTS"};
  const Command* found = FindCommand(command);
  if (found == nullptr || found->kind != CommandKind::kDaemon) {
    variables.insert(variables.begin() + 1, "HADOOP_CLIENT_OPTS");
  }
  std::vector<JavaOption> options;
  for (const std::string& variable : variables) {
    const std::string text = EnvironmentVariable(variable).value_or("");
    for (const auto word : absl::StrSplit(text, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty())) {
      options.push_back({.word = std::string(word), .variable = variable});
    }
  }
  return options;
}

Result<void> AddJavaProperties(std::string_view command, Config& config) {
  for (const auto& [word, variable] : JavaOptionsOf(command)) {
    const std::size_t equals = word.find('=');
    if (!word.starts_with(kJavaPropertyMark) || equals == std::string::npos) continue;
    const Result<void> set = config.Set(word.substr(0, equals), word.substr(equals + 1));
    if (!set) return set.error().While(variable);
  }
  return {};
}

}  // namespace weft::cli
