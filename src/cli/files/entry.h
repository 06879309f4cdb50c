#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "client/path_text.h"
#include "common/result.h"
#include "weft/types.h"

namespace weft::cli {

using client::BaseName;
using client::IsWithin;
using client::JoinPath;
using client::ParentPath;

/// A path, local or in HDFS, and what was there when it was looked up.
struct Entry {
  std::string shown;  ///< In the form that the user typed: relative, absolute or a URI.
  std::string path;
  bool exists = false;
  FileStatus status{};
  bool is_special = false;  ///< A local pipe, socket or device.

  bool is_directory() const { return exists && status.is_directory(); }
};

/// Whether it was typed so that only a directory fits: with a final `/`, `.` or `..`.
bool MeansDirectory(const Entry& entry);

/// Hadoop's sentence for kNotFound, kAlreadyExists or kNotDirectory.
Error PathError(Code code, const Entry& entry);
/// Fails with Hadoop's sentence for a directory.
Result<void> RequireFile(const Entry& entry);

}  // namespace weft::cli
