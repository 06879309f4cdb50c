#include "hadoop/acl.pb.h"
#include "hadoop/storage_policy.pb.h"
#include "hadoop/xattr.pb.h"
#include "namenode/audit/command_table.h"

namespace weft::namenode {

void AuditAttributes(CommandTable& table) {
  constexpr auto kShown = AuditTerms::Shown::kSource;
  for (const char* method : {"setAcl", "modifyAclEntries", "removeAclEntries"}) {
    table.AddOnPath<hadoop::AclRequest>(method, method, kShown);
  }
  for (const char* method :
       {"removeAcl", "removeDefaultAcl", "unsetStoragePolicy", "satisfyStoragePolicy"}) {
    table.AddOnPath(method, method, kShown);
  }
  table.AddOnPath<hadoop::SetStoragePolicyRequest>("setStoragePolicy", "setStoragePolicy", kShown);
  table.AddOnPath<hadoop::SetXAttrRequest>("setXAttr", "setXAttr", kShown);
  table.AddOnPath<hadoop::RemoveXAttrRequest>("removeXAttr", "removeXAttr", kShown);
  table.AddOnPath<hadoop::GetXAttrsRequest>("getXAttrs", "getXAttrs");
  table.AddOnPath("listXAttrs", "listXAttrs");
  table.AddOnPath("getAclStatus", "getAclStatus");
}

}  // namespace weft::namenode
