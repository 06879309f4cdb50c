#pragma once

#include <vector>

#include "namenode/fsck/block_health.h"
#include "namenode/fsck/options.h"
#include "namenode/fsck/output.h"
#include "namenode/fsck/totals.h"
#include "namenode/namespace/view.h"

namespace weft::namenode::fsck {

struct CheckedBlock {
  BlockRow row;
  BlockHealth health;
};

struct CheckedFile {
  /// It has lost blocks.
  bool lost = false;

  // These are only for a report in JSON.
  bool listed = false;
  BlockLayout layout{};
  /// Those with a fault, or all that the options ask for.
  std::vector<CheckedBlock> blocks{};
};

/// Prints what the options ask to know of one file, and counts it.
Result<CheckedFile> CheckFile(const View& view, const Path& path, const Options& options,
                              Totals& totals, Output& out);

}  // namespace weft::namenode::fsck
