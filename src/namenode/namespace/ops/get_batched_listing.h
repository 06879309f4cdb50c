#pragma once

#include "hadoop/batched_listing.pb.h"
#include "namenode/namespace/view.h"

namespace weft::namenode::ops {

Result<hadoop::GetBatchedListingResponse> GetBatchedListing(
    const hadoop::GetBatchedListingRequest& request, View& view);

}  // namespace weft::namenode::ops
