#include "weft/acls.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <span>

#include "client/attribute_operations.h"

namespace weft {
namespace {

constexpr auto kAclTypeNames = std::to_array<std::string_view>({"user", "group", "mask", "other"});
constexpr auto kAclPermissionTexts =
    std::to_array<std::string_view>({"---", "--x", "-w-", "-wx", "r--", "r-x", "rw-", "rwx"});

std::optional<std::uint8_t> IndexAmong(std::span<const std::string_view> names,
                                       std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<std::uint8_t>(found - names.begin());
}

Result<AclEntry> ParseAclEntry(const std::string& text, bool with_permissions) {
  std::vector<std::string> all = absl::StrSplit(text, ':');
  while (!all.empty() && all.back().empty()) all.pop_back();
  const bool is_default = !all.empty() && all.front() == "default";
  const std::span<const std::string> fields = std::span(all).subspan(is_default ? 1 : 0);
  const Error malformed = Fail(Code::kInvalidArgument, "Invalid <aclSpec> : {}", text);
  if (fields.empty()) return malformed;

  const auto type = IndexAmong(kAclTypeNames, absl::AsciiStrToLower(fields[0]));
  if (!type) return Fail(Code::kInvalidArgument, "Invalid type of acl in <aclSpec> :{}", text);
  if (with_permissions ? fields.size() != 3 : fields.size() > 2) return malformed;
  const auto permissions = IndexAmong(kAclPermissionTexts, with_permissions ? fields[2] : "---");
  if (!permissions) {
    return Fail(Code::kInvalidArgument, "Invalid permission in <aclSpec> : {}", text);
  }
  return AclEntry{.scope = is_default ? AclEntry::Scope::kDefault : AclEntry::Scope::kAccess,
                  .type = static_cast<AclEntry::Type>(*type),
                  .name = fields.size() > 1 ? fields[1] : "",
                  .permissions = *permissions};
}

}  // namespace

std::string AclEntry::ToString() const {
  return fmt::format("{}{}:{}:{}", scope == Scope::kDefault ? "default:" : "",
                     kAclTypeNames.at(static_cast<std::size_t>(type)), name,
                     kAclPermissionTexts[permissions & 07U]);
}

Acl Acl::OfMode(const FileStatus& status) {
  const auto entry = [&status](AclEntry::Type type, unsigned shift) {
    return AclEntry{.type = type,
                    .permissions = static_cast<std::uint8_t>((status.mode >> shift) & 07U)};
  };
  using enum AclEntry::Type;
  return {.owner = status.owner,
          .group = status.group,
          .sticky = (status.mode & S_ISVTX) != 0,
          .entries = {entry(kUser, 6), entry(kGroup, 3), entry(kOther, 0)}};
}

std::uint8_t Acl::EffectivePermissions(const AclEntry& entry) const {
  if (entry.name.empty() && entry.type != AclEntry::Type::kGroup) return entry.permissions;
  const auto mask = std::ranges::find_if(entries, [&entry](const AclEntry& other) {
    return other.scope == entry.scope && other.type == AclEntry::Type::kMask;
  });
  return mask == entries.end() ? entry.permissions : entry.permissions & mask->permissions;
}

Result<AclChange> AclChange::Parse(Kind kind, std::string_view entries) {
  AclChange change{.kind = kind};
  const std::vector<std::string> texts =
      absl::StrSplit(std::string(entries), ',', absl::SkipEmpty());
  for (const std::string& text : texts) {
    ASSIGN_OR_RETURN(AclEntry entry, ParseAclEntry(text, kind != Kind::kRemoveEntries));
    change.entries.push_back(std::move(entry));
  }
  return change;
}

Result<Acl> Acls::Get(std::string_view path) const {
  return client::Perform<client::GetAclOperation>(*SessionOf(fs_), path);
}

Result<void> Acls::Change(std::string_view path, const AclChange& change) const {
  return client::Perform<client::ChangeAclOperation>(*SessionOf(fs_), path, change);
}

}  // namespace weft
