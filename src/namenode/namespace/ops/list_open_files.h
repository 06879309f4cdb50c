#pragma once

#include "hadoop/operator_calls.pb.h"
#include "namenode/namespace/view.h"

namespace weft::namenode::ops {

/// A page of the files that have a writer, in order of inode id.
Result<hadoop::ListOpenFilesResponse> ListOpenFiles(const hadoop::ListOpenFilesRequest& request,
                                                    View& view);

}  // namespace weft::namenode::ops
