#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/result.h"
#include "weft/config.h"

// What `hdfs doctor` looks at.
namespace weft::cli {

/// Each value is the exit code that it leads to.
enum class Severity : std::uint8_t { kNote = 0, kWarning = 1, kError = 2 };

struct Finding {
  Severity severity;
  /// A word for scripts, such as `misspelt-key`.
  std::string_view check;
  std::string problem;
  std::string advice;
};

using Findings = std::vector<Finding>;

/// The names in the site files: misspelt, ignored, renamed or set in vain.
void CheckKeys(const Config& config, const std::vector<std::string>& site_files,
               Findings& findings);
/// Reads the values as the client and the daemons would, and looks at this host's directories.
void CheckValues(const Config& config, Findings& findings);
/// Asks the NameNodes and the DataNodes.
void CheckCluster(const Config& config, Findings& findings);

/// Finds a disk full below `needed_bytes`, and nearly so below a tenth of `usable_bytes`.
void CheckRoom(const std::string& disk, std::uint64_t free_bytes, std::uint64_t usable_bytes,
               std::uint64_t needed_bytes, Findings& findings);

}  // namespace weft::cli
