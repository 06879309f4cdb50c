#pragma once

#include "hadoop/acl.pb.h"
#include "namenode/namespace/edit.h"

namespace weft::namenode::ops {

Result<hadoop::Empty> SetAcl(const hadoop::AclRequest& request, Edit& edit);
Result<hadoop::Empty> ModifyAclEntries(const hadoop::AclRequest& request, Edit& edit);
Result<hadoop::Empty> RemoveAclEntries(const hadoop::AclRequest& request, Edit& edit);
Result<hadoop::Empty> RemoveDefaultAcl(const hadoop::PathRequest& request, Edit& edit);
Result<hadoop::Empty> RemoveAcl(const hadoop::PathRequest& request, Edit& edit);
Result<hadoop::GetAclStatusResponse> GetAclStatus(const hadoop::PathRequest& request, View& view);

}  // namespace weft::namenode::ops
