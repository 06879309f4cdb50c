#include <algorithm>
#include <array>

#include "cli/commands.h"
#include "cli/inspect/findings.h"
#include "cli/inspect/inspect.h"
#include "cli/shell/json.h"
#include "common/text.h"

namespace weft::cli {
namespace {

std::string_view SeverityName(Severity severity) {
  static constexpr std::array kNames = {"note", "warning", "error"};
  return kNames.at(static_cast<std::size_t>(severity));
}

Findings Examine(const Result<Config>& config, const std::vector<std::string>& site_files,
                 bool offline) {
  if (!config) {
    return {{Severity::kError, "site-file", config.error().message(),
             "Correct that; until then no command or daemon starts, and nothing else is checked."}};
  }
  Findings findings;
  if (site_files.empty()) {
    findings.push_back({Severity::kNote, "site-file", "No site file was found.",
                        "If there are some, name their directory in HADOOP_CONF_DIR."});
  }
  CheckKeys(*config, site_files, findings);
  CheckValues(*config, findings);
  if (!offline) CheckCluster(*config, findings);
  std::ranges::stable_sort(findings, std::greater(), &Finding::severity);
  return findings;
}

void PrintFindings(const Findings& findings) {
  for (const Finding& finding : findings) {
    PrintLine("{}: {}\n  {}", SeverityName(finding.severity), Printable(finding.problem),
              Printable(finding.advice));
  }
  const auto count = [&](Severity severity) {
    const auto found = std::ranges::count(findings, severity, &Finding::severity);
    return fmt::format("{} {}{}", found, SeverityName(severity), found == 1 ? "" : "s");
  };
  PrintLine("{}, {}, {}", count(Severity::kError), count(Severity::kWarning),
            count(Severity::kNote));
}

json::object FindingsAsJson(const Findings& findings) {
  json::array list;
  for (const Finding& finding : findings) {
    list.push_back({{"severity", SeverityName(finding.severity)},
                    {"check", finding.check},
                    {"problem", finding.problem},
                    {"advice", finding.advice}});
  }
  return {{"findings", std::move(list)}};
}

}  // namespace

int RunDoctor(const Result<Config>& config, const std::vector<std::string>& site_files,
              Arguments arguments) {
  const auto run = [&](Shell& shell, const Options& options) -> Result<void> {
    const Findings findings = Examine(config, site_files, options.Has("--offline"));
    if (options.Has("--json")) {
      PrintJson(FindingsAsJson(findings));
    } else {
      PrintFindings(findings);
    }
    if (!findings.empty()) shell.set_exit_code(static_cast<int>(findings.front().severity));
    return {};
  };
  return RunPlainCommand(kDoctorPage, run, Config(), arguments);
}

}  // namespace weft::cli
