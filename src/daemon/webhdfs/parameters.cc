#include "daemon/webhdfs/parameters.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "common/text.h"

namespace weft::webhdfs {
namespace {

constexpr std::uint16_t kDefaultFileMode = 0644;
constexpr std::uint16_t kModeBitsOfNewFile = 0777;
constexpr std::uint16_t kHighestMode = 01777;
// Each distinct one is remembered for a while, with its groups.
constexpr std::size_t kMaxWebUserBytes = 256;

Result<std::optional<std::int64_t>> NumberIn(std::string_view name, const std::string& text,
                                             int radix, std::int64_t least, std::int64_t most) {
  if (text.empty() || text == "null") return std::nullopt;
  const auto number = ParseInteger<std::int64_t>(text, radix);
  if (number && *number >= least && *number <= most) return number;
  return Parameters::Invalid(
      name, radix == 8
                ? fmt::format("{} is not an octal number from {:o} to {:o}", text, least, most)
                : fmt::format("{} is not a number from {} to {}", text, least, most));
}

Result<std::string> UserNamedBy(const Parameters& parameters, std::string_view name) {
  std::string user = parameters.Text(name);
  const auto is_odd = [](unsigned char c) { return c <= ' ' || c == '/' || c == ':' || c == 0x7F; };
  if (user.size() <= kMaxWebUserBytes && std::ranges::none_of(user, is_odd)) return user;
  return Parameters::Invalid(
      name, fmt::format("a user's name has up to {} bytes, and no space, control character, / or :",
                        kMaxWebUserBytes));
}

}  // namespace

Parameters::Parameters(const wire::HttpTarget& target) : path_(target.path.substr(kPrefix.size())) {
  if (path_.empty()) path_.push_back('/');
  const auto add = [this](const std::string& name, const std::string& value) {
    if (!value.empty()) values_.emplace_back(absl::AsciiStrToLower(name), value);
  };
  for (const auto& [name, value] : target.query) add(name, value);
  for (const auto& [name, value] : target.repeats) add(name, value);
  op_ = absl::AsciiStrToUpper(Text("op"));
}

Result<void> Parameters::CheckPathIsPlain() const {
  const std::string closed = path_.ends_with('/') ? path_ : path_ + '/';
  for (const std::string_view part : {"//", "/./", "/../", ":"}) {
    if (closed.find(part) == std::string::npos) continue;
    return Fail(Code::kInvalidPath, "Invalid path name {}: it holds {}", path_, part);
  }
  return {};
}

std::string Parameters::Text(std::string_view name) const {
  const auto found = std::ranges::find(values_, name, &decltype(values_)::value_type::first);
  return found == values_.end() ? "" : found->second;
}

std::vector<std::string> Parameters::All(std::string_view name) const {
  std::vector<std::string> all;
  for (const auto& [key, value] : values_) {
    if (key == name) all.push_back(value);
  }
  return all;
}

Result<std::string> Parameters::Required(std::string_view name) const {
  std::string value = Text(name);
  if (value.empty()) return Missing(name);
  return value;
}

Error Parameters::Missing(std::string_view name) const {
  return Fail(Code::kPrecondition, "Required param {} for op: {} is null or empty", name, op_);
}

Error Parameters::Invalid(std::string_view name, std::string_view why) {
  return Fail(Code::kPrecondition, "Invalid value for webhdfs parameter \"{}\": {}", name, why);
}

Result<bool> Parameters::Flag(std::string_view name, bool otherwise) const {
  const std::string value = absl::AsciiStrToLower(Text(name));
  if (value.empty()) return otherwise;
  if (value == "true" || value == "false") return value == "true";
  return Invalid(name, Text(name) + " is neither true nor false");
}

Result<std::optional<std::int64_t>> Parameters::Number(std::string_view name, std::int64_t least,
                                                       std::int64_t most) const {
  return NumberIn(name, Text(name), 10, least, most);
}

Result<std::optional<std::uint16_t>> Parameters::Mode(std::string_view name) const {
  ASSIGN_OR_RETURN(const auto mode, NumberIn(name, Text(name), 8, 0, kHighestMode));
  if (!mode) return std::nullopt;
  return static_cast<std::uint16_t>(*mode);
}

Result<std::vector<std::string>> Parameters::Words(
    std::string_view name, std::initializer_list<std::string_view> known) const {
  const std::string text = absl::AsciiStrToUpper(Text(name));
  std::vector<std::string> words = absl::StrSplit(text, ',', absl::SkipWhitespace());
  for (std::string& word : words) {
    absl::StripAsciiWhitespace(&word);
    if (std::ranges::find(known, word) != known.end()) continue;
    return Invalid(name, fmt::format("{} is not one of {}", word, fmt::join(known, ", ")));
  }
  return words;
}

Result<Identity> Parameters::Who(const std::string& static_user) const {
  ASSIGN_OR_RETURN(std::string user, UserNamedBy(*this, "user.name"));
  ASSIGN_OR_RETURN(std::string other, UserNamedBy(*this, "doas"));
  if (user.empty()) user = static_user;
  if (other.empty() || other == user) return Identity{.user = std::move(user), .real_user = {}};
  return Identity{.user = std::move(other), .real_user = std::move(user)};
}

Result<Creation> Creation::From(const Parameters& parameters) {
  Creation to;
  ASSIGN_OR_RETURN(const auto mode, parameters.Mode("permission"));
  ASSIGN_OR_RETURN(const auto unmasked_mode, parameters.Mode("unmaskedpermission"));
  to.mode = mode.value_or(kDefaultFileMode) & kModeBitsOfNewFile;
  to.unmasked_mode = unmasked_mode.value_or(to.mode) & kModeBitsOfNewFile;
  ASSIGN_OR_RETURN(to.overwrite, parameters.Flag("overwrite"));
  ASSIGN_OR_RETURN(to.create_parents, parameters.Flag("createparent", true));
  ASSIGN_OR_RETURN(to.replication, parameters.Number("replication", 1, INT16_MAX));
  ASSIGN_OR_RETURN(to.block_bytes, parameters.Number("blocksize", 1));
  ASSIGN_OR_RETURN(
      const auto flags,
      parameters.Words("createflag", {"CREATE", "OVERWRITE", "APPEND", "SYNC_BLOCK", "LAZY_PERSIST",
                                      "NEW_BLOCK", "NO_LOCAL_WRITE", "SHOULD_REPLICATE",
                                      "IGNORE_CLIENT_LOCALITY", "NO_LOCAL_RACK"}));
  const auto has = [&flags](std::string_view flag) { return std::ranges::count(flags, flag) > 0; };
  to.overwrite = to.overwrite || has("OVERWRITE");
  to.must_exist = !flags.empty() && !has("CREATE");
  to.replicate = has("SHOULD_REPLICATE");
  return to;
}

Result<ByteRange> ByteRange::From(const Parameters& parameters) {
  ASSIGN_OR_RETURN(const auto offset, parameters.Number("offset", 0));
  ASSIGN_OR_RETURN(const auto length, parameters.Number("length", 0));
  return ByteRange{.offset = static_cast<std::uint64_t>(offset.value_or(0)),
                   .length = static_cast<std::uint64_t>(length.value_or(INT64_MAX))};
}

}  // namespace weft::webhdfs
