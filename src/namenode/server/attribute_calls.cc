#include "namenode/namespace/ops/acls.h"
#include "namenode/namespace/ops/xattrs.h"
#include "namenode/server/method_table.h"

namespace weft::namenode {

void AddAttributeCalls(MethodTable& table) {
  table.Add("setAcl", ops::SetAcl);
  table.Add("modifyAclEntries", ops::ModifyAclEntries);
  table.Add("removeAclEntries", ops::RemoveAclEntries);
  table.Add("removeDefaultAcl", ops::RemoveDefaultAcl);
  table.Add("removeAcl", ops::RemoveAcl);
  table.Add("getAclStatus", ops::GetAclStatus);
  table.Add("setXAttr", ops::SetXAttr);
  table.Add("removeXAttr", ops::RemoveXAttr);
  table.Add("getXAttrs", ops::GetXAttrs);
  table.Add("listXAttrs", ops::ListXAttrs);
}

}  // namespace weft::namenode
