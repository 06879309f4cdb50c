#pragma once

#include "hadoop/storage_policy.pb.h"
#include "namenode/namespace/edit.h"

namespace weft::namenode::ops {

Result<hadoop::GetStoragePoliciesResponse> GetStoragePolicies(const hadoop::Empty& request,
                                                              View& view);
Result<hadoop::GetStoragePolicyResponse> GetStoragePolicy(const hadoop::PathRequest& request,
                                                          View& view);

/// Neither moves a block.
Result<hadoop::Empty> SetStoragePolicy(const hadoop::SetStoragePolicyRequest& request, Edit& edit);
Result<hadoop::Empty> UnsetStoragePolicy(const hadoop::PathRequest& request, Edit& edit);

/// Only records the wish; see namenode/tiering.
Result<hadoop::Empty> SatisfyStoragePolicy(const hadoop::PathRequest& request, Edit& edit);

}  // namespace weft::namenode::ops
