#pragma once

#include "hadoop/quota.pb.h"
#include "namenode/namespace/edit.h"

// The operations on quotas; see operations.h.
namespace weft::namenode::ops {

Result<hadoop::Empty> SetQuota(const hadoop::SetQuotaRequest& request, Edit& edit);
Result<hadoop::GetQuotaUsageResponse> GetQuotaUsage(const hadoop::PathRequest& request, View& view);

}  // namespace weft::namenode::ops
