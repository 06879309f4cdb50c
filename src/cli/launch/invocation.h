#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "common/log.h"
#include "common/result.h"
#include "weft/config.h"

namespace weft::cli {

/// `hdfs [--OPTION...] COMMAND [GENERIC...] [ARGUMENT...]`
struct Invocation {
  std::optional<std::string> config_directory{};
  std::optional<LogLevel> log_level{};
  std::optional<std::string> daemon_action{};
  bool on_workers = false;
  std::optional<std::string> hosts_file{};
  std::optional<std::string> host_names{};
  std::string command{};
  /// Hadoop's -D, -fs and -conf: each flag, then its value.
  std::vector<std::pair<std::string, std::string>> generic_options{};
  std::vector<std::string> arguments{};

  static Result<Invocation> Parse(Arguments words);

  /// The site files, under the generic options.
  Result<Config> LoadConfig() const;

  /// Words that parse back to this, less the daemon action and the choice of workers.
  std::vector<std::string> Words() const;
};

/// Splits `KEY=VALUE`.
Result<std::pair<std::string, std::string>> ParseSetting(std::string_view text);

/// Shows the failure in one line, and returns the exit code for it.
int ReportFailure(const Error& error);

}  // namespace weft::cli
