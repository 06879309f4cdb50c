#include "weft/config.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <array>
#include <cmath>
#include <filesystem>

#include "common/bytes.h"
#include "common/config_names.h"
#include "common/host.h"
#include "common/result.h"
#include "common/site_file.h"
#include "common/text.h"

namespace weft {
namespace {

constexpr int kMaxExpansions = 1000;
constexpr std::size_t kMaxValueBytes = kMiB;

/// What a name stands for when no site file sets it.
std::optional<std::string> BuiltInValue(std::string_view name) {
  // Every default data directory is below it, and Hadoop's /tmp is emptied when a host boots.
  if (name == "hadoop.tmp.dir") return "${user.home}/.local/share/weft";
  if (name == "hadoop.home.dir") return EnvironmentVariable("HADOOP_HOME");
  if (name == "hadoop.log.dir") return EnvironmentVariable("HADOOP_LOG_DIR");
  if (name == "user.name") return SystemUserName();
  if (name == "user.home") return EnvironmentVariable("HOME");
  if (!name.starts_with("env.")) return std::nullopt;
  name.remove_prefix(std::string_view("env.").size());
  const auto dash = name.find('-');
  std::string_view variable = name.substr(0, dash);
  if (variable.ends_with(':')) variable.remove_suffix(1);
  auto value = EnvironmentVariable(std::string(variable));
  if (!value && dash != std::string_view::npos) return std::string(name.substr(dash + 1));
  return value;
}

Error Malformed(std::string_view key, std::string_view value, std::string_view expected) {
  return Fail(Code::kInvalidArgument, "{} is \"{}\", which is not {}", key, value, expected);
}

}  // namespace

Result<Config> Config::Load(const std::string& directory) {
  std::error_code error;
  if (!std::filesystem::is_directory(directory, error)) {
    return SystemError(error ? error.value() : ENOTDIR, "configuration directory " + directory);
  }
  Config config;
  for (const std::string& path : SiteFilesIn(directory)) RETURN_IF_ERROR(config.AddFile(path));
  return config;
}

Result<Config> Config::FromEnvironment() {
  if (const auto directory = SiteDirectoryFromEnvironment()) return Load(*directory);
  return Config();
}

Result<void> Config::AddFile(const std::string& path) {
  ASSIGN_OR_RETURN(std::vector<SiteProperty> properties, ReadSiteFile(path));
  Config next = *this;
  for (SiteProperty& property : properties) {
    Entry& entry = next.entries_[std::string(CurrentKeyName(property.name))];
    if (entry.is_final) continue;
    entry.is_final = property.is_final;
    // As in Hadoop, an empty value leaves the earlier one in force.
    if (!property.value.empty()) entry.value = std::move(property.value);
  }
  if (const Result<void> sound = next.CheckExpansions(); !sound) return sound.error().While(path);
  *this = std::move(next);
  return {};
}

Result<void> Config::Set(std::string_view key, std::string_view value) {
  Config next = *this;
  next.entries_[std::string(CurrentKeyName(key))].value = value;
  RETURN_IF_ERROR(next.CheckExpansions());
  *this = std::move(next);
  return {};
}

Result<void> Config::CheckExpansions() const {
  for (const auto& [key, entry] : entries_) RETURN_IF_ERROR(Expand(key));
  return {};
}

Result<std::string> Config::Expand(std::string_view key) const {
  const auto raw_value = [this](std::string_view name) -> std::optional<std::string> {
    const auto entry = entries_.find(CurrentKeyName(name));
    if (entry == entries_.end() || entry->second.value.empty()) return BuiltInValue(name);
    return entry->second.value;
  };
  std::string value = raw_value(key).value_or("");
  int expansions = 0;
  // The first closing brace ends the innermost variable. An unknown one stays as it is written, as
  // does one whose value names it, which YARN's files use for a Java property.
  for (std::size_t done = 0, close = 0; (close = value.find('}', done)) != std::string::npos;) {
    const std::size_t open = value.rfind("${", close);
    std::optional<std::string> replacement;
    if (open != std::string::npos && open >= done) {
      const std::string_view name = std::string_view(value).substr(open + 2, close - open - 2);
      replacement = raw_value(fmt::format("{}{}", kJavaPropertyMark, name));
      if (!replacement) replacement = raw_value(name);
      const std::string variable = value.substr(open, close - open + 1);
      if (replacement && replacement->find(variable) != std::string::npos) replacement.reset();
    }
    if (!replacement) {
      done = close + 1;
      continue;
    }
    if (++expansions > kMaxExpansions || value.size() > kMaxValueBytes) {
      return Fail(Code::kInvalidArgument, "the variables in {} refer to each other without end",
                  key);
    }
    value.replace(open, close - open + 1, *replacement);
  }
  absl::StripAsciiWhitespace(&value);
  return value;
}

std::optional<std::string> Config::Find(std::string_view key) const {
  Result<std::string> value = Expand(key);
  if (!value || value->empty()) return std::nullopt;
  return *std::move(value);
}

std::string Config::GetString(std::string_view key, std::string_view fallback) const {
  return Find(key).value_or(std::string(fallback));
}

std::vector<std::string> Config::GetList(std::string_view key, std::string_view fallback) const {
  const std::string text = GetString(key, fallback);
  std::vector<std::string> items;
  for (const auto piece : absl::StrSplit(text, absl::ByAnyChar(",\n"), absl::SkipWhitespace())) {
    items.emplace_back(absl::StripAsciiWhitespace(piece));
  }
  return items;
}

Result<bool> Config::GetBool(std::string_view key, bool fallback) const {
  const auto text = Find(key);
  if (!text) return fallback;
  const std::string word = absl::AsciiStrToLower(*text);
  if (word != "true" && word != "false") return Malformed(key, *text, "true or false");
  return word == "true";
}

Result<double> Config::GetDouble(std::string_view key, double fallback) const {
  const auto text = Find(key);
  if (!text) return fallback;
  std::string digits = absl::AsciiStrToLower(*text);
  // Java's float literals, as in hdfs-default.xml's 0.999f.
  if (digits.ends_with('f') || digits.ends_with('d')) digits.pop_back();
  double value = 0;
  if (!absl::SimpleAtod(digits, &value) || !std::isfinite(value)) {
    return Malformed(key, *text, "a number");
  }
  return value;
}

Result<std::int64_t> Config::GetInt(std::string_view key, std::int64_t fallback, std::int64_t min,
                                    std::int64_t max) const {
  const auto text = Find(key);
  if (!text) return fallback;
  const bool hexadecimal = text->starts_with("0x") || text->starts_with("0X");
  const auto value = hexadecimal ? ParseInteger<std::int64_t>(text->substr(2), 16)
                                 : ParseInteger<std::int64_t>(*text);
  if (!value || *value < min || *value > max) {
    return Malformed(key, *text,
                     max == INT64_MAX ? fmt::format("a whole number of at least {}", min)
                                      : fmt::format("a whole number from {} to {}", min, max));
  }
  return *value;
}

Result<std::uint64_t> Config::GetBytes(std::string_view key, std::uint64_t fallback) const {
  const auto text = Find(key);
  if (!text) return fallback;
  const auto count = ParseByteCount(*text);
  if (!count) return Malformed(key, *text, "a size such as 4096, 64k or 128m");
  return *count;
}

Result<std::chrono::milliseconds> Config::GetDuration(std::string_view key,
                                                      std::chrono::milliseconds fallback,
                                                      std::chrono::milliseconds unit) const {
  using namespace std::chrono_literals;
  const auto text = Find(key);
  if (!text) return fallback;
  const std::array<std::pair<std::string_view, std::chrono::nanoseconds>, 8> units = {{
      {"", unit},
      {"ns", 1ns},
      {"us", 1us},
      {"ms", 1ms},
      {"s", 1s},
      {"m", 1min},
      {"h", 1h},
      {"d", 24h},
  }};
  const std::size_t digits = std::min(text->find_first_not_of("0123456789"), text->size());
  const auto count = ParseInteger<std::int64_t>(text->substr(0, digits));
  const std::string suffix = absl::AsciiStrToLower(text->substr(digits));
  // "For ever" is written as a huge number; a century can still be added to a clock.
  constexpr std::chrono::nanoseconds kLongest = std::chrono::years(100);
  for (const auto& [name, length] : units) {
    if (!count || suffix != name) continue;
    return std::chrono::ceil<std::chrono::milliseconds>(std::min(*count, kLongest / length) *
                                                        length);
  }
  return Malformed(key, *text, "a time such as 500ms, 3s or 10m");
}

}  // namespace weft
