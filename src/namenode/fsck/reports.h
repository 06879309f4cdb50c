#pragma once

#include "hadoop/corrupt_files.pb.h"
#include "namenode/fsck/disposal.h"
#include "namenode/fsck/errand.h"
#include "namenode/fsck/json_report.h"
#include "namenode/fsck/options.h"
#include "namenode/fsck/output.h"

// What fsck can be asked. Both commands take their exit code from a report's last line.
// `json` is null unless the options ask for that.
namespace weft::namenode::fsck {

/// The health of everything under the path. `disposal` is for the closed files that have lost
/// blocks, and null if they are to stay.
Result<void> ReportTree(const Errand& errand, const Options& options, Disposal* disposal,
                        Output& out, JsonReport* json);

/// For -blockId.
Result<void> ReportBlocks(const Errand& errand, const Options& options, Output& out,
                          JsonReport* json);

/// For -list-corruptfileblocks. It is always the whole list.
Result<void> ReportLostBlocks(const Errand& errand, const Options& options, Output& out,
                              JsonReport* json);

/// ClientProtocol's listCorruptFileBlocks: up to `limit` files, each once.
Result<hadoop::ListCorruptFileBlocksResponse> ListCorruptFiles(
    const Errand& errand, const hadoop::ListCorruptFileBlocksRequest& request, int limit);

}  // namespace weft::namenode::fsck
