#pragma once

#include "weft/file_system.h"

namespace weft::cli {

/// What -x leaves of a summary.
inline ContentSummary OutsideSnapshots(const Usage& usage) {
  const ContentSummary& all = usage.summary;
  const ContentSummary& kept = usage.in_snapshots;
  return {.length = all.length - kept.length,
          .files = all.files - kept.files,
          .directories = all.directories - kept.directories,
          .stored_bytes = all.stored_bytes - kept.stored_bytes};
}

}  // namespace weft::cli
