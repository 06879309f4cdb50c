#pragma once

#include "common/result.h"
#include "namenode/namespace/acl.h"

// What the ACL calls make of a whole ACL, given the entries that a client sent. Missing base
// entries of a default ACL are copied from the access ACL, and the mask of a scope that changes is
// worked out unless it is given. Refusals are kInvalidAcl.
namespace weft::namenode {

Result<AclRules> AclFromWire(const google::protobuf::RepeatedPtrField<hadoop::AclEntry>& entries);

/// Each scope that `spec` has is replaced whole. An empty one leaves what the mode can hold.
Result<AclRules> ReplaceAclRules(AclRules acl, const AclRules& spec);
Result<AclRules> MergeAclRules(AclRules acl, const AclRules& spec);
Result<AclRules> RemoveAclRules(AclRules acl, const AclRules& spec);

}  // namespace weft::namenode
