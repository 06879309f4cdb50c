#pragma once

#include "hadoop/corrupt_files.pb.h"
#include "namenode/fsck/disposal.h"
#include "namenode/fsck/errand.h"
#include "namenode/fsck/options.h"
#include "namenode/fsck/output.h"

// What fsck can be asked. Both commands take their exit code from a report's last line.
namespace weft::namenode::fsck {

/// The health of everything under the path. `disposal` is for the closed files that have lost
/// blocks, and null if they are to stay.
Result<void> ReportTree(const Errand& errand, const Options& options, Disposal* disposal,
                        Output& out);

/// For -blockId.
Result<void> ReportBlocks(const Errand& errand, const Options& options, Output& out);

/// For -list-corruptfileblocks. It is always the whole list.
Result<void> ReportLostBlocks(const Errand& errand, const Options& options, Output& out);

/// ClientProtocol's listCorruptFileBlocks: up to `limit` files, each once.
Result<hadoop::ListCorruptFileBlocksResponse> ListCorruptFiles(
    const Errand& errand, const hadoop::ListCorruptFileBlocksRequest& request, int limit);

}  // namespace weft::namenode::fsck
