#include "namenode/namespace/acl.h"

#include <algorithm>

#include "common/bytes.h"

namespace weft::namenode {
namespace {

using hadoop::AclEntry;

constexpr std::uint32_t kRwx = 07;
// A packed entry: a byte of scope, type and access; two of the name's length; the name.
constexpr std::size_t kPackedHeadBytes = 3;

struct PackedRule {
  AclEntry::Scope scope;
  AclEntry::Type type;
  std::string_view name;
  std::uint32_t access;
};

void PackRule(const AclRule& rule, std::string& packed) {
  packed += static_cast<char>((rule.scope * 32U) + (rule.type * 8U) + rule.access);
  AppendBigEndian(static_cast<std::uint16_t>(rule.name.size()), packed);
  packed += rule.name;
}

std::optional<PackedRule> TakeRule(std::string_view& packed) {
  if (packed.size() < kPackedHeadBytes) return std::nullopt;
  const ByteView head = AsBytes(packed);
  const PackedRule rule{
      .scope = static_cast<AclEntry::Scope>(head[0] / 32 % 2),
      .type = static_cast<AclEntry::Type>(head[0] / 8 % 4),
      .name = packed.substr(kPackedHeadBytes, LoadBigEndian<std::uint16_t>(&head[1])),
      .access = head[0] & kRwx};
  packed.remove_prefix(kPackedHeadBytes + rule.name.size());
  return rule;
}

bool HasAccessMask(const AclRules& acl) {
  return std::ranges::any_of(acl, [](const AclRule& rule) {
    return rule.scope == AclEntry::ACCESS && rule.type == AclEntry::MASK;
  });
}

// Where in the mode an entry's bits lie, if they do.
std::optional<unsigned> ShiftInMode(const AclRule& rule, bool has_mask) {
  if (rule.scope == AclEntry::DEFAULT || !rule.name.empty()) return std::nullopt;
  if (rule.type == AclEntry::USER) return 6;
  if (rule.type == AclEntry::OTHER) return 0;
  if (rule.type == AclEntry::MASK || !has_mask) return 3;
  return std::nullopt;
}

}  // namespace

AclRules StoredAcl(const proto::Inode& inode) {
  AclRules acl;
  std::string_view packed = inode.acl();
  while (const auto rule = TakeRule(packed)) {
    acl.push_back({rule->scope, rule->type, std::string(rule->name), rule->access});
  }
  return acl;
}

AclRules WholeAcl(const proto::Inode& inode) {
  AclRules acl = StoredAcl(inode);
  const bool has_mask = !acl.empty() && acl.front().scope == AclEntry::ACCESS;
  for (const auto type :
       {AclEntry::USER, has_mask ? AclEntry::MASK : AclEntry::GROUP, AclEntry::OTHER}) {
    AclRule& rule = acl.emplace_back(AclRule{.type = type});
    rule.access = (inode.mode() >> *ShiftInMode(rule, has_mask)) & kRwx;
  }
  std::ranges::sort(acl, {}, &AclRule::key);
  return acl;
}

void StoreAcl(const AclRules& acl, proto::Inode& inode) {
  const bool has_mask = HasAccessMask(acl);
  std::uint32_t mode = inode.mode() & kStickyBit;
  std::string packed;
  for (const AclRule& rule : acl) {
    if (const auto shift = ShiftInMode(rule, has_mask)) {
      mode |= rule.access << *shift;
    } else {
      PackRule(rule, packed);
    }
  }
  inode.set_mode(mode);
  inode.clear_acl();
  if (!packed.empty()) inode.set_acl(std::move(packed));
}

void AppendToWire(const AclRules& acl, google::protobuf::RepeatedPtrField<AclEntry>& entries) {
  for (const AclRule& rule : acl) {
    AclEntry& entry = *entries.Add();
    entry.set_scope(rule.scope);
    entry.set_type(rule.type);
    entry.set_permissions(rule.access);
    if (!rule.name.empty()) entry.set_name(rule.name);
  }
}

std::optional<bool> AclGrants(const proto::Inode& inode, const Caller& caller,
                              std::uint32_t access) {
  const auto implies = [access](std::uint32_t bits) { return (bits & access) == access; };
  const std::uint32_t mask = inode.mode() >> 3U;
  std::optional<bool> verdict;
  bool in_a_group = false;
  std::string_view packed = inode.acl();
  for (auto rule = TakeRule(packed); rule && rule->scope == AclEntry::ACCESS;
       rule = TakeRule(packed)) {
    const bool enough = implies(rule->access & mask);
    if (rule->type == AclEntry::USER) {
      if (rule->name == caller.user) return enough;
    } else if (caller.InGroup(rule->name.empty() ? inode.group() : rule->name)) {
      // One entry must grant it all: those of several groups do not add up.
      if (enough) return true;
      in_a_group = true;
    }
    verdict = !in_a_group && implies(inode.mode());
  }
  return verdict;
}

void SetFirstPermissions(const Settings& settings, const proto::Inode& parent, const NewMode& mode,
                         proto::Inode& inode) {
  inode.set_mode(mode.masked & kModeBits);
  if (!parent.has_acl()) return;
  AclRules defaults = StoredAcl(parent);
  std::erase_if(defaults, [](const AclRule& rule) { return rule.scope == AclEntry::ACCESS; });
  if (defaults.empty()) return;
  if (settings.default_acls_override_umask && mode.unmasked) inode.set_mode(*mode.unmasked);

  AclRules acl = defaults;
  for (AclRule& rule : acl) rule.scope = AclEntry::ACCESS;
  const bool has_mask = HasAccessMask(acl);
  for (AclRule& rule : acl) {
    if (const auto shift = ShiftInMode(rule, has_mask)) rule.access &= inode.mode() >> *shift;
  }
  if (inode.has_directory()) acl.insert(acl.end(), defaults.begin(), defaults.end());
  StoreAcl(acl, inode);
}

}  // namespace weft::namenode
