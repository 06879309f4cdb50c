#include "namenode/namespace/ops/quotas.h"
#include "namenode/server/method_table.h"

namespace weft::namenode {

void AddQuotaCalls(MethodTable& table) {
  table.Add("setQuota", ops::SetQuota);
  table.Add("getQuotaUsage", ops::GetQuotaUsage);
}

}  // namespace weft::namenode
