#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cli/files/store.h"
#include "cli/shell/shell.h"

namespace weft::cli {

/// Moves all of `source` into `sink`, through `buffer` alone, and commits it.
Result<void> Pump(Source& source, Sink& sink, AlignedBuffer& buffer);

/// Whether that many sources may be copied or moved to `destination`, by Hadoop's rules.
Result<void> CheckDestination(const Store& store, const Entry& destination,
                              std::size_t source_count, bool overwrite);

/// Where `source` lands: inside `destination` if that is a directory, or else at it.
Result<Entry> TargetOf(const Store& store, const Entry& source, const Entry& destination);

struct CopyOptions {
  bool overwrite = false;
  bool direct = false;    ///< See SinkOptions.
  bool preserve = false;  ///< Times, mode, owner and group.
};

/// Copies files and trees into one store. A failure inside a directory is reported to the Shell and
/// the rest is still copied.
class Copier {
 public:
  Copier(Shell& shell, const Store& to, CopyOptions options)
      : shell_(shell), to_(to), options_(options) {}

  Result<void> Copy(const Store& from, const Entry& source, const Entry& destination);
  Result<void> CopyStream(Source& source, const Entry& target, std::uint16_t mode = 0666);

 private:
  Result<void> CopyEntry(const Store& from, const Entry& source, const Entry& target);
  Result<void> CopyFile(const Store& from, const Entry& source, const Entry& target);
  Result<void> CopyDirectory(const Store& from, const Entry& source, const Entry& target);
  Result<void> CopyChild(const Store& from, const Entry& child, const Entry& target_directory);

  Shell& shell_;
  const Store& to_;
  CopyOptions options_;
  AlignedBuffer buffer_;
  std::vector<std::uint64_t> open_directories_;  // Inode ids, by which a loop of links shows.
};

}  // namespace weft::cli
