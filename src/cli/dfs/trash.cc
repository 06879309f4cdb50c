#include "cli/dfs/trash.h"

#include <algorithm>
#include <filesystem>

#include "cli/files/hdfs_store.h"
#include "cli/shell/format.h"
#include "common/clock.h"

namespace weft::cli {
namespace {

constexpr std::uint16_t kTrashMode = 0700;
constexpr int kMaxTrashNameAttempts = 1000;
constexpr double kMaxTrashMinutes = 1e9;
constexpr std::string_view kCurrentTrash = "Current";
constexpr const char* kCheckpointPattern = "%y%m%d%H%M%S";
constexpr const char* kOldCheckpointPattern = "%y%m%d%H%M";

// Hadoop's way to tell a name from one that was deleted earlier.
std::string Stamped(const std::string& path, int attempt = 0) {
  return path + std::to_string(SystemClock().UnixMillis() + attempt);
}

std::optional<FileTime> CheckpointTime(const std::string& name) {
  const std::string digits = name.substr(0, name.find('-'));
  const std::optional<FileTime> time = ParseTime(digits, kCheckpointPattern);
  return time ? time : ParseTime(digits, kOldCheckpointPattern);
}

}  // namespace

Result<Trash> Trash::Of(const Config& config, const FileSystem& fs) {
  ASSIGN_OR_RETURN(const double own, config.GetDouble("fs.trash.interval", 0));
  ASSIGN_OR_RETURN(const ServerDefaults defaults, fs.GetServerDefaults());
  const std::chrono::duration<double, std::ratio<60>> minutes(
      own > 0 ? std::min(own, kMaxTrashMinutes) : 0);
  return Trash(
      fs, std::max<std::chrono::milliseconds>(std::chrono::ceil<std::chrono::milliseconds>(minutes),
                                              defaults.trash_interval));
}

Result<bool> Trash::Takes(const std::string& path) const {
  if (interval_.count() == 0 || IsWithin(path, root_)) return false;
  if (!IsWithin(root_, path)) return true;
  return Fail(Code::kInvalidArgument, "Cannot move \"{}{}\" to the trash, as it contains the trash",
              fs_.uri(), path);
}

Result<std::string> Trash::MakePlaceFor(const std::string& directory) const {
  // First and alone, since a directory that is made as a parent does not get the mode.
  RETURN_IF_ERROR(fs_.Mkdirs(root_, kTrashMode));
  const std::filesystem::path below = std::filesystem::path(directory).relative_path();
  const std::string current = JoinPath(root_, kCurrentTrash);
  std::string path = JoinPath(current, below.native());
  if (fs_.Mkdirs(path, kTrashMode)) return path;
  // Where a deleted file has taken one of the names, go on under a stamped one.
  path = current;
  for (const auto& name : below) {
    path = JoinPath(path, name.native());
    ASSIGN_OR_RETURN(const Entry entry, HdfsStore(fs_).Lookup(path, path));
    if (entry.exists && !entry.is_directory()) path = Stamped(path);
  }
  RETURN_IF_ERROR(fs_.Mkdirs(path, kTrashMode));
  return path;
}

Result<std::string> Trash::MoveAgain(const std::string& path, std::string target,
                                     Error refusal) const {
  for (int attempt = 0; attempt < kMaxTrashNameAttempts; ++attempt) {
    const bool taken = refusal.code() == Code::kAlreadyExists;
    if (!taken && refusal.code() != Code::kNotFound) return refusal;
    if (!taken) {
      RETURN_IF_ERROR(fs_.Stat(path));
      ASSIGN_OR_RETURN(const std::string place, MakePlaceFor(ParentPath(path)));
      target = JoinPath(place, BaseName(path));
    }
    std::string name = taken ? Stamped(target, attempt) : target;
    const Result<void> renamed = fs_.RenameToTrash(path, name);
    if (renamed) return name;
    refusal = renamed.error();
  }
  return Error(Code::kIo, refusal.message());
}

Result<void> Trash::Expunge(bool everything) const {
  const Result<std::vector<FileStatus>> entries = fs_.List(root_);
  if (!entries && entries.error().code() == Code::kNotFound) return {};
  RETURN_IF_ERROR(entries);
  const FileTime now(std::chrono::milliseconds(SystemClock().UnixMillis()));
  for (const FileStatus& entry : *entries) {
    const std::string name = BaseName(entry.path);
    const std::optional<FileTime> made = CheckpointTime(name);
    if (name == kCurrentTrash && !everything) {
      RETURN_IF_ERROR(MakeCheckpoint(now));
    } else if (name != kCurrentTrash && !made) {
      Warn(fmt::format("Left {}, which is not a trash checkpoint", entry.path));
    } else if (everything || *made + interval_ < now) {
      RETURN_IF_ERROR(fs_.Delete(entry.path, /*recursive=*/true));
      Warn("Deleted trash checkpoint: " + entry.path);
    }
  }
  return {};
}

Result<void> Trash::MakeCheckpoint(FileTime now) const {
  const std::string plain = JoinPath(root_, FormatTime(now, kCheckpointPattern));
  for (int attempt = 0;; ++attempt) {
    const std::string name = attempt == 0 ? plain : fmt::format("{}-{}", plain, attempt);
    Result<void> renamed = fs_.Rename(JoinPath(root_, kCurrentTrash), name);
    if (renamed) Warn("Created trash checkpoint: " + name);
    const bool taken = !renamed && renamed.error().code() == Code::kAlreadyExists;
    if (!taken || attempt == kMaxTrashNameAttempts) return renamed;
  }
}

}  // namespace weft::cli
