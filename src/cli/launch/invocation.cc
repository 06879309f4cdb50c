#include "cli/launch/invocation.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>

#include "cli/launch/java_options.h"
#include "cli/shell/shell.h"

namespace weft::cli {
namespace {

// Log4j's names. Weft logs nothing finer than INFO.
constexpr auto kLogLevelNames = std::to_array<std::pair<std::string_view, LogLevel>>({
    {"INFO", LogLevel::kInfo},
    {"WARN", LogLevel::kWarning},
    {"ERROR", LogLevel::kError},
    {"OFF", LogLevel::kOff},
    {"TRACE", LogLevel::kInfo},
    {"DEBUG", LogLevel::kInfo},
    {"FATAL", LogLevel::kError},
});

Result<LogLevel> ParseLogLevel(const std::string& text) {
  for (const auto& [name, level] : kLogLevelNames) {
    if (name == absl::AsciiStrToUpper(text)) return level;
  }
  return Fail(Code::kInvalidArgument, "--loglevel takes INFO, WARN, ERROR or OFF, not {}", text);
}

/// Takes a flag and its value off the front, and returns the value.
Result<std::string> TakeFlagValue(Arguments& words) {
  // An unset shell variable after -fs must not come to mean the default cluster.
  if (words.size() < 2 || words[1].empty()) {
    return Fail(Code::kInvalidArgument, "{} needs a value", words.front());
  }
  std::string value = words[1];
  words = words.subspan(2);
  return value;
}

Result<void> TakeShellOptions(Arguments& words, Invocation& invocation) {
  while (!words.empty()) {
    if (words.front() == "--config") {
      ASSIGN_OR_RETURN(invocation.config_directory, TakeFlagValue(words));
    } else if (words.front() == "--daemon") {
      ASSIGN_OR_RETURN(invocation.daemon_action, TakeFlagValue(words));
    } else if (words.front() == "--workers") {
      invocation.on_workers = true;
      words = words.subspan(1);
    } else if (words.front() == "--hosts") {
      ASSIGN_OR_RETURN(invocation.hosts_file, TakeFlagValue(words));
    } else if (words.front() == "--hostnames") {
      ASSIGN_OR_RETURN(invocation.host_names, TakeFlagValue(words));
    } else if (words.front() == "--loglevel") {
      ASSIGN_OR_RETURN(const std::string name, TakeFlagValue(words));
      ASSIGN_OR_RETURN(invocation.log_level, ParseLogLevel(name));
    } else {
      break;
    }
  }
  return {};
}

Result<void> TakeGenericOptions(Arguments& words, Invocation& invocation) {
  while (!words.empty()) {
    const std::string& flag = words.front();
    if (flag == "-D" || flag == "-fs" || flag == "-conf") {
      ASSIGN_OR_RETURN(std::string value, TakeFlagValue(words));
      invocation.generic_options.emplace_back(flag, std::move(value));
    } else if (flag.starts_with("-D")) {
      invocation.generic_options.emplace_back("-D", flag.substr(2));
      words = words.subspan(1);
    } else {
      break;
    }
  }
  return {};
}

}  // namespace

Result<Invocation> Invocation::Parse(Arguments words) {
  Invocation invocation;
  RETURN_IF_ERROR(TakeShellOptions(words, invocation));
  // Ignoring them would stop this host's daemon in place of another's.
  if ((invocation.hosts_file || invocation.host_names) && !invocation.on_workers) {
    return Fail(Code::kInvalidArgument, "--hosts and --hostnames need --workers");
  }
  if (invocation.hosts_file && invocation.host_names) {
    return Fail(Code::kInvalidArgument, "give --hosts or --hostnames, not both");
  }
  if (words.empty()) return invocation;
  invocation.command = words.front();
  words = words.subspan(1);
  RETURN_IF_ERROR(TakeGenericOptions(words, invocation));
  invocation.arguments.assign(words.begin(), words.end());
  return invocation;
}

Result<Config> Invocation::LoadConfig() const {
  ASSIGN_OR_RETURN(Config config,
                   config_directory ? Config::Load(*config_directory) : Config::FromEnvironment());
  RETURN_IF_ERROR(AddJavaProperties(command, config));
  // -D and -fs win over -conf, in whatever order they came.
  for (const auto& [flag, value] : generic_options) {
    if (flag == "-conf") RETURN_IF_ERROR(config.AddFile(value));
  }
  for (const auto& [flag, value] : generic_options) {
    if (flag == "-fs") RETURN_IF_ERROR(config.Set("fs.defaultFS", value));
    if (flag != "-D") continue;
    ASSIGN_OR_RETURN(const auto setting, ParseSetting(value));
    RETURN_IF_ERROR(config.Set(setting.first, setting.second));
  }
  return config;
}

std::vector<std::string> Invocation::Words() const {
  std::vector<std::string> words;
  if (config_directory) words = {"--config", *config_directory};
  if (log_level) {
    const auto* named = std::ranges::find_if(
        kLogLevelNames, [this](const auto& entry) { return entry.second == *log_level; });
    words.insert(words.end(), {"--loglevel", std::string(named->first)});
  }
  words.push_back(command);
  for (const auto& [flag, value] : generic_options) words.insert(words.end(), {flag, value});
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

Result<std::pair<std::string, std::string>> ParseSetting(std::string_view text) {
  const auto equals = text.find('=');
  if (equals == 0 || equals == std::string_view::npos) {
    return Fail(Code::kInvalidArgument, "\"{}\" is not KEY=VALUE", text);
  }
  return std::pair(std::string(text.substr(0, equals)), std::string(text.substr(equals + 1)));
}

int ReportFailure(const Error& error) {
  Warn("ERROR: " + error.message());
  return 1;
}

}  // namespace weft::cli
