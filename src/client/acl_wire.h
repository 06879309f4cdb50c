#pragma once

#include "hadoop/acl.pb.h"
#include "weft/acls.h"

namespace weft::client {

hadoop::AclEntry AclEntryToWire(const AclEntry& entry);
AclEntry AclEntryFromWire(const hadoop::AclEntry& message);

/// Puts back the entries that a NameNode keeps in the mode.
Acl AclFromWire(const hadoop::AclStatus& status);

}  // namespace weft::client
