#include <absl/strings/ascii.h>

#include <algorithm>
#include <boost/json.hpp>

#include "common/text.h"
#include "namenode/blocks/admin/host_entry.h"

namespace weft::namenode {
namespace {

namespace json = boost::json;

constexpr std::string_view kJsonSpace = " \t\r\n";

Result<std::string> RequireString(const json::value& value) {
  if (!value.is_string()) return Fail(Code::kInvalidArgument, "it must be a string");
  std::string text(value.get_string());
  absl::StripAsciiWhitespace(&text);
  return text;
}

// Hadoop takes a number in quotes too.
Result<std::int64_t> JsonNumber(const json::value& value, std::int64_t max) {
  const std::string digits =
      value.is_string() ? std::string(value.get_string()) : json::serialize(value);
  const auto number = ParseInteger<std::int64_t>(digits);
  if (number && *number >= 0 && *number <= max) return *number;
  return Fail(Code::kInvalidArgument, "it must be a whole number from 0 to {}", max);
}

Result<HostEntry::Wish> JsonWish(const json::value& value) {
  ASSIGN_OR_RETURN(const std::string given, RequireString(value));
  const std::string state = absl::AsciiStrToUpper(given);
  if (state == "NORMAL") return HostEntry::Wish::kServe;
  if (state == "DECOMMISSIONED") return HostEntry::Wish::kDecommission;
  if (state == "IN_MAINTENANCE") return HostEntry::Wish::kMaintain;
  return Fail(Code::kInvalidArgument, "it must be NORMAL, DECOMMISSIONED or IN_MAINTENANCE");
}

// Hadoop's own writer gives null for what is not set.
Result<void> TakeJsonField(const std::string& name, const json::value& value, HostEntry& entry) {
  if (value.is_null()) return {};
  if (name == "hostname") {
    ASSIGN_OR_RETURN(const std::string host, RequireString(value));
    ASSIGN_OR_RETURN(const Address address, ParseHostAddress(host));
    if (address.port != 0) return Fail(Code::kInvalidArgument, "the port belongs in \"port\"");
    entry.address.host = address.host;
  } else if (name == "port") {
    ASSIGN_OR_RETURN(entry.address.port, JsonNumber(value, UINT16_MAX));
  } else if (name == "adminstate") {
    ASSIGN_OR_RETURN(entry.wish, JsonWish(value));
  } else if (name == "maintenanceexpiretimeinms") {
    ASSIGN_OR_RETURN(entry.maintenance_end_unix_ms, JsonNumber(value, INT64_MAX));
  } else if (name == "upgradedomain") {
    constexpr std::size_t kLongestDomain = 255;  // It goes with every block location.
    ASSIGN_OR_RETURN(entry.upgrade_domain, RequireString(value));
    if (entry.upgrade_domain.size() > kLongestDomain ||
        Printable(entry.upgrade_domain) != entry.upgrade_domain) {
      return Fail(Code::kInvalidArgument, "it must be one line of at most {} bytes",
                  kLongestDomain);
    }
  } else {
    return Fail(Code::kInvalidArgument,
                "the fields are hostName, port, adminState, maintenanceExpireTimeInMS and "
                "upgradeDomain");
  }
  return {};
}

Result<HostEntry> JsonEntry(const json::value& value) {
  constexpr std::size_t kLongestQuoted = 60;
  if (!value.is_object()) return Fail(Code::kInvalidArgument, "a host must be a JSON object");
  HostEntry entry;
  for (const json::key_value_pair& field : value.get_object()) {
    const std::string name(field.key());
    const Result<void> taken = TakeJsonField(absl::AsciiStrToLower(name), field.value(), entry);
    if (!taken) return taken.error().While('"' + Printable(name.substr(0, kLongestQuoted)) + '"');
  }
  if (entry.address.host.empty()) return Fail(Code::kInvalidArgument, "a host has no hostName");
  // Seconds, or a duration, would quietly pass for a maintenance that ended by 1973.
  constexpr std::int64_t kEarliestExpiry = 100'000'000'000;
  if (entry.wish == HostEntry::Wish::kMaintain && entry.maintenance_end_unix_ms > 0 &&
      entry.maintenance_end_unix_ms < kEarliestExpiry) {
    return Fail(Code::kInvalidArgument,
                "maintenanceExpireTimeInMS must be milliseconds since 1970, not {}",
                entry.maintenance_end_unix_ms);
  }
  return entry;
}

// Takes values off a text one by one, since the library does not say where an element was.
class JsonCursor {
 public:
  explicit JsonCursor(std::string_view text) : rest_(text) {}

  /// False at the end of the text.
  bool Skip(std::string_view letters) {
    Advance(std::min(rest_.find_first_not_of(letters), rest_.size()));
    return !rest_.empty();
  }

  Result<json::value> Take() {
    json::stream_parser parser;
    json::error_code error;
    Advance(parser.write_some(rest_.data(), rest_.size(), error));
    if (!error && !parser.done()) parser.finish(error);
    if (!error) return parser.release();
    return Fail(Code::kInvalidArgument, "line {}: not JSON: {}", line_, error.message());
  }

  char next() const { return rest_.front(); }
  int line() const { return line_; }

 private:
  void Advance(std::size_t bytes) {
    line_ += static_cast<int>(std::ranges::count(rest_.substr(0, bytes), '\n'));
    rest_.remove_prefix(bytes);
  }

  std::string_view rest_;
  int line_ = 1;
};

Result<void> CheckLoneArray(JsonCursor cursor) {
  RETURN_IF_ERROR(cursor.Take());
  if (!cursor.Skip(kJsonSpace)) return {};
  return Fail(Code::kInvalidArgument, "line {}: there is more after the array", cursor.line());
}

}  // namespace

Result<std::vector<HostEntry>> ParseJsonHosts(std::string_view text) {
  JsonCursor cursor(text);
  std::string between(kJsonSpace);
  if (cursor.Skip(between) && cursor.next() == '[') {
    RETURN_IF_ERROR(CheckLoneArray(cursor));
    between += "[,]";
  }
  std::vector<HostEntry> entries;
  while (cursor.Skip(between)) {
    const int line = cursor.line();
    ASSIGN_OR_RETURN(const json::value value, cursor.Take());
    Result<HostEntry> entry = JsonEntry(value);
    if (!entry) return entry.error().While(fmt::format("line {}", line));
    entry->line = line;
    entries.push_back(*std::move(entry));
  }
  return entries;
}

}  // namespace weft::namenode
