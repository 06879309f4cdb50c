#pragma once

#include <chrono>
#include <string>

#include "cli/dfs/operands.h"
#include "weft/config.h"

namespace weft::cli {

inline constexpr std::string_view kTrashName = ".Trash";

/// The user's trash in one cluster. What is removed keeps its own path, below `.Trash/Current` in
/// the home directory.
class Trash {
 public:
  static Result<Trash> Of(const Config& config, const FileSystem& fs);

  const std::string& uri() const { return fs_.uri(); }

  /// False if the trash is off or the path is already in it. Fails if the path holds the trash.
  Result<bool> Takes(const std::string& path) const;
  /// Creates the directory that takes what is removed from `directory`.
  Result<std::string> MakePlaceFor(const std::string& directory) const;
  /// For when renaming `path` to `target` has met `refusal`: gets past a name that is taken, or a
  /// place that has become a checkpoint, and returns the name. kNotFound only if `path` has gone.
  Result<std::string> MoveAgain(const std::string& path, std::string target, Error refusal) const;

  /// Deletes the checkpoints that have been kept for the trash interval, and makes `Current` a new
  /// one. With `everything`, deletes them all.
  Result<void> Expunge(bool everything) const;

 private:
  Trash(const FileSystem& fs, std::chrono::milliseconds interval)
      : fs_(fs), root_(JoinPath(fs.home_directory(), kTrashName)), interval_(interval) {}

  Result<void> MakeCheckpoint(FileTime now) const;

  FileSystem fs_;
  std::string root_;
  std::chrono::milliseconds interval_;
};

}  // namespace weft::cli
