#include "client/acl_wire.h"

#include <algorithm>

namespace weft::client {

hadoop::AclEntry AclEntryToWire(const AclEntry& entry) {
  hadoop::AclEntry message;
  message.set_scope(static_cast<hadoop::AclEntry::Scope>(entry.scope));
  message.set_type(static_cast<hadoop::AclEntry::Type>(entry.type));
  message.set_permissions(entry.permissions & 07U);
  if (!entry.name.empty()) message.set_name(entry.name);
  return message;
}

AclEntry AclEntryFromWire(const hadoop::AclEntry& message) {
  return {.scope = static_cast<AclEntry::Scope>(message.scope()),
          .type = static_cast<AclEntry::Type>(message.type()),
          .name = message.name(),
          .permissions = static_cast<std::uint8_t>(message.permissions() & 07U)};
}

Acl AclFromWire(const hadoop::AclStatus& status) {
  Acl acl = Acl::OfMode({.mode = static_cast<std::uint16_t>(status.permission().perm()),
                         .owner = status.owner(),
                         .group = status.group()});
  acl.sticky = status.sticky();
  if (std::ranges::count(status.entries(), hadoop::AclEntry::ACCESS, &hadoop::AclEntry::scope) >
      0) {
    acl.entries[1].type = AclEntry::Type::kMask;
  }
  std::ranges::transform(status.entries(), std::back_inserter(acl.entries), AclEntryFromWire);
  std::ranges::stable_sort(
      acl.entries, {}, [](const AclEntry& entry) { return std::pair(entry.scope, entry.type); });
  return acl;
}

}  // namespace weft::client
