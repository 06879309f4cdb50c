#include "namenode/namespace/acl_changes.h"

#include <algorithm>
#include <array>

#include "namenode/namespace/mode_text.h"
#include "namenode/namespace/permissions.h"

namespace weft::namenode {
namespace {

using hadoop::AclEntry;

constexpr std::ptrdiff_t kMaxRulesInScope = 32;
constexpr std::array kAclScopes = {AclEntry::ACCESS, AclEntry::DEFAULT};
constexpr std::array kBaseRuleTypes = {AclEntry::USER, AclEntry::GROUP, AclEntry::OTHER};

bool IsMask(const AclRule& rule) { return rule.type == AclEntry::MASK; }

std::ptrdiff_t CountInScope(const AclRules& acl, AclEntry::Scope scope) {
  return std::ranges::count(acl, scope, &AclRule::scope);
}

// Of several with the key, the one that Java's binary search meets first.
const AclRule* FindRule(const AclRules& acl, const AclRule& wanted) {
  for (std::size_t low = 0, end = acl.size(); low < end;) {
    const std::size_t middle = (low + end - 1) / 2;
    if (acl[middle].key() == wanted.key()) return &acl[middle];
    if (acl[middle].key() < wanted.key()) {
      low = middle + 1;
    } else {
      end = middle;
    }
  }
  return nullptr;
}

void SortRules(AclRules& acl) { std::ranges::stable_sort(acl, {}, &AclRule::key); }

Result<void> CheckAclSize(const AclRules& acl) {
  for (const auto scope : kAclScopes) {
    if (const auto count = CountInScope(acl, scope); count > kMaxRulesInScope) {
      return Fail(Code::kInvalidAcl,
                  "Invalid ACL: ACL has {} {} entries, which exceeds maximum of {}.", count,
                  scope == AclEntry::ACCESS ? "access" : "default", kMaxRulesInScope);
    }
  }
  return {};
}

Result<void> CheckWholeAcl(const AclRules& acl) {
  if (std::ranges::adjacent_find(acl, {}, &AclRule::key) != acl.end()) {
    return Fail(Code::kInvalidAcl, "Invalid ACL: multiple entries with same scope, type and name.");
  }
  for (const AclRule& rule : acl) {
    if (rule.name.empty() || rule.type == AclEntry::USER || rule.type == AclEntry::GROUP) continue;
    return Fail(Code::kInvalidAcl, "Invalid ACL: this entry type must not have a name: {}{}:{}:{}.",
                rule.scope == AclEntry::DEFAULT ? "default:" : "", IsMask(rule) ? "mask" : "other",
                rule.name, ModeText(rule.access).substr(6));
  }
  RETURN_IF_ERROR(CheckAclSize(acl));
  // A default ACL has been given these from the access ACL.
  for (const auto type : kBaseRuleTypes) {
    if (FindRule(acl, {.type = type}) != nullptr) continue;
    return Fail(Code::kInvalidAcl, "Invalid ACL: the user, group and other entries are required.");
  }
  return {};
}

void FillInDefaults(AclRules& acl) {
  if (CountInScope(acl, AclEntry::DEFAULT) == 0) return;
  for (const auto type : kBaseRuleTypes) {
    SortRules(acl);
    const AclRule* access = FindRule(acl, {.type = type});
    if (access == nullptr || FindRule(acl, {AclEntry::DEFAULT, type}) != nullptr) continue;
    acl.push_back({.scope = AclEntry::DEFAULT, .type = type, .access = access->access});
  }
}

// `masks` has those that were kept or given, and `touched` each entry that was given or removed.
Result<void> AddMask(AclEntry::Scope scope, const AclRules& masks, const AclRules& touched,
                     AclRules& acl) {
  if (CountInScope(acl, scope) == 0) return {};
  const AclRule* mask = nullptr;
  for (const AclRule& rule : masks) {
    if (rule.scope == scope) mask = &rule;
  }
  AclRule sum{.scope = scope, .type = AclEntry::MASK};
  bool needed = false;
  for (const AclRule& rule : acl) {
    if (rule.scope != scope) continue;
    if (rule.type == AclEntry::GROUP || !rule.name.empty()) sum.access |= rule.access;
    needed = needed || !rule.name.empty();
  }
  const bool mask_touched = std::ranges::any_of(
      touched, [scope](const AclRule& rule) { return rule.scope == scope && IsMask(rule); });
  if (mask == nullptr && needed && mask_touched) {
    return Fail(Code::kInvalidAcl, "Invalid ACL: mask is required and cannot be deleted.");
  }
  if (mask != nullptr && (mask_touched || CountInScope(touched, scope) == 0)) {
    acl.push_back(*mask);
  } else if (needed || mask != nullptr) {
    acl.push_back(sum);
  }
  return {};
}

Result<AclRules> CompleteAcl(AclRules acl, const AclRules& touched) {
  AclRules masks;
  std::ranges::copy_if(acl, std::back_inserter(masks), IsMask);
  std::erase_if(acl, IsMask);
  FillInDefaults(acl);
  for (const auto scope : kAclScopes) RETURN_IF_ERROR(AddMask(scope, masks, touched, acl));
  SortRules(acl);
  RETURN_IF_ERROR(CheckWholeAcl(acl));
  return acl;
}

}  // namespace

Result<AclRules> AclFromWire(const google::protobuf::RepeatedPtrField<AclEntry>& entries) {
  AclRules spec;
  for (const AclEntry& entry : entries) {
    if (entry.permissions() > (kRead | kWrite | kExecute)) {
      return Fail(Code::kInvalidAcl, "Invalid ACL: {} is no set of the bits rwx.",
                  entry.permissions());
    }
    RETURN_IF_ERROR(CheckNameLength("ACL entry's", entry.name()));
    spec.push_back({entry.scope(), entry.type(), entry.name(), entry.permissions()});
  }
  RETURN_IF_ERROR(CheckAclSize(spec));
  SortRules(spec);
  return spec;
}

Result<AclRules> ReplaceAclRules(AclRules acl, const AclRules& spec) {
  std::erase_if(acl, [&](const AclRule& rule) {
    if (!spec.empty()) return CountInScope(spec, rule.scope) > 0;
    return rule.scope == AclEntry::DEFAULT || IsMask(rule) || !rule.name.empty();
  });
  acl.insert(acl.end(), spec.begin(), spec.end());
  return CompleteAcl(std::move(acl), spec);
}

Result<AclRules> MergeAclRules(AclRules acl, const AclRules& spec) {
  AclRules added;
  std::ranges::copy_if(spec, std::back_inserter(added),
                       [&](const AclRule& rule) { return FindRule(acl, rule) == nullptr; });
  for (AclRule& rule : acl) {
    if (const AclRule* given = FindRule(spec, rule)) rule.access = given->access;
  }
  acl.insert(acl.end(), added.begin(), added.end());
  return CompleteAcl(std::move(acl), spec);
}

Result<AclRules> RemoveAclRules(AclRules acl, const AclRules& spec) {
  AclRules removed;
  AclRules kept;
  for (AclRule& rule : acl) (FindRule(spec, rule) ? removed : kept).push_back(std::move(rule));
  return CompleteAcl(std::move(kept), removed);
}

}  // namespace weft::namenode
