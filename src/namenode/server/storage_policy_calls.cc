#include "namenode/namespace/ops/storage_policy.h"
#include "namenode/server/method_table.h"

namespace weft::namenode {

void AddStoragePolicyCalls(MethodTable& table) {
  table.Add("getStoragePolicies", ops::GetStoragePolicies);
  table.Add("getStoragePolicy", ops::GetStoragePolicy);
  table.Add("setStoragePolicy", ops::SetStoragePolicy);
  table.Add("unsetStoragePolicy", ops::UnsetStoragePolicy);
  table.Add("satisfyStoragePolicy", ops::SatisfyStoragePolicy);
}

}  // namespace weft::namenode
