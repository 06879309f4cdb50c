#include "cli/inspect/inspect.h"

#include "cli/commands.h"
#include "common/site_file.h"

namespace weft::cli {
namespace {

// In the order in which they are read.
std::vector<std::string> SiteFilesOf(const Invocation& invocation) {
  std::vector<std::string> paths;
  // `hdfs` has put its choice of directory there.
  if (const auto directory = SiteDirectoryFromEnvironment()) paths = SiteFilesIn(*directory);
  for (const auto& [flag, value] : invocation.generic_options) {
    if (flag == "-conf") paths.push_back(value);
  }
  return paths;
}

}  // namespace

std::optional<int> RunIfInspector(Arguments words) {
  const Result<Invocation> invocation = Invocation::Parse(words);
  const Command* command = invocation ? FindCommand(invocation->command) : nullptr;
  if (command == nullptr || command->kind != CommandKind::kInspector) return std::nullopt;
  SetLogLevel(invocation->log_level.value_or(LogLevel::kError));
  if (command->page == &kOivPage) return RunOiv(invocation->arguments);
  const Result<Config> config = invocation->LoadConfig();
  if (command->page == &kDoctorPage) {
    return RunDoctor(config, SiteFilesOf(*invocation), invocation->arguments);
  }
  return config ? RunGetConf(*config, invocation->arguments) : ReportFailure(config.error());
}

}  // namespace weft::cli
