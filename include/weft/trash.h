#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weft/api.h"
#include "weft/config.h"
#include "weft/file_system.h"
#include "weft/result.h"

namespace weft {

/// One thing that Trash::Expunge did, or failed to do.
struct ExpungeStep {
  enum class Kind : std::uint8_t {
    kDelete,
    kCheckpoint,  ///< `Current` becomes `path`.
    kLeave,       ///< The name is not a checkpoint's.
  };

  Kind kind = Kind::kDelete;
  std::string path;
  Result<void> outcome{};
};

/// A user's trash in one cluster. What is removed keeps its own path, below `.Trash/Current` in the
/// home directory; or below `.Trash/USER/Current` in its snapshottable directory, if the NameNode
/// says so. Thread-safe.
class WEFT_API Trash {
 public:
  /// The path in the trash. Nothing, and no change, if the trash is off or the path is in it
  /// already: `hdfs dfs -rm` then deletes it.
  using Moved = Result<std::optional<std::string>>;

  /// The interval is the longer of the NameNode's `fs.trash.interval` and that in `config`.
  static Result<Trash> Of(const Config& config, const FileSystem& fs);

  /// Zero if the trash is off.
  std::chrono::milliseconds interval() const { return interval_; }
  /// The directory whose `Current` would take `path`.
  Result<std::string> RootFor(std::string_view path) const;

  /// Takes the rights that deleting does. A name that is taken gets a timestamp. kNotFound only if
  /// there is no such path.
  Moved Move(std::string_view path) const;
  /// The same with many calls in flight, in any order: none of the paths may hold another.
  std::vector<Moved> MoveEach(std::span<const std::string> paths) const;

  /// Deletes the checkpoints that have been kept for the interval, and makes `Current` a new one.
  /// With `everything`, deletes them all. It goes on past one that fails.
  Result<std::vector<ExpungeStep>> Expunge(bool everything = false) const;

 private:
  Trash(FileSystem fs, std::chrono::milliseconds interval, bool in_snapshottable)
      : fs_(std::move(fs)), interval_(interval), in_snapshottable_(in_snapshottable) {}

  FileSystem fs_;
  std::chrono::milliseconds interval_;
  bool in_snapshottable_;
};

}  // namespace weft
