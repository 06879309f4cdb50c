#pragma once

#include "namenode/fsck/options.h"
#include "namenode/fsck/output.h"
#include "namenode/fsck/totals.h"
#include "namenode/namespace/view.h"

namespace weft::namenode::fsck {

/// Prints what the options ask to know of one file, and counts it. Says whether it has lost blocks.
Result<bool> CheckFile(const View& view, const Path& path, const Options& options, Totals& totals,
                       Output& out);

}  // namespace weft::namenode::fsck
